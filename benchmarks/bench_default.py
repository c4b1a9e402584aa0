"""The default method: against the baseline, on two cores, in batches and with deep features."""

import tempfile
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from unittest.mock import patch

import numpy as np
from harness import Row, paired, photographs
from PIL import Image

import superseg_nb as ss
from superseg_nb.evaluation.baselines import baseline
from superseg_nb.features import deep as deep_module
from superseg_nb.pipeline.batch import segment_files


def labels(image: np.ndarray, **options: object) -> np.ndarray:
    return ss.segment(image, **options).labels


def batches(photos: list[np.ndarray]) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        inputs = Path(folder, "in")
        inputs.mkdir()
        for number in range(120):
            photo = np.roll(photos[number % len(photos)], number, axis=1)
            Image.fromarray(photo).save(inputs / f"{number}.jpg", quality=90)

        def run(_: None, n_jobs: int) -> None:
            options = {"n_jobs": n_jobs, "overwrite": True, "progress": False}
            list(segment_files([inputs], Path(folder, "out"), **options))

        return paired(partial(run, n_jobs=2), partial(run, n_jobs=1), [None], repeats=2, n_cores=2)


def deep(photos: list[np.ndarray]) -> tuple[float, float]:
    """Everything but the forward pass, whose answers are kept from the warm-up."""
    forward, kept = deep_module.patch_tokens, {}

    def remembered(picture: np.ndarray) -> np.ndarray:
        if (key := picture[:, 0].tobytes()) not in kept:
            kept[key] = forward(picture)
        return kept[key]

    with patch.object(deep_module, "patch_tokens", remembered):
        return paired(partial(labels, features="dinov2"), labels, photos)


def rows() -> list[Row]:
    photos, one_core = photographs(6), "ourselves on one core"
    threads = paired(
        partial(labels, n_jobs=2), partial(labels, n_jobs=1), photos, repeats=7, n_cores=2
    )
    small = paired(labels, baseline, photographs(6, (64, 64)))
    found = [
        Row("`segment`, 481×321", "the baseline", *paired(labels, baseline, photos), 4, 10),
        Row("`segment`, 64×64", "the baseline", *small),
        Row("`segment`, 481×321, two cores", one_core, *threads, 1.5, 2),
        Row("A batch of 120 files, two cores", one_core, *batches(photos), 1.8, 2),
    ]
    if find_spec("transformers"):
        work = '`features="dinov2"` less its forward pass'
        found.append(Row(work, "the default method", *deep(photos[:3]), 0.5))
    return found
