"""Write README.md from nbs/index.ipynb, and draw the manual's figures from docs/results.

With --check nothing is written, and a README that is out of date is an error.
"""

import csv
import json
import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
Row = dict[str, str]


def results(name: str) -> list[Row]:
    """The rows of docs/results/NAME.csv."""
    return list(csv.DictReader((ROOT / f"docs/results/{name}.csv").read_text("utf-8").splitlines()))


def readme() -> str:
    """nbs/index.ipynb as Markdown, less its hidden cells."""
    parts = []
    for cell in json.loads((ROOT / "nbs/index.ipynb").read_text(encoding="utf-8"))["cells"]:
        source = "".join(cell["source"])
        if cell["cell_type"] == "markdown":
            parts.append(source.replace("](../", "]("))
        elif not re.match(r"# ?\| *hide", source):
            parts.append(f"```python\n{source}\n```")
    return "\n\n".join(parts) + "\n"


def figures() -> None:
    """Draw the pictures in docs/figures."""
    import matplotlib.pyplot as plt
    from skimage import data

    import superseg_nb as ss

    def line(axis: plt.Axes, rows: list[Row], x: str, y: str, style: str, label: str = "") -> None:
        axis.plot(*([float(row[key]) for row in rows] for key in (x, y)), style, label=label)

    def lines(axis: plt.Axes, rows: list[Row], by: str, x: str, y: str) -> None:
        for name, style in zip({row[by]: 0 for row in rows}, ("o-", "s--", "^:"), strict=False):
            line(axis, [row for row in rows if row[by] == name], x, y, style, name)
        axis.legend()

    folder = ROOT / "docs/figures"
    ss.segment(data.astronaut()).plot().savefig(folder / "front.webp", dpi=110)
    plt.style.use("tableau-colorblind10")
    figure, (left, right) = plt.subplots(1, 2, figsize=(9, 3.8), layout="constrained")
    left.plot([0, 1], [0, 1], color="lightgrey")
    lines(left, results("consensus_reliability"), "predictor", "probability", "share")
    left.set(xlabel="probability given", ylabel="share of people who drew the border")
    lines(right, results("consensus_dropping"), "rule", "dropped", "voi")
    right.set(xlabel="share of pixels dropped", ylabel="VoI of the rest (bits)")
    figure.savefig(folder / "honesty.png", dpi=100)

    figure, axes = plt.subplots(1, 3, figsize=(10, 3), layout="constrained")
    views = [
        ("large", "megapixels", "seconds", "seconds"),
        ("large", "megapixels", "peak_mb", "peak memory (MB)"),
        ("time_by_superpixels", "superpixels", "ms", "milliseconds, at 1800×1200"),
    ]
    for axis, (name, x, y, label) in zip(axes, views, strict=True):
        line(axis, results(name), x, y, "o-")
        axis.set(xscale="log", yscale="log", xlabel=x, ylabel=label)
    figure.savefig(folder / "scaling.png", dpi=100)


if __name__ == "__main__":
    if "--check" not in sys.argv:
        (ROOT / "README.md").write_text(readme(), encoding="utf-8")
        figures()
    elif (ROOT / "README.md").read_text(encoding="utf-8") != readme():
        sys.exit("README.md differs from nbs/index.ipynb: run make manual")
