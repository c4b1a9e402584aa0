"""The classes method against scikit-learn's GaussianMixture, fitted to all the pixels."""

import numpy as np
from harness import Row, paired, photographs
from skimage import data
from sklearn.mixture import GaussianMixture

import superseg_nb as ss


def compare(work: str, pictures: list[np.ndarray], count: int) -> Row:
    def ours(picture: np.ndarray) -> np.ndarray:
        return ss.segment(picture, method="classes", n_components=count).labels

    def theirs(picture: np.ndarray) -> np.ndarray:
        rows = np.atleast_3d(picture).reshape(picture.shape[0] * picture.shape[1], -1)
        return GaussianMixture(count, random_state=0).fit_predict(rows.astype(float))

    times = paired(ours, theirs, pictures, repeats=2)
    return Row(f'`method="classes"`, {work}, K = {count}', "`GaussianMixture`", *times, floor=5)


def rows() -> list[Row]:
    return [
        compare("a 512² stained section", [data.immunohistochemistry()], 3),
        compare("512² grey textures", [data.gravel(), data.brick()], 3),
        compare("1200×800 photographs", photographs(2, (1200, 800)), 5),
    ]
