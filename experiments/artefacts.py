"""What instruments and programs add to a picture: fills, collars, banners and glare.

Each artefact takes H×W×B pixels, and returns them spoilt, with the H×W place that it spoilt.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import PIL.Image
import PIL.ImageDraw
from scipy import ndimage


class Spoilt(NamedTuple):
    """H×W×B `pixels`, which are unchanged outside the H×W `place`."""

    pixels: np.ndarray
    place: np.ndarray


def _white(pixels: np.ndarray) -> float:
    return 255 if pixels.dtype == np.uint8 else float(pixels.max())


def _painted(pixels: np.ndarray, opacity: np.ndarray, paint: float | np.ndarray) -> Spoilt:
    blend = pixels * (1.0 - opacity[..., None]) + paint * opacity[..., None]
    return Spoilt(blend.astype(np.float32), opacity > 0)


def _lit(pixels: np.ndarray, light: np.ndarray) -> Spoilt:
    """`pixels` plus the H×W `light`, in units of their range, where that is noticeable."""
    place, span = light >= 0.02, np.ptp(pixels.astype(float), axis=(0, 1))
    return Spoilt((pixels + span * (light * place)[..., None]).astype(np.float32), place)


def _distance(pixels: np.ndarray, row: float, column: float) -> np.ndarray:
    """From a point given as fractions of the frame, in units of the frame's mean side."""
    (height, width), (y, x) = pixels.shape[:2], np.indices(pixels.shape[:2])
    return np.hypot(y - row * height, x - column * width) / np.sqrt(height * width)


def strip(pixels: np.ndarray, value: float) -> Spoilt:
    """A fill along one side."""
    columns = np.indices(pixels.shape[:2])[1]
    return _painted(pixels, columns < 0.05 * pixels.shape[1], value)


def stripes(pixels: np.ndarray, value: float, width: int) -> Spoilt:
    """Slanting gaps, as a scanner's lost lines leave."""
    y, x = np.indices(pixels.shape[:2])
    return _painted(pixels, np.less((y + 0.15 * x) % 33, width), value)


def collar(pixels: np.ndarray, *, white: bool) -> Spoilt:
    """The corners that turning a scene leaves, with a pixel of blend."""
    inside = ndimage.rotate(np.ones(pixels.shape[:2]), 25, reshape=False, order=1)
    opacity = (1 - ndimage.uniform_filter(inside, 2)).round(3)
    return _painted(pixels, opacity, _white(pixels) if white else 0)


def field_stop(pixels: np.ndarray) -> Spoilt:
    """An eyepiece's round field: a soft edge, and a sensor's noise in the dark beyond it."""
    opacity = ((_distance(pixels, 0.5, 0.5) - 0.5) / 0.015).clip(0, 1)
    dark = np.random.default_rng(0).normal(0.02, 0.005, pixels.shape) * _white(pixels)
    return _painted(pixels, opacity, dark)


def banner(pixels: np.ndarray, *, white: bool) -> Spoilt:
    """A microscope's lettering and scale bar, on a band below the picture."""
    height, width = pixels.shape[:2]
    top, ink = int(0.88 * height), PIL.Image.new("L", (width, height))
    pen = PIL.ImageDraw.Draw(ink)
    pen.text((5, top + 2), "20.00 kV  WD 10.1 mm\nmag 5000x", fill=255, font_size=height / 28)
    pen.rectangle((0.7 * width, 0.93 * height, 0.95 * width, 0.945 * height), 255)
    shade = np.asarray(ink)[..., None] / 255
    rows, _ = np.indices((height, width))
    return _painted(pixels, rows >= top, _white(pixels) * (1 - shade if white else shade))


def patch(pixels: np.ndarray, *, noisy: bool) -> Spoilt:
    """A disc on 1% of the frame, sixteen times as bright as white."""
    noise = np.random.default_rng(0).normal(0, 0.2 * noisy, pixels.shape)
    return _painted(pixels, _distance(pixels, 0.3, 0.7) < 0.056, (16 + noise) * _white(pixels))


def glint(pixels: np.ndarray, peak: float) -> Spoilt:
    """A soft spot of light, `peak` times as bright as the picture's range at its centre."""
    return _lit(pixels, peak * np.exp(-((_distance(pixels, 0.3, 0.7) / 0.05) ** 2)))


def sparkles(pixels: np.ndarray) -> Spoilt:
    """A dozen small glints, thirty times as bright as the picture's range, on 3% of the frame."""
    places = np.random.default_rng(0).uniform(0.1, 0.9, (12, 2))
    distance = np.min([_distance(pixels, *place) for place in places], axis=0)
    return _lit(pixels, 30 * np.exp(-((distance / 0.011) ** 2)))


def hot_pixels(pixels: np.ndarray) -> Spoilt:
    """One pixel in 300 stuck far above white."""
    stuck = np.random.default_rng(0).random(pixels.shape[:2]) < 1 / 300
    return _painted(pixels, stuck, 16 * _white(pixels))


ARTEFACTS: dict[str, Callable[[np.ndarray], Spoilt]] = {
    "strip of −9999": partial(strip, value=-9999),
    "strip of 0": partial(strip, value=0),
    "stripes of −9999, 2 wide": partial(stripes, value=-9999, width=2),
    "stripes of 0, 6 wide": partial(stripes, value=0, width=6),
    "black collar": partial(collar, white=False),
    "white collar": partial(collar, white=True),
    "round field": field_stop,
    "black banner": partial(banner, white=False),
    "white banner": partial(banner, white=True),
    "saturated patch": partial(patch, noisy=False),
    "noisy patch": partial(patch, noisy=True),
    "glint, 3×": partial(glint, peak=3),
    "glint, 30×": partial(glint, peak=30),
    "a dozen glints": sparkles,
    "hot pixels": hot_pixels,
}
