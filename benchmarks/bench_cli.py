"""Whole processes, as a user at a shell waits for them."""

import subprocess
import sys
import tempfile
from pathlib import Path

from harness import Row, paired, photographs
from PIL import Image

SUPERSEG = Path(sys.executable).with_name("superseg")
# The peer writes only its labels; superseg writes all six of its outputs.
BASELINE_SCRIPT = """
import sys
import numpy as np
from PIL import Image
from superseg_nb.evaluation.baselines import baseline

labels = baseline(np.asarray(Image.open(sys.argv[1])))
Image.fromarray(labels.astype(np.uint16)).save(sys.argv[1] + ".labels.png")
"""


def call(*words: str | Path) -> None:
    subprocess.run(words, check=True, capture_output=True)


def rows() -> list[Row]:
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{number}.jpg") for number in range(2)]
        for path, photograph in zip(paths, photographs(len(paths)), strict=True):
            Image.fromarray(photograph).save(path, quality=95)
        segmenting = paired(
            lambda path: call(SUPERSEG, "segment", path, "-o", folder, "--overwrite"),
            lambda path: call(sys.executable, "-c", BASELINE_SCRIPT, path),
            paths,
        )
    helping = paired(
        lambda _: call(SUPERSEG, "--help"),
        lambda _: call(sys.executable, "-c", "import sklearn.mixture"),
        [None],
    )
    return [
        Row("`superseg segment`, whole process", "the baseline as a script", *segmenting, 1.2, 2),
        Row("`superseg --help`", "`import sklearn.mixture`", *helping, 5, 10),
    ]
