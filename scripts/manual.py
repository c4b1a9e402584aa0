"""Write what the manual derives from other files: README.md, its tables, and its figures.

A table in a page stands between `<!-- table: NAME -->` and `<!-- end -->`, and is filled from
docs/results. With --check nothing is written, and text that is out of date is an error.
"""

import csv
import json
import re
import sys
from pathlib import Path

from superseg_nb.evaluation.reproduction import Row, as_markdown

ROOT = Path(__file__).resolve().parents[1]
METRICS = {"pri": "PRI ↑", "voi": "VoI ↓", "covering": "Covering ↑"}
GAPS = {"d_pri": "Δ PRI", "d_voi": "Δ VoI", "d_covering": "Δ covering"}
OTHERS = {"d_voi": "Δ VoI", "microscope_voi": "Microscope VoI", "mosaic_pri": "Mosaic PRI"}


def results(pattern: str) -> list[Row]:
    """The rows of the matching files in docs/results, without their empty cells."""
    paths = sorted(ROOT.glob(f"docs/results/{pattern}.csv"))
    tables = (csv.DictReader(path.read_text(encoding="utf-8").splitlines()) for path in paths)
    return [{key: cell for key, cell in row.items() if cell} for rows in tables for row in rows]


def plain(rows: list[Row], columns: dict[str, str] | None = None) -> str:
    """A table of `rows` with three decimals, and intervals only on differences."""

    def short(key: str, cell: str) -> str:
        return f"{float(cell):.3f}" if re.search("pri|voi|covering|ece|brier", key) else cell

    keep = re.compile(r"d_|(?!.*_(low|high)$)")
    cells = [
        {key: short(key, cell) for key, cell in row.items() if keep.match(key)} for row in rows
    ]
    keys = {key: key[0].upper() + key[1:] for row in rows for key in row}
    return as_markdown(cells, columns or keys)


def seeds() -> list[Row]:
    rows = results("consensus_seeds")
    return [
        {"summary": summary}
        | {
            heading: f"{min(values):.3f} to {max(values):.3f}"
            for name, heading in METRICS.items()
            for values in [[float(row[name]) for row in rows if row["summary"] == summary]]
        }
        for summary in ("default", "ODS")
    ]


def table(name: str) -> str:
    """The Markdown of the table `name`."""
    method = {"method": "Method", "summary": "Cut"}
    match name:
        case "bsds500":
            return plain(results("consensus_bsds500"), method | METRICS)
        case "against gPb":
            rows = [row for row in results("consensus_bsds500") if "d_voi" in row]
            return plain([row for row in rows if "superseg" in row["method"]], method | GAPS)
        case "seeds":
            return plain(seeds())
        case "scenes":
            return plain(
                results("consensus_scenes"), {"scenes": "Scenes", "method": "Method"} | METRICS
            )
        case "reliability":
            rows = list(
                {row["predictor"]: row for row in results("consensus_reliability")}.values()
            )
            return plain(
                rows, {"predictor": "", "ece": "Calibration error ↓", "brier": "Brier score ↓"}
            )
        case "ablation":
            return plain(results("consensus_ablation"), {"variant": "Variant"} | METRICS | OTHERS)
        case "speed":
            rows = results("speed_*")
            return plain(sorted(rows, key=lambda row: not row["work"].startswith("`segment")))
        case "stages":
            return plain(results("time_stages"), {"stage": "Stage", "ms": "Milliseconds"})
        case "large":
            headings = {"megapixels": "Megapixels", "seconds": "Seconds", "peak_mb": "Peak MB"}
            return plain(results("large"), headings)
    return plain(results(name))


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


def texts() -> dict[Path, str]:
    """What each derived text file should hold."""
    marked = re.compile(r"(<!-- table: ([\w ]+) -->\n).*?(<!-- end -->)", re.DOTALL)

    def fill(found: re.Match[str]) -> str:
        return f"{found[1]}\n{table(found[2])}\n\n{found[3]}"

    pages = [ROOT / "docs/accuracy.md", ROOT / "docs/performance.md"]
    filled = {page: marked.sub(fill, page.read_text(encoding="utf-8")) for page in pages}
    return filled | {ROOT / "README.md": readme()}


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
    lines(left, results("consensus_reliability"), "predictor", "chance", "share")
    left.set(xlabel="chance given", ylabel="share of people who drew the border")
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
    stale = {path: text for path, text in texts().items() if path.read_text("utf-8") != text}
    if "--check" in sys.argv:
        sys.exit("\n".join(f"{path.name} is out of date: run make manual" for path in stale) or 0)
    for path, text in stale.items():
        path.write_text(text, encoding="utf-8")
    figures()
