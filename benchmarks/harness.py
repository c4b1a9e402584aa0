"""Paired timing: our code and a peer take turns on the same inputs, in one run."""

import contextlib
import csv
import os
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from skimage import data
from threadpoolctl import threadpool_limits

HERE = Path(__file__).parent
CORES = os.sched_getaffinity(0)
SAMPLES = ["coffee", "chelsea", "astronaut", "rocket", "immunohistochemistry", "retina"]


@dataclass
class Row:
    """Seconds for one piece of work, and the ratios theirs/ours that we hold ourselves to."""

    work: str
    peer: str
    ours: float
    theirs: float
    floor: float | None = None
    goal: float | None = None


def photographs(n: int, size: tuple[int, int] = (481, 321)) -> list[np.ndarray]:
    """Up to six bundled RGB photographs at `size` (width, height)."""
    pictures = (Image.fromarray(getattr(data, name)()) for name in SAMPLES[:n])
    return [np.array(picture.resize(size, Image.Resampling.LANCZOS)) for picture in pictures]


@contextlib.contextmanager
def cores(n: int) -> Iterator[None]:
    """Confine this thread, and the threads and processes that it starts, to `n` cores."""
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(CORES)[:n])
    try:
        with threadpool_limits(n):
            yield
    finally:
        os.sched_setaffinity(0, before)


def seconds(work: Callable[[Any], object], given: Any) -> float:
    """Wall-clock time of one call."""
    start = time.perf_counter()
    work(given)
    return time.perf_counter() - start


def paired(
    ours: Callable[[Any], object],
    theirs: Callable[[Any], object],
    inputs: Iterable[Any],
    *,
    repeats: int = 3,
    n_cores: int = 1,
) -> tuple[float, float]:
    """Mean over `inputs` of each side's best of `repeats` turns; several turns get a warm-up."""
    inputs = list(inputs)
    with cores(n_cores):
        for side in (ours, theirs) if repeats > 1 else ():
            side(inputs[0])
        turns = [
            [[seconds(side, given) for side in (ours, theirs)] for _ in range(repeats)]
            for given in inputs
        ]
    first, second = np.min(turns, axis=1).mean(axis=0)
    return float(first), float(second)


def save(name: str, rows: list[dict[str, Any]]) -> None:
    """Write `rows` to docs/results/NAME.csv."""
    with open(HERE.parent / f"docs/results/{name}.csv", "w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0], lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
