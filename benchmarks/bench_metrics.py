"""PRI, VoI and covering against scikit-learn's Rand index plus scikit-image's VoI."""

import numpy as np
from harness import Row, paired, photographs
from skimage.metrics import variation_of_information
from sklearn.metrics import rand_score

import superseg_nb as ss
from superseg_nb.evaluation.baselines import felzenszwalb


def glued(maps: list[np.ndarray]) -> object:
    labels, *truths = maps
    return [
        (rand_score(truth.ravel(), labels.ravel()), variation_of_information(truth, labels).sum())
        for truth in truths
    ]


def rows() -> list[Row]:
    scales = (100, 200, 300, 450, 600, 900)
    inputs = [[felzenszwalb(photo, scale=scale) for scale in scales] for photo in photographs(3)]
    times = paired(lambda maps: ss.scores(maps[0], maps[1:]), glued, inputs)
    peer = "`rand_score` and `variation_of_information`"
    return [Row("`scores`, 481×321, five truths", peer, *times, floor=5)]
