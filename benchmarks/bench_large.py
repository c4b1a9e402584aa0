"""Large images: 24 megapixels against the baseline.

Run as a script, it writes docs/results/large.csv: time and peak memory from 1.5 to 240 megapixels.
"""

import csv
import resource
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from harness import Row, cores, paired, photographs, seconds

import superseg_nb as ss


def large_photograph(megapixels: float) -> np.ndarray:
    """A bundled photograph, enlarged and given a sensor's grain."""
    height = round(1000 * (megapixels / 1.5) ** 0.5)
    photo = photographs(1, size=(height * 3 // 2, height))[0]
    rng = np.random.default_rng(0)
    for row in photo:
        row[:] = (row + rng.integers(-4, 5, row.shape)).clip(0, 255)
    return photo


def labels_of(photo: np.ndarray) -> np.ndarray:
    return ss.segment(photo).labels


def rows() -> list[Row]:
    from superseg_nb.evaluation.baselines import baseline

    labels_of(large_photograph(0.6))
    times = paired(labels_of, baseline, [large_photograph(24)], repeats=1)
    return [Row("`segment`, 24 megapixels", "the baseline", *times, floor=10)]


def measure(megapixels: float) -> tuple[float, float, int]:
    """Seconds on one core, and the peak megabytes of this whole process, picture included."""
    labels_of(large_photograph(0.6))
    with cores(1):
        took = seconds(labels_of, large_photograph(megapixels))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    return megapixels, round(took, 2), round(peak / 1e6)


if __name__ == "__main__":
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as fresh:
        measured = list(fresh.map(measure, (1.5, 6, 24, 96, 240)))
    with open(Path(__file__).parents[1] / "docs/results/large.csv", "w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(
            [("megapixels", "seconds", "peak_mb"), *measured]
        )
    print(*measured, sep="\n")
