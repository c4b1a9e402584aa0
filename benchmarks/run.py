"""Run the benchmarks and print their table. Nothing else should be using the machine."""

import argparse
import importlib
import sys

from harness import HERE, save

sys.path.insert(0, str(HERE.parent))  # for the experiments

from experiments.tables import as_markdown

COLUMNS = {
    name.lower(): name for name in ("Work", "Peer", "Ours", "Theirs", "Ratio", "Floor", "Goal")
}


def duration(seconds: float) -> str:
    """Three significant digits, in a fitting unit."""
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{seconds * scale:.3g} {unit}"


def main() -> None:
    topics = sorted(path.stem.removeprefix("bench_") for path in HERE.glob("bench_*.py"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=topics, default=topics)
    parser.add_argument("--save", action="store_true", help="write docs/results/speed.csv")
    given = parser.parse_args()
    if given.save and given.only != topics:
        parser.error("--save keeps one whole run, so it does not go with --only")
    table = []
    for topic in sorted(given.only, key=lambda topic: topic != "default"):
        for row in importlib.import_module(f"bench_{topic}").rows():
            ratios = (row.theirs / row.ours, row.floor, row.goal)
            cells = [row.work, row.peer, duration(row.ours), duration(row.theirs)]
            cells += ["" if ratio is None else f"{ratio:.3g}×" for ratio in ratios]
            table.append(dict(zip(COLUMNS, cells, strict=True)))
    print(as_markdown(table, COLUMNS))
    if given.save:
        save("speed", table)


if __name__ == "__main__":
    main()
