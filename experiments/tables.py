"""Rows of results, and how the manual shows them: each figure with its 95% bootstrap interval."""

import csv
from collections.abc import Callable
from pathlib import Path
from typing import Any

from superseg_nb.evaluation.benchmark import summarise
from superseg_nb.evaluation.metrics import Scores, Sweep

Row = dict[str, Any]


def contrast(
    changed: Sweep, reference: Sweep, statistic: Callable[[Sweep], Scores] = Sweep.ods
) -> Row:
    """`summarise` of `changed`, with its paired differences from `reference`: `d_pri`, ...."""
    differences = summarise(changed, statistic, minus=reference)
    return summarise(changed, statistic) | {f"d_{key}": gap for key, gap in differences.items()}


def as_markdown(rows: list[Row], columns: dict[str, str]) -> str:
    """A Markdown table of `rows`, with the keys of `columns` under their headings."""

    def cell(row: Row, key: str) -> str:
        if row.get(f"{key}_low", "") == "":
            return str(row.get(key, ""))
        form = ("+" if key.startswith("d_") else "") + (".3f" if "voi" not in key else ".2f")
        value, low, high = (format(float(row[key + s]), form) for s in ("", "_low", "_high"))
        return f"{value} [{low}, {high}]"

    lines = [
        [*columns.values()],
        ["---"] * len(columns),
        *([cell(r, k) for k in columns] for r in rows),
    ]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def read_table(path: str | Path, columns: dict[str, str], **where: list[str]) -> str:
    """A CSV file's rows as Markdown; `where` lists the values to keep of any column.

    The columns `printed_pri` and `printed_voi` quote the paper, from `paper_printed.csv`.
    """
    rows, printed = (
        list(csv.DictReader(each.read_text(encoding="utf-8").splitlines()))
        for each in (Path(path), Path(path).with_name("paper_printed.csv"))
    )
    quoted = {(row["name"], row["summary"]): row for row in printed}
    kept = (row for row in rows if all(row[key] in values for key, values in where.items()))
    return as_markdown(
        [quoted.get((r.get("name", ""), r.get("summary", "")), {}) | r for r in kept], columns
    )
