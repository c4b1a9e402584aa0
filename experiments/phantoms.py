"""Phantoms with known classes: is their number found, and do the intervals hold the truth?

A real slide has no known area fractions. A generated one does. Each class gets a field of smoothed
noise, and a pixel belongs to the class whose field is highest there. An instrument then spoils the
picture in the order that a real one would: blur, uneven light, speckle, noise and JPEG.
"""

import io
from typing import Any

import numpy as np
from PIL import Image as Pillow
from scipy import ndimage
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import pdist

from superseg_nb.results.result import Result

LEAST_CONTRAST = 55


def _colours(rng: np.random.Generator, count: int, bands: int) -> np.ndarray:
    """Materials that can be told apart: evenly spaced greys, or colours far from each other."""
    if bands == 1:
        return rng.permutation(np.linspace(40, 210, count))[:, None]
    while True:
        colours = rng.uniform(30, 225, (count, bands))
        if (pdist(colours) > LEAST_CONTRAST).all():
            return colours


def _as_jpeg(picture: np.ndarray, quality: int) -> np.ndarray:
    saved, pixels = io.BytesIO(), np.rint(picture.clip(0, 255)).astype(np.uint8)
    Pillow.fromarray(pixels.squeeze()).save(saved, "JPEG", quality=quality)
    return np.array(Pillow.open(saved), float).reshape(picture.shape)


def phantom(
    n_classes: int,
    *,
    seed: int = 0,
    bands: int = 3,
    noise: float = 6,
    blur: float = 0,
    rare: float = 0,
    shading: float = 0,
    grainy: bool = False,
    looks: int = 0,
    quality: int = 0,
    shape: tuple[int, int] = (256, 320),
) -> tuple[np.ndarray, np.ndarray]:
    """An H×W×`bands` picture on a scale of 0 to 255, and its H×W classes from 0.

    `noise` and `blur` are standard deviations. `rare` is the share of a last class of two spots.
    The light changes by `shading` from side to side. If `grainy`, the second class has the colour
    of the first and four times the noise. Unless they are 0, `looks` is the number of a radar's
    looks, and `quality` that of a JPEG.
    """
    rng, (y, x) = np.random.default_rng(seed), np.indices(shape)
    fields = rng.normal(size=(n_classes - bool(rare), *shape))
    truth = ndimage.gaussian_filter(fields, (0, 14, 14)).argmax(axis=0)
    for row, column in rng.uniform(20, np.subtract(shape, 20), (2, 2)):
        truth[np.hypot(y - row, x - column) ** 2 < rare * truth.size / (2 * np.pi)] = n_classes - 1
    colours, grain = _colours(rng, n_classes, bands), np.full((n_classes, 1), noise)
    if grainy:
        colours[1], grain[1] = colours[0], 4 * noise
    picture = ndimage.gaussian_filter(colours[truth], (blur, blur, 0))
    picture *= 1 + shading * (x[..., None] / shape[1] - 0.5)
    if looks:
        picture *= rng.gamma(looks, 1 / looks, picture.shape)
    picture += rng.normal(size=picture.shape) * grain[truth]
    return _as_jpeg(picture, quality) if quality else picture, truth


# Each has one or two flaws, so that a failure points to its cause.
PHANTOMS: dict[str, dict[str, Any]] = {
    "plain": {},
    "noise-free": {"noise": 0},
    "noisy": {"noise": 25},
    "blurred": {"blur": 2},
    "blurred and noise-free": {"blur": 1.5, "noise": 0},
    "rare class": {"rare": 0.005},
    "rare class and blurred": {"rare": 0.01, "blur": 1.5},
    "uneven light": {"shading": 0.15},
    "texture only": {"grainy": True, "noise": 4},
    "grey": {"bands": 1},
    "grey and blurred": {"bands": 1, "blur": 1.5, "noise": 3},
    "30 bands": {"bands": 30, "blur": 1},
    "very uneven light": {"shading": 0.32},
    "very uneven light and grey": {"shading": 0.32, "bands": 1},
    "JPEG 75": {"quality": 75},
    "JPEG 90 and low noise": {"quality": 90, "noise": 1},
    "JPEG 75 and grey": {"quality": 75, "noise": 2, "bands": 1},
    "JPEG 85 and rare class": {"quality": 85, "rare": 0.01, "noise": 3},
    "JPEG 85 and texture only": {"quality": 85, "grainy": True, "noise": 4},
    "speckle": {"looks": 4, "noise": 0, "bands": 1},
}


def judge(result: Result, truth: np.ndarray) -> dict[str, float]:
    """How a `classes` result compares with the H×W true classes, which count from 0.

    Found and true classes are first matched for the largest overlap. `accuracy` is the share of
    pixels in matched classes, and `coverage` the share of true fractions inside their intervals; a
    class that was not found counts as a miss. An interval from 0 to 1 would always cover, so the
    mean `width` is given too.
    """
    low, high = result.details["fraction_low"], result.details["fraction_high"]
    shared = np.zeros((len(low), truth.max() + 1))
    np.add.at(shared, (result.labels - 1, truth), 1)
    found, true = linear_sum_assignment(shared, maximize=True)
    fractions = shared.sum(axis=0)[true] / truth.size
    return {
        "right_count": float(shared.shape[0] == shared.shape[1]),
        "accuracy": shared[found, true].sum() / truth.size,
        "coverage": np.sum((low[found] <= fractions) & (fractions <= high[found]))
        / shared.shape[1],
        "width": np.mean(high - low),
    }
