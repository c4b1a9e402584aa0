"""Write docs/results/superpixels.csv from the test split of the BSDS500 folder given."""

import sys
from pathlib import Path

import pandas as pd
from skimage.segmentation import slic

import superseg_nb as ss
from superseg_nb.evaluation.adherence import adherence
from superseg_nb.evaluation.datasets import load_dataset
from superseg_nb.pipeline.scene import prepare

if __name__ == "__main__":
    rows = []
    for sample in load_dataset(sys.argv[1], split="test"):
        image, truths = ss.read_image(sample.image), sample.truths()
        found = {
            "scikit-image SLICO": slic(image.pixels, n_segments=1500, slic_zero=True),
            "slico": ss.slico(image, 1500),
            "less compact": prepare(image).superpixels,
        }
        rows += [{"method": name} | adherence(labels, truths) for name, labels in found.items()]
    table = pd.DataFrame(rows).groupby("method", sort=False).mean().round(4)
    table.to_csv(Path(__file__).parents[1] / "docs/results/superpixels.csv")
    print(table)
