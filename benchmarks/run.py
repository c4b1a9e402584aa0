"""Run the benchmarks and print their table. Nothing else should be using the machine."""

import argparse
import importlib

from harness import HERE, save

from superseg_nb.evaluation.reproduction import as_markdown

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
    parser.add_argument("--save", action="store_true", help="write docs/results/speed_TOPIC.csv")
    given = parser.parse_args()
    table = []
    for topic in given.only:
        rows = [
            {"work": row.work, "peer": row.peer}
            | {"ours": duration(row.ours), "theirs": duration(row.theirs)}
            | {
                name: "" if value is None else f"{value:.3g}×"
                for name, value in (
                    ("ratio", row.theirs / row.ours),
                    ("floor", row.floor),
                    ("goal", row.goal),
                )
            }
            for row in importlib.import_module(f"bench_{topic}").rows()
        ]
        if given.save:
            save(f"speed_{topic}", rows)
        table += rows
    print(as_markdown(table, COLUMNS))


if __name__ == "__main__":
    main()
