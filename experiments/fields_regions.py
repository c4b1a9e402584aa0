"""The default method on the real sets: how many regions it finds, and how good its finer cuts are.

The *achievable accuracy* of some regions is the share of labelled pixels that are right when each
region takes its commonest class. It rises with the number of regions, so methods are compared at
equal numbers. Felzenszwalb's `scale` and `min_size` are searched for each image, and we are asked
for as many regions as its best setting gave.
"""

from collections.abc import Callable, Iterator
from functools import cache, partial

import joblib
import numpy as np
from skimage.segmentation import felzenszwalb
from sklearn.decomposition import PCA

from experiments.fields import SETS, read_field
from experiments.study import Study
from experiments.tables import Row
from superseg_nb.core.image import Image
from superseg_nb.core.runner import run_all
from superseg_nb.evaluation.benchmark import evaluate
from superseg_nb.evaluation.datasets import Sample
from superseg_nb.pipeline.segment import segment

COUNTS = (100, 1000)
LEAST_SIZES = (1 / 30, 1 / 6)  # Felzenszwalb's `min_size`, as a share of the mean region's area
TOLERANCE, MOST_TRIES = 0.1, 6


def wrong_share(labels: np.ndarray, classes: np.ndarray) -> float:
    """One minus the achievable accuracy of H×W `labels`, where `classes` is not 0."""
    scored = classes > 0
    table = np.zeros((labels.max() + 1, classes.max() + 1))
    np.add.at(table, (labels[scored], classes[scored]), 1)
    return float(1 - table.max(axis=1).sum() / table.sum())


def rival_pixels(image: Image) -> np.ndarray:
    """The image from 0 to 1; many bands are standardised and reduced to three components."""
    pixels, valid = image.pixels.astype(float), image.valid
    if image.pixels.dtype == np.uint8:
        return pixels / 255
    bands = (pixels[valid] - pixels[valid].mean(axis=0)) / pixels[valid].std(axis=0)
    components = PCA(min(3, bands.shape[1]), random_state=0).fit_transform(bands)
    low, high = np.quantile(components[:, 0], [0.005, 0.995])
    reduced = np.zeros((*valid.shape, components.shape[1]))
    reduced[valid] = components / (high - low)
    return reduced


def rival(sample: Sample, count: int) -> tuple[int, float]:
    """Felzenszwalb's number of regions, near `count`, and its wrong share at its best setting."""
    field = read_field(sample)
    pixels, valid = rival_pixels(field.image), field.image.valid

    @cache
    def run(scale: float, min_size: int) -> tuple[int, float]:
        labels = felzenszwalb(pixels, scale=scale, sigma=0.8, min_size=min_size)
        return len(np.unique(labels[valid])), wrong_share(labels, field.classes)

    def miss(outcome: tuple[int, float]) -> float:
        return abs(np.log(outcome[0] / count))

    outcomes = []
    for share in LEAST_SIZES:
        min_size, scale, tried = max(int(share * valid.sum() / count), 2), 100.0, []
        for _ in range(MOST_TRIES):
            tried.append(run(scale, min_size))
            if miss(tried[-1]) < TOLERANCE:
                break
            scale *= np.clip(tried[-1][0] / count, 1 / 8, 8) ** 1.2
        outcomes.append(min(tried, key=miss))
    near = [each for each in outcomes if miss(each) < 2 * TOLERANCE] or [min(outcomes, key=miss)]
    return min(near, key=lambda outcome: outcome[1])


def _compare(sample: Sample, rival: Callable[[Sample, int], tuple[int, float]]) -> Row:
    image, classes = read_field(sample)
    found: Row = {"regions": int(segment(image, n_jobs=1).atom_labels.max())}
    for count in COUNTS:
        n_segments, found[f"felzenszwalb_{count}"] = rival(sample, count)
        labels = segment(image, n_segments=n_segments, n_jobs=1).labels
        found[f"superseg_{count}"] = wrong_share(labels, classes)
    return found


def regions(study: Study) -> Iterator[Row]:
    """For each set: the default number of regions, and the wrong pixels at each of `COUNTS`."""
    # The rival is slow, and does not depend on our code.
    kept = joblib.Memory(study.running.get("cache"), verbose=0).cache(rival)
    ratios: dict[int, list[float]] = {count: [] for count in COUNTS}
    for name in SETS:
        work = partial(_compare, rival=kept)
        found = run_all(work, study.fields(name), key="fields' regions", **study.running)
        numbers = [each["regions"] for each in found]
        row: Row = {"set": name, "images": len(found)}
        row |= {"fewest": min(numbers), "median": round(np.median(numbers))}
        for count in COUNTS:
            ours, theirs = (
                np.mean([each[f"{method}_{count}"] for each in found])
                for method in ("superseg", "felzenszwalb")
            )
            ratios[count].append(ours / theirs)
            row |= {f"superseg_{count}": f"{ours:.2%}", f"felzenszwalb_{count}": f"{theirs:.2%}"}
            row[f"ratio_{count}"] = f"{ours / theirs:.2f}"
        yield row
    yield {"set": "mean"} | {f"ratio_{n}": f"{np.mean(each):.2f}" for n, each in ratios.items()}


def superpixels(study: Study) -> Iterator[Row]:
    """The default output on BSDS500's validation split, with ever more superpixels."""
    for count in (None, 6000, 20_000, 40_000):
        found = evaluate(
            study.dataset, split="val", limit=study.limit, n_superpixels=count, **study.running
        )
        scores = (found.default or found.sweep).ods()._asdict()
        yield {"superpixels": f"{count:,}" if count else "default"} | {
            name: f"{value:.3f}" for name, value in scores.items()
        }
