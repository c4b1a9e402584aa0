"""Regenerate the measured tables in docs/results, and the manual's copies of them.

A page of the manual asks for a table with the arguments of `read_table`, as JSON in a comment:

    <!-- table paper_table_1.csv {"columns": {"name": "Disk", "pri": "PRI"}, "summary": ["OC"]} -->
    <!-- end -->
"""

import argparse
import csv
import json
import re
import sys
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))  # for the experiments

from experiments import ablation, consensus, fields_artefacts, fields_classes, fields_regions, paper
from experiments.study import Study
from experiments.tables import Row, read_table
from superseg_nb.core.store import atomic_path

ROOT = Path(__file__).resolve().parents[1]
RESULTS = ROOT / "docs" / "results"
CONSENSUS = (
    consensus.bsds500,
    consensus.seeds,
    consensus.reliability,
    consensus.dropping,
)
EXPERIMENTS: dict[str, Callable[[Study], Iterable[Row]]] = {
    **{f"paper_{name}": experiment for name, experiment in paper.EXPERIMENTS.items()},
    **{f"consensus_{each.__name__}": each for each in (*CONSENSUS, ablation.ablation)},
    "consensus_superpixels": fields_regions.superpixels,
    "fields_regions": fields_regions.regions,
    "fields_artefacts": fields_artefacts.artefacts,
    **fields_classes.EXPERIMENTS,
}


def write(path: Path, rows: list[Row]) -> None:
    columns = list(dict.fromkeys(key for row in rows for key in row))
    with atomic_path(path) as temporary, temporary.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, columns, lineterminator="\n")
        writer.writeheader()
        for row in rows:
            writer.writerow({k: f"{v:.6g}" if isinstance(v, float) else v for k, v in row.items()})


def with_current_tables(page: str) -> str:
    def table(found: re.Match[str]) -> str:
        text = read_table(RESULTS / found[2], **json.loads(found[3]))
        return f"{found[1]}\n\n{text}\n\n<!-- end -->"

    return re.sub(r"(<!-- table (\S+) (.*?) -->).*?<!-- end -->", table, page, flags=re.DOTALL)


def refresh_pages() -> None:
    for path in (ROOT / "docs").glob("*.md"):
        page = with_current_tables(path.read_text(encoding="utf-8"))
        with atomic_path(path) as temporary:
            temporary.write_text(page, encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "--only",
        nargs="*",
        default=[""],
        metavar="NAME",
        help=f"names, or their beginnings, among {', '.join(EXPERIMENTS)}; none: only the pages",
    )
    parser.add_argument("--dataset", type=Path, help="BSDS500; by default from the settings")
    parser.add_argument("--settings", type=Path, default=ROOT / "settings.ini")
    parser.add_argument("-o", "--output", type=Path, help="by default docs/results")
    parser.add_argument("--cache", type=Path, default=ROOT / "runs" / "reproduce")
    parser.add_argument("--limit", type=int, help="only the first images of each split; needs -o")
    parser.add_argument("--n-jobs", type=int, default=-1)
    given = parser.parse_args()
    if given.limit is not None and (given.limit < 1 or given.output is None):
        parser.error("--limit must be positive, and needs -o so that the full tables are kept")
    for start in given.only:
        if not any(name.startswith(start) for name in EXPERIMENTS):
            parser.error(f"no experiment is named {start}")
    try:
        study = Study.read(given.settings)
        running = {"cache": given.cache, "n_jobs": given.n_jobs}
        dataset = given.dataset or study.dataset
        study = replace(study, dataset=dataset, limit=given.limit, running=running)
        for name, experiment in EXPERIMENTS.items():
            if name.startswith(tuple(given.only)):
                path = (given.output or RESULTS) / f"{name}.csv"
                write(path, list(experiment(study)))
                print(f"wrote {path}")
        if given.output is None:
            refresh_pages()
    except (OSError, ValueError) as error:
        sys.exit(f"reproduce: {error}")


if __name__ == "__main__":
    main()
