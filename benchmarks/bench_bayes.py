"""The likelihood kernel against NumPy, and Gaussian EM against scikit-learn."""

import functools
import math

import numpy as np
from harness import Row, paired, photographs
from scipy.special import gammaln
from sklearn.mixture import GaussianMixture

from superseg_nb.bayes.density import BLOCK, aligned, log_constant, log_density
from superseg_nb.bayes.inference import fit_mixture
from superseg_nb.core.image import as_image
from superseg_nb.pipeline.scene import paper_table, prepare

GRID = (2, 3, 4, 5, 6, 8, 10, 13, 16, 20)
# Far below any variance in the tables, so that a bound and an added term give the same model.
FLOOR = 1e-6


def likelihood(X: np.ndarray) -> Row:
    _, mean, axes, eigenvalues, dof = fit_mixture(X, 1).mode.take(0)
    columns = np.ascontiguousarray(X.T)
    points = aligned(X.shape[1], BLOCK * math.ceil(len(X) / BLOCK))
    along, out = aligned(len(X)), aligned(len(X))
    points[:, : len(X)] = columns

    def ours() -> np.ndarray:
        log_density(
            points, mean, axes, eigenvalues, dof, log_constant(eigenvalues, dof), along, out
        )
        return out

    def theirs() -> np.ndarray:
        constant = gammaln((dof + 1) / 2) - gammaln(dof / 2) - np.log(np.pi * dof * eigenvalues) / 2
        y = (axes / np.sqrt(dof * eigenvalues)).T @ (columns - mean[:, None])
        return constant.sum() - (dof + 1) / 2 @ np.log1p(y * y)

    assert np.abs(ours() - theirs()).max() < 1e-3
    repeated = (lambda n, side=side: [side()[0] for _ in range(n)] for side in (ours, theirs))
    first, second = paired(*repeated, [1000])
    return Row("One component's likelihood", "vectorised NumPy", first / 1000, second / 1000, 5)


def gaussian_em(tables: list[np.ndarray]) -> Row:
    """Our tolerance is half the peer's, to reach its likelihood; the row gives the difference."""
    scores: dict[tuple[str, int], float] = {}
    fit = functools.partial(fit_mixture, family="gaussian", variance_floor=FLOOR, tol=5e-4)

    def ours(i: int) -> None:
        scores["ours", i] = sum(fit(tables[i], k).log_likelihood for k in GRID) / len(tables[i])

    def theirs(i: int) -> None:
        fits = (GaussianMixture(k, reg_covar=FLOOR, random_state=0).fit(tables[i]) for k in GRID)
        scores["theirs", i] = sum(mixture.lower_bound_ for mixture in fits)

    times = paired(ours, theirs, range(len(tables)), repeats=2)
    gaps = [(scores["ours", i] - scores["theirs", i]) / len(GRID) for i in range(len(tables))]
    work = f"Gaussian EM, ten K (log-likelihood per row {np.mean(gaps):+.3f})"
    return Row(work, "scikit-learn GaussianMixture", *times, 10, 20)


def rows() -> list[Row]:
    tables = [paper_table(prepare(as_image(photo))) for photo in photographs(5)]
    return [likelihood(tables[0]), gaussian_em(tables)]
