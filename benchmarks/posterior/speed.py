"""Effective draws of the means per CPU second on one core, against NUTS and pymcmcstat.

Usage: python benchmarks/posterior/speed.py [--reuse]

Five bundled photographs, six components. Our figures are medians over five seeds; the peers, being
slow, get one. Writes docs/results/sampler_speed.csv.
"""

import argparse
import itertools
import sys

import numpy as np
import pandas as pd
from peers import HERE, Problem, run_peer, save

sys.path.append(str(HERE.parent))
from harness import SAMPLES, cores, photographs  # noqa: E402

from superseg_nb.bayes.convergence import mixing  # noqa: E402
from superseg_nb.core.image import as_image  # noqa: E402
from superseg_nb.pipeline.scene import paper_table, prepare  # noqa: E402

PEERS = ("nuts", "pymcmcstat")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reuse", action="store_true", help="keep the peers' earlier runs")
    reuse = parser.parse_args().reuse
    tables = [paper_table(prepare(as_image(photo), compact=True)) for photo in photographs(5)]
    problems = [Problem(table, 6, n_warmup=250, n_draws=750) for table in tables]
    with cores(1):
        ours = itertools.product(("informed", "dram"), range(5))
        runs = [(name, [p.ours(name, seed) for p in problems]) for name, seed in ours]
        runs += [(peer, run_peer(peer, problems, reuse=reuse)) for peer in PEERS]
    rows = []
    for sampler, answers in runs:
        for photo, (draws, seconds) in zip(SAMPLES, answers, strict=False):
            rates = mixing(draws.means.reshape(1, len(draws.means), -1))[1] / seconds
            rows.append((sampler, photo, seconds, np.median(rates), rates.min()))
    columns = ["sampler", "photograph", "cpu_seconds", "median_ess_per_s", "worst_ess_per_s"]
    table = pd.DataFrame(rows, columns=columns).groupby(columns[:2], sort=False).median()
    for peer, rate in itertools.product(PEERS, ("median", "worst")):
        column = table[f"{rate}_ess_per_s"]
        table[f"{rate}_over_{peer}"] = column.div(column[peer], level="photograph").round(1)
    save("sampler_speed", table.round(2).reset_index())
    print(table.round(2).to_string())


if __name__ == "__main__":
    main()
