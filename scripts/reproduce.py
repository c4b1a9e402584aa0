"""Regenerate the tables behind the reproduction notebooks and docs/fidelity.md."""

import argparse
import csv
import sys
from dataclasses import replace
from pathlib import Path

from superseg_nb.core.store import atomic_path
from superseg_nb.evaluation.reproduction import EXPERIMENTS, Row, Study

ROOT = Path(__file__).resolve().parents[1]


def write(path: Path, rows: list[Row]) -> None:
    with atomic_path(path) as temporary, temporary.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0], lineterminator="\n")
        writer.writeheader()
        for row in rows:
            writer.writerow({k: f"{v:.6g}" if isinstance(v, float) else v for k, v in row.items()})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=EXPERIMENTS, default=list(EXPERIMENTS))
    parser.add_argument("--dataset", type=Path, help="BSDS500; by default from the settings")
    parser.add_argument("--settings", type=Path, default=ROOT / "settings.ini")
    parser.add_argument("-o", "--output", type=Path, help="by default docs/results")
    parser.add_argument("--cache", type=Path, default=ROOT / "runs" / "reproduce")
    parser.add_argument("--limit", type=int, help="only the first images of each split; needs -o")
    parser.add_argument("--n-jobs", type=int, default=-1)
    given = parser.parse_args()
    if given.limit is not None and (given.limit < 1 or given.output is None):
        parser.error("--limit must be positive, and needs -o so that the full tables are kept")
    try:
        study = Study.read(given.settings)
        running = {"cache": given.cache, "n_jobs": given.n_jobs}
        dataset = given.dataset or study.dataset
        study = replace(study, dataset=dataset, limit=given.limit, running=running)
        for name in given.only:
            path = (given.output or ROOT / "docs" / "results") / f"paper_{name}.csv"
            write(path, list(EXPERIMENTS[name](study)))
            print(f"wrote {path}")
    except (OSError, ValueError) as error:
        sys.exit(f"reproduce: {error}")


if __name__ == "__main__":
    main()
