"""Real micrographs, tissue, crops and satellite scenes, with people's labels.

The folder `SUPERSEG_FIELDS` has a subfolder for each set, with `images/` and `labels/`. A label is
a pixel's class, from 1, and 0 is not scored.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from superseg_nb.core.image import Image
from superseg_nb.evaluation.datasets import Sample, load_dataset
from superseg_nb.io.read import read_image

SETS = ("superalloy", "membranes", "nuclei", "tissue", "crops", "city", "flood", "landsat", "pines")


class Field(NamedTuple):
    """An `image`, and its H×W true `classes`, which are 0 where unlabelled or masked."""

    image: Image
    classes: np.ndarray


def field_samples(folder: Path, name: str) -> list[Sample]:
    """The images of the set `name`."""
    return load_dataset(folder / name)


def read_field(sample: Sample) -> Field:
    """A sample's image and labels."""
    image, (classes,) = read_image(sample.image), sample.truths()
    return Field(image, classes * image.valid)
