"""Write docs/results/classes.csv: the classes method, with its defaults, on generated phantoms."""

import sys
from pathlib import Path

import pandas as pd

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))  # for the experiments

import superseg_nb as ss
from experiments.phantoms import PHANTOMS, judge, phantom

SEEDS = range(2000, 2020)  # the method's constants were chosen on other seeds

if __name__ == "__main__":
    rows = []
    for kind, options in PHANTOMS.items():
        for seed in SEEDS:
            picture, truth = phantom(2 + seed % 5, seed=seed, **options)
            rows.append({"phantom": kind} | judge(ss.segment(picture, method="classes"), truth))
    table = pd.DataFrame(rows).groupby("phantom", sort=False).mean()
    table.loc["all"] = table.mean()
    table["width"] = (100 * table.width).map("{:.1f}".format)
    for column, digits in {"right_count": 0, "accuracy": 1, "coverage": 0}.items():
        table[column] = table[column].map(f"{{:.{digits}%}}".format)
    table.to_csv(Path(__file__).parents[1] / "docs/results/classes.csv")
    print(table)
