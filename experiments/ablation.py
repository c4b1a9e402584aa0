"""What each part of the default method earns: take it away, train again, and score.

A part that is hidden from networks trained with it would look more important than it is, since the
others never got to cover for it. So each row is a model trained from scratch. One row changes
nothing but the seed of the training, and shows how large a difference has to be to mean anything.
Beside the validation photographs, each is scored on microscope scenes and texture mosaics, because
a part may earn its place there only. It all takes about twenty minutes on two cores.
"""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from experiments.study import Study
from experiments.tables import Row, contrast
from superseg_nb.evaluation.datasets import CUT_LEVELS
from superseg_nb.evaluation.metrics import Sweep
from superseg_nb.evaluation.scenes import make_scene
from superseg_nb.features.named import FeatureTable
from superseg_nb.graph.hierarchy import Hierarchy
from superseg_nb.methods.consensus.appearance import HISTOGRAMS
from superseg_nb.methods.consensus.cascade import Stage, build_hierarchy, merge_neighbours
from superseg_nb.methods.consensus.cues import CUES
from superseg_nb.methods.consensus.examples import (
    VERSIONS,
    Example,
    Picture,
    make_example,
    plain_examples,
    training_examples,
)
from superseg_nb.methods.consensus.measure import with_untrained_probability
from superseg_nb.methods.consensus.merge_model import MergeModel, installed_model
from superseg_nb.methods.consensus.training import COST_LIMITS, fit_merge_model

HIDDEN: dict[str, Collection[str]] = {
    "no mixtures on the paper's channels": ["paper"],
    "no mixtures on the richer channels": ["rich"],
    "no mixtures at all": ["paper", "rich"],
    "no border cues": CUES,
    "no histograms": HISTOGRAMS,
}
SINGLE_LIMIT = 0.05  # between the two usual cost limits


def without(example: Example, names: Collection[str]) -> Example:
    """`example` with no votes from the tables in `names`, and those features made constant."""

    def hide(features: FeatureTable) -> FeatureTable:
        return {
            name: np.ones_like(values) if name in names else values
            for name, values in features.items()
            if name.partition("_")[0] not in names
        }

    graph = example.stage.graph
    graph = replace(graph, regions=hide(graph.regions), edges=hide(graph.edges))
    return replace(example, stage=Stage.first(with_untrained_probability(graph)))


class Sets(NamedTuple):
    """The examples that every variant is scored on."""

    photographs: list[Example]
    microscope: list[Example]
    mosaics: list[Example]


def _sets(study: Study, n_jobs: int, inference: str = "em") -> Sets:
    count = study.limit or study.numbers("n_scenes", "consensus")[0]

    def generated(kind: str) -> list[Example]:
        scenes = (make_scene(kind, seed=seed) for seed in range(count))
        pictures = (Picture(pixels, [truth]) for pixels, truth in scenes)
        return [make_example(picture, inference=inference) for picture in pictures]

    photographs = plain_examples(study.samples("val"), inference=inference, n_jobs=n_jobs)
    return Sets(photographs, generated("microscope"), generated("mosaic"))


def _whole_cascade(model: MergeModel | None, example: Example) -> Hierarchy:
    hierarchy, _ = build_hierarchy(example.stage.graph, model)
    return hierarchy


def _neighbours_only(model: MergeModel, example: Example) -> Hierarchy:
    """Without the all-pairs step, the second network's average linkage runs to the end."""
    first, second = model.border_networks
    stage, _ = merge_neighbours(example.stage, first, model.limits[0])
    stage, _ = merge_neighbours(stage, second, 1.0)
    return stage.history


def _score(sets: Sets, hierarchy_of: Callable[[Example], Hierarchy]) -> tuple[Sweep, Row]:
    def sweep(examples: list[Example], cuts: list[Row]) -> Sweep:
        tables = []
        for example in examples:
            hierarchy = hierarchy_of(example)
            tables.append(example.overlap.score([hierarchy.cut(**cut) for cut in cuts]))
        return Sweep.of(tables, [example.overlap.n_pixels for example in examples])

    every_level = [{"level": level} for level in CUT_LEVELS]
    return sweep(sets.photographs, every_level), {
        "microscope_voi": round(sweep(sets.microscope, every_level).ods().voi, 3),
        "mosaic_pri": round(sweep(sets.mosaics, [{"n_segments": 5}]).ods().pri, 3),
    }


def _variants(study: Study, n_jobs: int) -> Iterator[tuple[str, tuple[Sweep, Row]]]:
    samples, sets = study.samples("train"), _sets(study, n_jobs)
    examples = training_examples(samples, deep=False, n_jobs=n_jobs)

    def fit(
        chosen: list[Example], limits: tuple[float, ...] = COST_LIMITS, seed: int = 0
    ) -> MergeModel:
        model = fit_merge_model(chosen, limits=limits, seed=seed, n_jobs=n_jobs)
        return replace(model, cut=installed_model().cut)

    def score(model: MergeModel | None, sets: Sets = sets) -> tuple[Sweep, Row]:
        return _score(sets, partial(_whole_cascade, model))

    whole = fit(examples)
    yield "everything", score(whole)
    yield "another training seed", score(fit(examples, seed=1))
    yield '`inference="dram"`', score(whole, _sets(study, n_jobs, inference="dram"))
    for name, hidden in HIDDEN.items():
        *fewer, trained = ([without(each, hidden) for each in part] for part in (*sets, examples))
        yield name, score(fit(trained), Sets(*fewer))
    yield "one border network", score(fit(examples, limits=(SINGLE_LIMIT,)))
    yield "no all-pairs step", _score(sets, partial(_neighbours_only, whole))
    yield "no collages", score(fit(examples[: len(VERSIONS) * len(samples)]))
    yield "nothing trained", score(None)


def ablation(study: Study) -> Iterator[Row]:
    """ODS on the validation split for each variant, with its paired difference from the first."""
    found = dict(_variants(study, study.running.get("n_jobs", -1)))
    for name, (sweep, others) in found.items():
        yield {"variant": name} | contrast(sweep, found["everything"][0]) | others
