"""The paper's tables, its Figure 2, and the ablations of the fidelity page.

Each experiment yields the rows of one file `docs/results/paper_*.csv`, and every row carries the
settings that produced it. `python scripts/reproduce.py --only paper` runs them all.
"""

import time
from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from experiments.study import Study
from experiments.tables import Row, contrast
from superseg_nb.bayes.inference import fit_mixture
from superseg_nb.evaluation.benchmark import evaluate, summarise
from superseg_nb.evaluation.metrics import Sweep
from superseg_nb.io.read import read_image
from superseg_nb.methods.paper.method import VARIANCE_FLOOR, mixture_table, prepare_paper
from superseg_nb.methods.paper.selector import METRICS, Selector, load_selector
from superseg_nb.methods.paper.training import Trials, Variant


def gp_selected(trials: Trials, selector: Selector) -> Sweep:
    """The paper's "ODS": PRI where the PRI's GP chooses, the rest where the VoI's GP does."""
    by_pri, by_voi = (trials.at(trials.choices(selector, metric)) for metric in METRICS)
    return replace(by_pri, means=np.dstack([by_pri.means[..., 0], by_voi.means[..., 1:]]))


def _row(name: str, summary: str, figures: Row, split: str, n: int, settings: Row) -> Row:
    told = "; ".join(f"{key}={value}" for key, value in settings.items())
    return {
        "name": name,
        "summary": summary,
        **figures,
        "split": split,
        "images": n,
        "settings": told,
    }


def _summaries(name: str, study: Study, split: str, variant: Variant) -> Iterator[Row]:
    trials, selector = study.trials(split, variant), load_selector(variant.family)
    for summary, sweep, statistic in [
        ("GP-selected", gp_selected(trials, selector), Sweep.ods),
        ("OIS", trials.sweep, Sweep.ois),
        ("OC", trials.sweep, Sweep.oc),
        ("ODS", trials.sweep, Sweep.ods),
        ("select=pri", trials.at(trials.choices(selector, "pri")), Sweep.ods),
        ("select=voi", trials.at(trials.choices(selector, "voi")), Sweep.ods),
        ("select=bic", trials.at(trials.bics.argmin(axis=1)), Sweep.ods),
    ]:
        figures = summarise(sweep, statistic)
        yield _row(name, summary, figures, split, len(sweep.means), asdict(variant))


def table_1(study: Study) -> Iterator[Row]:
    """Each radius of morphological reconstruction, on the training split."""
    for radius in study.numbers("radii"):
        rows = _summaries(f"radius {radius}", study, "train", study.variant(radius=radius))
        yield from (row for row in rows if row["summary"] in ("OIS", "OC"))


def table_2(study: Study) -> Iterator[Row]:
    """Both families of mixture and gPb-owt-ucm, on the test split."""
    contours = study.samples("test")[0].image.parents[3] / "ucm2"
    if not contours.is_dir():
        raise ValueError(f"Table 2 needs Berkeley's contour maps of gPb-owt-ucm in {contours}")
    for name, family in {"Gaussian mixture": "gaussian", "t mixture": "mst"}.items():
        yield from _summaries(name, study, "test", study.variant(family=family))
    gpb = evaluate(study.dataset, split="test", labels=contours, limit=study.limit, **study.running)
    for row in gpb.rows():
        yield _row("gPb-owt-ucm", row.pop("summary"), row, "test", len(gpb.names), gpb.settings)


EVERY_K = tuple(range(2, 31))


def figure_2(study: Study) -> Iterator[Row]:
    """BIC and VoI against K: at every K on one training image, and their means over all."""
    for name, variant, first in [
        ("one image", study.variant(components=EVERY_K), 1),
        ("all images", study.variant(), None),
    ]:
        trials = study.trials("train", variant, first)
        for index, k in enumerate(trials.components):
            figures = summarise(trials.at(np.full(len(trials.bics), index)))
            figures["bic"] = trials.bics[:, index].mean()
            figures["best_by_bic"] = np.mean(trials.bics.argmin(axis=1) == index)
            figures["best_by_voi"] = np.mean(trials.sweep.means[..., 1].argmin(axis=1) == index)
            yield _row(name, str(k), figures, "train", len(trials.bics), asdict(variant))


