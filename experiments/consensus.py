"""The experiments behind the accuracy page, each yielding the rows of one `consensus_*.csv`.

Every method is scored by the code that `superseg evaluate` runs. A difference from gPb-owt-ucm is
paired: both are scored on the same resampled images, which cancels what makes an image hard.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from experiments.study import Study
from experiments.tables import Row, contrast
from superseg_nb.core.runner import run_all
from superseg_nb.evaluation.accuracy import DROPPED, RULES, reliability_of, voi_when_dropping
from superseg_nb.evaluation.benchmark import evaluate, summarise
from superseg_nb.evaluation.datasets import Sample
from superseg_nb.evaluation.metrics import Overlap, Scores, Sweep
from superseg_nb.features.named import as_matrix
from superseg_nb.methods.consensus.cues import SCALES
from superseg_nb.methods.consensus.examples import drawn_apart, make_example, read_picture
from superseg_nb.pipeline.segment import segment

METHODS: dict[str, dict[str, Any]] = {
    "superseg": {},
    'superseg, `features="dinov2"`': {"features": "dinov2"},
    "superseg, `calibrated=False`": {"calibrated": False},
    "SLIC + GaussianMixture": {"method": "baseline"},
    "Felzenszwalb": {"method": "felzenszwalb"},
}


def bsds500(study: Study) -> Iterator[Row]:
    """Each of `METHODS` and gPb-owt-ucm on the test split, with paired differences from gPb."""
    common: Row = {"split": "test", "limit": study.limit, **study.running}
    contours = study.samples("test")[0].image.parents[3] / "ucm2"
    gpb = evaluate(study.dataset, labels=contours, **common).sweep
    for name, options in METHODS.items():
        found = evaluate(study.dataset, **common, **options)
        for summary, sweep in (("default", found.default), ("ODS", found.sweep)):
            if sweep is not None:
                yield {"method": name, "summary": summary} | contrast(sweep, gpb)
        yield {"method": name, "summary": "OIS"} | summarise(found.sweep, Sweep.ois)
    for summary, statistic in (("ODS", Sweep.ods), ("OIS", Sweep.ois)):
        yield {"method": "gPb-owt-ucm", "summary": summary} | summarise(gpb, statistic)


def seeds(study: Study) -> Iterator[Row]:
    """The default method on the test split, as a range over several seeds."""
    common: Row = {"split": "test", "limit": study.limit, **study.running}
    runs = [evaluate(study.dataset, seed=s, **common) for s in study.numbers("seeds", "consensus")]
    for summary in ("default", "ODS"):
        found = [((summary == "default" and run.default) or run.sweep).ods() for run in runs]
        ranges = (f"{min(values):.3f} to {max(values):.3f}" for values in zip(*found, strict=True))
        yield {"summary": summary} | dict(zip(Scores._fields, ranges, strict=True))


GRADIENTS = [f"{kind}_gradient_{scale}" for scale in SCALES for kind in ("lightness", "colour")]


def _borders(sample: Sample) -> dict[str, np.ndarray]:
    picture = read_picture(sample)
    example, result = make_example(picture), segment(picture.pixels, n_jobs=1)
    # A result has other borders than the example where it sets a frame apart.
    overlap, each = Overlap(result.atoms, picture.truths), np.arange(len(result.atom_labels))
    return {
        "boundary": result.pair_boundary,
        "drawn_on_ours": drawn_apart(overlap, each, result.pairs, by_majority=True),
        "gradients": as_matrix(example.stage.graph.edges, GRADIENTS),
        "drawn": example.apart(example.stage.graph.pairs, by_majority=True),
    }


def _all_borders(study: Study, split: str) -> dict[str, np.ndarray]:
    found = run_all(_borders, study.samples(split), key="borders", **study.running)
    return {name: np.concatenate([each[name] for each in found]) for name in found[0]}


def reliability(study: Study) -> Iterator[Row]:
    """How well `boundary` predicts people on the test split.

    The rival is the gradient alone, given every advantage: lightness and colour at all four scales,
    calibrated on the train split by boosted trees.
    """
    from sklearn.ensemble import HistGradientBoostingRegressor

    train, test = _all_borders(study, "train"), _all_borders(study, "test")
    trees = HistGradientBoostingRegressor(random_state=0).fit(train["gradients"], train["drawn"])
    for name, (probabilities, drawn) in {
        "boundary": (test["boundary"], test["drawn_on_ours"]),
        "calibrated gradient": (trees.predict(test["gradients"]).clip(0, 1), test["drawn"]),
    }.items():
        for row in reliability_of(probabilities, drawn):
            yield {"predictor": name, **row}


def _dropping(sample: Sample) -> np.ndarray:
    return voi_when_dropping(segment(sample.image, n_jobs=1), sample.truths())


def dropping(study: Study) -> Iterator[Row]:
    """`voi_when_dropping`, averaged over the test split."""
    curves = np.mean(run_all(_dropping, study.samples("test"), key="drop", **study.running), axis=0)
    for rule, curve in zip(RULES, curves, strict=True):
        for share, voi in zip(DROPPED, curve, strict=True):
            yield {"rule": rule, "dropped": share, "voi": float(voi)}
