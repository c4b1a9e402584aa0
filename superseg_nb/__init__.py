"""Colour image segmentation that says how sure it is."""

__version__ = "0.1.0"

from importlib import import_module
from typing import Any

# Names load on first use, so that `superseg --help` does not wait for numba or scikit-learn.
_HOMES = {
    "ClassModel": "methods.classes.model",
    "Image": "core.image",
    "MSTMixture": "bayes.mixture",
    "Result": "results.result",
    "dram": "bayes.dram",
    "load_result": "results.result",
    "mst_logpdf": "bayes.density",
    "read_image": "io.read",
    "scores": "evaluation.metrics",
    "segment": "pipeline.segment",
    "slico": "superpixels.slico",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
