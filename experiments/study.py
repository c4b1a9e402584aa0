"""The settings of the experiments, from `settings.ini`.

The whole file is checked as it is read, so that a slip in its last line does not surface after half
an hour. A number has no separators: `2 000` and `2,000` could each be one number or two.
"""

import configparser
import os
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from experiments.fields import field_samples
from experiments.tables import Row
from superseg_nb.core.runner import Running
from superseg_nb.evaluation.datasets import SPLITS, Sample, load_dataset
from superseg_nb.methods.paper.training import Trials, Variant, run_trials

_WHOLE = "(0|[1-9][0-9]*)"
_ONE = (_WHOLE, "one whole number, such as 2000")
_MANY = (rf"{_WHOLE}(,?\s+{_WHOLE})*", "whole numbers with spaces between them, such as 2 30 3000")
_FORMS = {
    "dataset": {"folder": (".+", "the folder of BSDS500")},
    "paper": {"components": _MANY, "radii": _MANY}
    | dict.fromkeys(("n_superpixels", "n_steps", "seed"), _ONE),
    "paper.ablations": {"split": ("|".join(SPLITS), " or ".join(SPLITS))}
    | dict.fromkeys(("long_steps", "long_images", "pixel_images", "pixel_components"), _ONE)
    | {"other_superpixels": _MANY},
    "consensus": {"seeds": _MANY, "n_scenes": _ONE},
}


def _read_settings(path: Path) -> configparser.ConfigParser:
    settings = configparser.ConfigParser(interpolation=None, inline_comment_prefixes=("#", ";"))
    try:
        settings.read_string(path.read_text(encoding="utf-8-sig"), path.name)
        for section, forms in _FORMS.items():
            for name, (pattern, wanted) in forms.items():
                value = settings[section][name] = settings.get(section, name).strip("\"'")
                if not re.fullmatch(pattern, value):
                    raise ValueError(f"{name} in [{section}] must be {wanted}, not {value!r}")
    except (configparser.Error, ValueError) as error:
        raise ValueError(f"cannot read {path}: {' '.join(str(error).split())}") from error
    return settings


@dataclass(frozen=True)
class Study:
    """The `settings`, the `dataset`, a `limit` on each split's images, and `run_all`'s options."""

    settings: configparser.ConfigParser
    dataset: Path
    limit: int | None = None
    running: Running = field(default_factory=lambda: Running())

    @classmethod
    def read(cls, path: str | Path) -> Study:
        """The study that a `settings.ini` describes."""
        settings = _read_settings(Path(path))
        named = Path(path).parent / Path(settings["dataset"]["folder"]).expanduser()
        return cls(settings, Path(os.environ.get("SUPERSEG_BSDS500") or named))

    def numbers(self, name: str, section: str = "paper") -> tuple[int, ...]:
        """A setting that lists whole numbers."""
        return tuple(map(int, self.settings[section][name].replace(",", " ").split()))

    def samples(self, split: str) -> list[Sample]:
        """The images of a split."""
        return load_dataset(self.dataset, split=split)[: self.limit]

    def fields(self, name: str) -> list[Sample]:
        """The images of one of the real sets, in the folder that `SUPERSEG_FIELDS` names."""
        if not (folder := os.environ.get("SUPERSEG_FIELDS")):
            raise ValueError("set SUPERSEG_FIELDS to the folder of the real sets")
        return field_samples(Path(folder), name)[: self.limit]

    def variant(self, **changes: Any) -> Variant:
        """The paper's method as the settings have it, with `changes`."""
        given: Row = {n: self.numbers(n)[0] for n in ("n_superpixels", "n_steps", "seed")}
        variant = replace(Variant(self.numbers("components")), **given | changes)
        return variant if variant.inference == "dram" else replace(variant, n_steps=None)

    def trials(self, split: str, variant: Variant, first: int | None = None) -> Trials:
        """`variant` on a split, or on its `first` images."""
        return run_trials(self.samples(split)[:first], variant, **self.running)
