"""Two loops of our own against SciPy's, on the calls that segmenting photographs really makes.

Writes docs/results/own_loops.csv. Nothing else should be using the machine.
"""

import subprocess
import sys
from collections.abc import Callable
from functools import lru_cache, partial
from pkgutil import resolve_name
from typing import Any
from unittest.mock import patch

import numpy as np
from harness import cores, paired, photographs, save
from scipy import sparse
from scipy.sparse import csgraph

import superseg_nb as ss
from superseg_nb.graph.rag import Averager


@lru_cache(maxsize=2)  # built once for each averager, and again in each turn
def sparse_matrix(averager: Averager, n_sources: int) -> sparse.coo_array:
    entries = averager.weights, (averager.targets, averager.sources)
    return sparse.coo_array(entries, (len(averager.totals), n_sources))


def sparse_product(averager: Averager, values: np.ndarray) -> np.ndarray:
    return sparse_matrix(averager, len(values)) @ values


def scipy_paths(n: int, pairs: np.ndarray, costs: np.ndarray, *, ceiling: float) -> np.ndarray:
    graph = sparse.csr_array((costs, pairs.T), (n, n))
    return np.minimum(csgraph.floyd_warshall(graph, directed=False), ceiling)


LOOPS = {  # our function, as its caller sees it: (the method, SciPy's module, its version of ours)
    "graph.rag.Averager.__call__": ("consensus", "scipy.sparse", sparse_product),
    "methods.consensus.evidence.shortest_paths": ("consensus", "scipy.sparse.csgraph", scipy_paths),
}


def calls_of(target: str, method: str, photos: list[np.ndarray]) -> list[tuple[Any, Any]]:
    ours, calls = resolve_name(target), []

    def noted(*arguments: Any, **options: Any) -> Any:
        calls.append((arguments, options))
        return ours(*arguments, **options)

    with patch(target, noted):
        for photo in photos:
            ss.segment(photo, method=method)
    return calls


def replay(function: Callable[..., Any], calls: list[tuple[Any, Any]]) -> None:
    for arguments, options in calls:
        function(*arguments, **options)


def import_seconds(module: str, method: str) -> float:
    """What importing `module` adds to a process that has already segmented an image."""
    script = (
        f"import time, numpy, superseg_nb; superseg_nb.segment(numpy.eye(40), method={method!r});"
        f"start = time.perf_counter(); import {module}; print(time.perf_counter() - start)"
    )
    with cores(1):
        return min(float(subprocess.check_output([sys.executable, "-c", script])) for _ in range(3))


if __name__ == "__main__":
    photos, rows = photographs(6), []
    for place, (method, module, theirs) in LOOPS.items():
        target = f"superseg_nb.{place}"
        sides = partial(replay, resolve_name(target)), partial(replay, theirs)
        times = np.divide(
            paired(*sides, [calls_of(target, method, photos)], repeats=7), len(photos)
        )
        rows.append(
            {
                "loop": f"`{place.removesuffix('.__call__').rpartition('.')[2]}`",
                "scipy": f"`{module}`",
                "ours_ms": round(1000 * times[0], 2),
                "scipy_ms": round(1000 * times[1], 2),
                "import_ms": round(1000 * import_seconds(module, method)),
            }
        )
    save("own_loops", rows)
    print(*rows, sep="\n")
