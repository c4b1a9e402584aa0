"""Where the time goes, how it scales, the first run, and memory over many images."""

import os
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pkgutil import resolve_name
from typing import Any
from unittest.mock import patch

import numpy as np
from harness import cores, photographs, save, seconds

import superseg_nb as ss

STAGES = {
    "scaling, superpixels and blurring": "pipeline.segment.prepare",
    "the superpixels' graph": "pipeline.scene.adjacency",
    "the paper's six channels": "methods.consensus.measure.paper_table",
    "border cues": "methods.consensus.measure.border_cues",
    "appearance": "methods.consensus.measure.appearance",
    "twenty mixtures": "methods.consensus.measure.vote",
    "three networks and merging": "methods.consensus.method.build_hierarchy",
}


def best(work: Callable[[Any], object], given: Any, repeats: int = 3) -> float:
    """The least milliseconds of several calls."""
    return round(1000 * min(seconds(work, given) for _ in range(repeats)), 1)


def stages() -> list[dict[str, Any]]:
    photos, spent = photographs(6) * 10, Counter[str]()

    def timed(name: str, function: Callable[..., Any], *args: Any, **options: Any) -> Any:
        start = time.perf_counter()
        answer = function(*args, **options)
        spent[name] += time.perf_counter() - start
        return answer

    with ExitStack() as stack:
        for name, place in STAGES.items():
            target = f"superseg_nb.{place}"
            stack.enter_context(patch(target, partial(timed, name, resolve_name(target))))
        total = sum(seconds(lambda photo: ss.segment(photo).labels, photo) for photo in photos)
    spent["the rest"] = total - spent.total()
    return [{"stage": name, "ms": round(1000 * s / len(photos), 1)} for name, s in spent.items()]


def features() -> Iterator[dict[str, Any]]:
    """Every feature on a small, an ordinary and a large picture."""
    calls: dict[str, Callable[[dict[str, Any]], object]] = {
        "`segment`, RGB": lambda g: ss.segment(g["rgb"]).labels,
        "`segment`, grey": lambda g: ss.segment(g["grey"]).labels,
        "`segment`, 100 bands": lambda g: ss.segment(g["bands"], channel_axis=2).labels,
        '`method="classes"`, K = 5': lambda g: (
            ss.segment(g["rgb"], method="classes", n_components=5).labels
        ),
        '`method="classes"`, K chosen': lambda g: ss.segment(g["rgb"], method="classes").labels,
        '`method="paper"`': lambda g: ss.segment(g["rgb"], method="paper").labels,
        '`method="paper"`, K = 6, radius 5': lambda g: (
            ss.segment(g["rgb"], method="paper", n_components=6, radius=5).labels
        ),
        "`cut`": lambda g: g["result"].cut(n_segments=8),
        "`save`": lambda g: g["result"].save(g["folder"], overwrite=True),
        "`load_result`": lambda g: ss.load_result(g["folder"]).labels,
        "showing a result in Jupyter": lambda g: g["result"]._repr_png_(),
        "`plot`, drawn": lambda g: g["result"].plot().savefig(os.devnull, format="raw"),
        "`scores`": lambda g: ss.scores(g["result"].labels, [g["result"].atoms]),
    }
    found: dict[str, dict[str, Any]] = {name: {"work": name} for name in calls}
    for size in ((64, 64), (481, 321), (3000, 2000)):
        rgb = photographs(2, size)[1]
        bands = np.stack([rgb[..., band % 3] // (1 + band // 20) for band in range(100)], axis=2)
        with tempfile.TemporaryDirectory() as folder:
            given = {"rgb": rgb, "grey": rgb[..., 1].copy(), "bands": bands, "folder": folder}
            given["result"] = ss.segment(rgb)
            for name, call in calls.items():
                found[name]["{}×{}".format(*size)] = best(call, given, repeats=2)
    yield from found.values()


def by_superpixels() -> Iterator[dict[str, Any]]:
    photo = photographs(1, (1800, 1200))[0]
    for count in (200, 600, 1500, 5000, 20000):
        yield {"superpixels": count, "ms": best(partial(ss.segment, n_superpixels=count), photo)}


def lifetime() -> Iterator[dict[str, Any]]:
    """The cost of compiling, and the growth of memory."""
    for method in ("consensus", "classes", "paper"):
        with tempfile.TemporaryDirectory() as empty:
            script = "import superseg_nb as ss, skimage.data as data;"
            script += f"ss.segment(data.coffee(), method={method!r}).save({empty!r})"
            run = partial(subprocess.run, env=os.environ | {"NUMBA_CACHE_DIR": empty}, check=True)
            took = seconds(run, [sys.executable, "-c", script])
        yield {"what": f"First run of `{method}`, compiling", "value": f"{took:.0f} s"}
    photos, peaks = photographs(6), []
    for number in range(1000):
        ss.segment(np.roll(photos[number % 6], number, axis=1)).table()
        peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)
    growth = f"{peaks[-1] - peaks[49]:.0f} MB"
    yield {"what": "Growth of peak memory from the 50th image to the 1,000th", "value": growth}


if __name__ == "__main__":
    with cores(1):
        for measure in (lifetime, stages, by_superpixels, features):
            if measure.__name__ in (sys.argv[1:] or [measure.__name__]):
                ss.segment(photographs(1)[0])
                save(f"time_{measure.__name__}", rows := list(measure()))
                print(*rows, sep="\n")
