"""The classes method on the real sets, each experiment yielding one `fields_classes_*.csv`.

K is the number of classes that the experts marked in the image. Nothing else is set.
"""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
from scipy import ndimage
from scipy.optimize import linear_sum_assignment

from experiments.fields import SETS, read_field
from experiments.study import Study
from experiments.tables import Row
from superseg_nb.core.image import Image
from superseg_nb.core.runner import run_all
from superseg_nb.evaluation.datasets import Sample
from superseg_nb.methods.classes.model import ClassModel, OutsideModelWarning
from superseg_nb.pipeline.segment import segment
from superseg_nb.results.result import Result
from superseg_nb.superpixels.colour import fill_masked

RIVALS = ("KMeans", "GaussianMixture")
RIVAL_BLUR, RIVAL_COMPONENTS = 1, 5


def match(labels: np.ndarray, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each true class: the label matched to it (0 if none), their IoU, and its true fraction.

    Only pixels whose true class is not 0 count. The matching is one to one, for the largest sum.
    """
    scored = classes > 0
    _, truth = np.unique(classes[scored], return_inverse=True)
    shape = truth.max() + 1, labels.max() + 1
    shared = np.bincount(truth * shape[1] + labels[scored], minlength=np.prod(shape)).reshape(shape)
    iou = (shared / (shared.sum(axis=0) + shared.sum(axis=1, keepdims=True) - shared))[:, 1:]
    rows, columns = linear_sum_assignment(iou, maximize=True)
    matched, overlap = np.zeros(shape[0], int), np.zeros(shape[0])
    matched[rows], overlap[rows] = columns + 1, iou[rows, columns]
    return matched, overlap, shared.sum(axis=1) / scored.sum()


def cluster_pixels(image: Image, n_classes: int, rival: str) -> np.ndarray:
    """Labels from 1 by scikit-learn's "KMeans" or "GaussianMixture", fitted to all the pixels."""
    from sklearn.cluster import KMeans
    from sklearn.decomposition import PCA
    from sklearn.mixture import GaussianMixture

    bands = fill_masked(np.moveaxis(image.pixels, 2, 0).astype(float), image.valid)
    rows = ndimage.gaussian_filter(bands, (0, RIVAL_BLUR, RIVAL_BLUR))[:, image.valid].T
    if rows.shape[1] > RIVAL_COMPONENTS:
        rows = PCA(RIVAL_COMPONENTS, random_state=0).fit_transform(rows)
    estimator = {"KMeans": KMeans, "GaussianMixture": GaussianMixture}[rival]
    labels = np.zeros(image.valid.shape, np.int32)
    labels[image.valid] = estimator(n_classes, random_state=0).fit_predict(rows) + 1
    return labels


def count_classes(classes: np.ndarray) -> int:
    """How many classes, from 1, occur in a label map."""
    return int(np.count_nonzero(np.bincount(classes.ravel())[1:]))


def _classes(image: Image, count: int | None, seed: int = 0) -> Result:
    return segment(image, method="classes", n_components=count, seed=seed, n_jobs=1)


def _part(image: Image, index: tuple[slice, slice]) -> Image:
    return replace(image, pixels=image.pixels[index], valid=image.valid[index])


def by_set(study: Study, measure: Callable[[Sample], np.ndarray]) -> dict[str, list[np.ndarray]]:
    """`measure` of each image of each set."""
    key = f"fields_classes.{measure.__name__}"
    return {name: run_all(measure, study.fields(name), key=key, **study.running) for name in SETS}


SEEDS = (0, 1, 2)


def _our_scores(sample: Sample) -> np.ndarray:
    image, classes = read_field(sample)
    scores = [
        match(_classes(image, count_classes(classes), seed).labels, classes)[1] for seed in SEEDS
    ]
    return np.array([np.mean(scores), count_classes(_classes(image, None).labels)])


def _rival_scores(sample: Sample) -> np.ndarray:
    image, classes = read_field(sample)
    found = (cluster_pixels(image, count_classes(classes), rival) for rival in RIVALS)
    return np.array([match(labels, classes)[1].mean() for labels in found])


def accuracy(study: Study) -> Iterator[Row]:
    """mIoU with K given, over `SEEDS`, beside the better rival of each set; and the K chosen."""

    def row(name: str, ours: float, theirs: float) -> Row:
        scores = {"miou": f"{ours:.3f}", "rival_miou": f"{theirs:.3f}"}
        return {"set": name, **scores, "gain": f"{ours - theirs:+.3f}"}

    rivals, means = by_set(study, _rival_scores), []
    for name, found in by_set(study, _our_scores).items():
        (scores, counts), theirs = np.transpose(found), np.mean(rivals[name], axis=0)
        means.append((scores.mean(), theirs.max()))
        chosen = " to ".join(dict.fromkeys(f"{each:.0f}" for each in (min(counts), max(counts))))
        yield row(name, *means[-1]) | {"rival": RIVALS[theirs.argmax()], "chosen": chosen}
    yield row("mean", *np.mean(means, axis=0))


MATCHED = 0.5
RERUNS = ((np.s_[:, :], 1), (np.s_[:, ::-1], 0), (np.s_[::-1, :], 0))  # a flip, and a seed


def _interval_scores(sample: Sample) -> np.ndarray:
    """For each class: whether it is matched and covers, its width and error, and its overlaps."""
    image, classes = read_field(sample)
    image, count = (
        replace(image, valid=classes > 0),
        count_classes(classes),
    )  # the experts' own pixels
    result = _classes(image, count)
    matched, overlap, true = match(result.labels, classes)
    mean, low, high = (result.details[f"fraction_{end}"] for end in ("mean", "low", "high"))
    truth, good = np.zeros(count), np.zeros(count, bool)
    truth[matched[matched > 0] - 1] = true[matched > 0]
    good[matched[overlap >= MATCHED] - 1] = True
    reruns = [_classes(_part(image, flip), count, seed).details for flip, seed in RERUNS]
    overlaps = [(each["fraction_low"] <= high) & (low <= each["fraction_high"]) for each in reruns]
    covers = (low <= truth) & (truth <= high)
    return np.c_[good, covers, high - low, np.abs(mean - truth), np.mean(overlaps, axis=0)]


def intervals(study: Study) -> Iterator[Row]:
    """Coverage and width where a class matches the experts', and overlap of all under `RERUNS`."""
    found = {name: np.vstack(each) for name, each in by_set(study, _interval_scores).items()}
    for name, scores in (found | {"all": np.vstack(list(found.values()))}).items():
        good, row = scores[scores[:, 0] > 0], {"set": name}
        if len(good):
            _, covers, width, error, _ = good.mean(axis=0)
            row |= {"coverage": f"{covers:.0%}", "width": f"{100 * width:.1f}"}
            row |= {"error": f"{100 * error:.1f}", "ratio": f"{width / error:.1f}"}
        yield row | {"matched": len(good), "overlap": f"{scores[:, -1].mean():.1%}"}


CROP_EDGE, EXPOSURES = 16, (0.7, 1.4)


def _transfer_scores(sample: Sample) -> np.ndarray:
    image, classes = read_field(sample)
    model, (height, width) = ClassModel(count_classes(classes), n_jobs=1).fit(image), classes.shape
    window = np.s_[height // 5 : 2 * height // 3, width // 3 : 5 * width // 6]
    with warnings.catch_warnings(action="ignore", category=OutsideModelWarning):
        crop, whole = model.segment(_part(image, window)), model.segment(image).labels
        exposed = [model.segment(replace(image, pixels=image.pixels * gain)) for gain in EXPOSURES]
    inner = np.s_[CROP_EDGE:-CROP_EDGE, CROP_EDGE:-CROP_EDGE]
    same = (crop.labels == whole[window])[inner][image.valid[window][inner]].mean()
    warned = ["outside" in " ".join(each.image.notes) for each in (crop, *exposed) if each.image]
    return np.array([same, warned[0], np.mean(warned[1:])])


def transfer(study: Study) -> Iterator[Row]:
    """Under each image's model: a crop against the whole, and warnings at other `EXPOSURES`."""
    for name, found in by_set(study, _transfer_scores).items():
        same, false, noticed = np.transpose(found)
        warned = {"crop_warned": f"{false.mean():.0%}", "exposure_warned": f"{noticed.mean():.0%}"}
        yield {"set": name, "same": f"{same.min():.2%}", **warned}


EXPERIMENTS = {f"fields_classes_{each.__name__}": each for each in (accuracy, intervals, transfer)}
