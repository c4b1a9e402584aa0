"""Effective draws of the means per CPU second on one core, against NUTS and pymcmcstat.

Usage: python benchmarks/posterior/speed.py

Five bundled photographs, six components. Our figures are medians over five seeds; the peers, being
slow, get one. Writes docs/results/sampler_speed.csv.
"""

import itertools
import sys

import numpy as np
import pandas as pd
from peers import HERE, Problem, run_peer

sys.path.append(str(HERE.parent))
from harness import SAMPLES, cores, photographs  # noqa: E402

from superseg_nb.bayes.convergence import mixing  # noqa: E402
from superseg_nb.core.image import as_image  # noqa: E402
from superseg_nb.pipeline.scene import paper_table, prepare  # noqa: E402


def main() -> None:
    tables = [paper_table(prepare(as_image(photo), compact=True)) for photo in photographs(5)]
    problems = [Problem(table, 6, n_warmup=250, n_draws=750) for table in tables]
    with cores(1):
        ours = itertools.product(("informed", "dram"), range(5))
        runs = [(name, [p.ours(name, seed) for p in problems]) for name, seed in ours]
        runs += [(peer, run_peer(peer, problems)) for peer in ("nuts", "pymcmcstat")]
    rows = []
    for sampler, answers in runs:
        for photo, (draws, seconds) in zip(SAMPLES, answers, strict=False):
            rates = mixing(draws.means.reshape(1, len(draws.means), -1))[1] / seconds
            rows.append((sampler, photo, seconds, np.median(rates), rates.min()))
    columns = ["sampler", "photograph", "cpu_seconds", "median_ess_per_s", "worst_ess_per_s"]
    table = pd.DataFrame(rows, columns=columns).groupby(columns[:2], sort=False).median()
    table.round(2).to_csv(HERE.parents[1] / "docs" / "results" / "sampler_speed.csv")
    print(table.round(2).to_string())
    for peer in ("nuts", "pymcmcstat"):
        ratios = (table.loc["informed"] / table.loc[peer])[columns[3:]]
        print(f"\ninformed / {peer}, over photographs\n{ratios.agg(['median', 'min']).round(1)}")


if __name__ == "__main__":
    main()
