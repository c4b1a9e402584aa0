"""The paper's method, with a chain for every K, against the baseline."""

from functools import partial

from harness import Row, paired, photographs

import superseg_nb as ss
from superseg_nb.evaluation.baselines import baseline


def rows() -> list[Row]:
    photos, paper = photographs(4), partial(ss.segment, method="paper")
    sampled = paired(paper, baseline, photos, repeats=2)
    modes = paired(partial(paper, inference="em"), baseline, photos, repeats=2)
    return [
        Row('`method="paper"`, K from 2 to 30, DRAM', "the baseline", *sampled, floor=0.5, goal=1),
        Row('`method="paper"`, `inference="em"`', "the baseline", *modes),
    ]