def ablations(study: Study) -> Iterator[Row]:
    """One change at a time, with its paired difference (`d_pri`, `d_voi`) from the method.

    A change to the table or the regions gets GPs of its own, trained like the shipped ones. Changes
    that have nothing to do with sampling are compared at the posterior modes, on both sides.
    """
    own = study.settings["paper.ablations"]
    split, few = own["split"], int(own["long_images"])
    sampled, modes = study.variant(), study.variant(inference="em")

    def compare(
        name: str, usual: Variant, first: int | None = None, retrain: bool = False, **changes: Any
    ) -> Iterator[Row]:
        variant = study.variant(**{"inference": usual.inference} | changes)
        trials, base = (study.trials(split, each, first) for each in (variant, usual))
        selector = load_selector(variant.family)
        if retrain:
            selector = study.trials("train", variant).train()
        for summary, figures in {
            "GP-selected": contrast(
                gp_selected(trials, selector), gp_selected(base, load_selector())
            ),
            "OIS": contrast(trials.sweep, base.sweep, Sweep.ois),
        }.items():
            yield _row(name, summary, figures, split, len(trials.bics), asdict(variant))

    yield from compare("the method", sampled)
    yield from compare("Gaussian", sampled, family="gaussian")
    yield from compare("EM alone", sampled, inference="em")
    yield from compare("longer chains", sampled, few, n_steps=int(own["long_steps"]))
    yield from compare("another seed", modes, seed=modes.seed + 1)
    yield from compare("no texture", modes, retrain=True, texture=False)
    yield from compare("standardised columns", modes, retrain=True, standardise=True)
    yield from compare("clusters not split", modes, retrain=True, split=False)


def selection(study: Study) -> Iterator[Row]:
    """BIC and the best fixed K, each with its paired difference from the GPs' choice.

    Input unlike the training images keeps the shipped GPs, because that is what a user gets.
    """
    split = study.settings["paper.ablations"]["split"]
    inputs = {"the method": study.variant(), "grey": study.variant(grey=True, inference="em")}
    for n in study.numbers("other_superpixels", "paper.ablations"):
        inputs[f"{n} superpixels"] = study.variant(n_superpixels=n, inference="em")
    for name, variant in inputs.items():
        trials = study.trials(split, variant)
        chosen, by_bic = gp_selected(trials, load_selector()), trials.at(trials.bics.argmin(axis=1))
        for summary, sweep in {"GP-selected": chosen, "ODS": trials.sweep, "BIC": by_bic}.items():
            yield _row(
                name, summary, contrast(sweep, chosen), split, len(trials.bics), asdict(variant)
            )


def grid(study: Study) -> Iterator[Row]:
    """OIS and OC over every K from 2 to 30, with their paired differences from the usual grid."""
    split = study.settings["paper.ablations"]["split"]
    variant = study.variant(components=EVERY_K, inference="em")
    dense, usual = (study.trials(split, v).sweep for v in (variant, study.variant(inference="em")))
    for summary, statistic in {"OIS": Sweep.ois, "OC": Sweep.oc}.items():
        figures = contrast(dense, usual, statistic)
        yield _row("every K", summary, figures, split, len(dense.means), asdict(variant))


def timing(study: Study) -> Iterator[Row]:
    """CPU seconds to sample one mixture of position and colour, on superpixels and on pixels."""
    own, variant = study.settings["paper.ablations"], study.variant()
    options: Row = {"n_components": int(own["pixel_components"]), "n_steps": variant.n_steps}
    options |= {"inference": "dram", "variance_floor": VARIANCE_FLOOR, "seed": variant.seed}
    for sample in study.samples(own["split"])[: int(own["pixel_images"])]:
        prepared = prepare_paper(read_image(sample.image), n_superpixels=variant.n_superpixels)
        each = (
            np.cumsum(prepared.valid, dtype=np.int32).reshape(prepared.valid.shape) * prepared.valid
        )
        pixels = replace(prepared, superpixels=each, areas=np.ones(each.max(), np.int64))
        fit_mixture(mixture_table(prepared, texture=False), **options)  # loads the kernels
        for name, unit in {"superpixels": prepared, "pixels": pixels}.items():
            table, start = mixture_table(unit, texture=False), time.process_time()
            fit_mixture(table, **options)
            figures = {"rows": len(table), "seconds": round(time.process_time() - start, 3)}
            yield _row(name, sample.name, figures, own["split"], 1, options)


EXPERIMENTS = {
    f.__name__: f for f in (table_1, table_2, figure_2, ablations, selection, grid, timing)
}
