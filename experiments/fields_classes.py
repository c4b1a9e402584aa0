import numpy as np
from scipy import ndimage
from scipy.optimize import linear_sum_assignment

from superseg_nb.core.image import Image
from superseg_nb.superpixels.colour import fill_masked

RIVAL_BLUR, RIVAL_COMPONENTS = 1, 5


def match(labels: np.ndarray, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each true class: the label matched to it (0 if none), their IoU, and its true fraction.

    Only pixels whose true class is not 0 count. The matching is one to one, for the largest sum.
    """
    scored = classes > 0
    _, truth = np.unique(classes[scored], return_inverse=True)
    shape = truth.max() + 1, labels.max() + 1
    shared = np.bincount(truth * shape[1] + labels[scored], minlength=np.prod(shape)).reshape(shape)
    iou = (shared / (shared.sum(axis=0) + shared.sum(axis=1, keepdims=True) - shared))[:, 1:]
    rows, columns = linear_sum_assignment(iou, maximize=True)
    matched, overlap = np.zeros(shape[0], int), np.zeros(shape[0])
    matched[rows], overlap[rows] = columns + 1, iou[rows, columns]
    return matched, overlap, shared.sum(axis=1) / scored.sum()


def cluster_pixels(image: Image, n_classes: int, rival: str) -> np.ndarray:
    """Labels from 1 by scikit-learn's "KMeans" or "GaussianMixture", fitted to all the pixels."""
    from sklearn.cluster import KMeans
    from sklearn.decomposition import PCA
    from sklearn.mixture import GaussianMixture

    bands = fill_masked(np.moveaxis(image.pixels, 2, 0).astype(float), image.valid)
    rows = ndimage.gaussian_filter(bands, (0, RIVAL_BLUR, RIVAL_BLUR))[:, image.valid].T
    if rows.shape[1] > RIVAL_COMPONENTS:
        rows = PCA(RIVAL_COMPONENTS, random_state=0).fit_transform(rows)
    estimator = {"KMeans": KMeans, "GaussianMixture": GaussianMixture}[rival]
    labels = np.zeros(image.valid.shape, np.int32)
    labels[image.valid] = estimator(n_classes, random_state=0).fit_predict(rows) + 1
    return labels
