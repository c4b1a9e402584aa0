"""DRAM on targets with known answers."""

import numpy as np
import pytest
from scipy import stats

import superseg_nb as ss
from superseg_nb.bayes import dram as module
from superseg_nb.bayes.convergence import mixing


def errors(values, expected):
    """How many Monte Carlo standard errors each column's mean is from `expected`."""
    return (values.mean(axis=0) - expected) / values.std(axis=0) * mixing(values[None])[1] ** 0.5


def moment_errors(normals):
    return np.abs([errors(normals, 0), errors(normals**2, 1)])


@pytest.mark.parametrize("scales", [(1, 1, 1), (1e-4, 1, 1e3), (1e-6, 1e-6, 1e-6)])
def test_correlated_gaussian(scales):
    factor = np.diag(scales) @ np.linalg.cholesky(0.05 * np.eye(3) + 0.95)
    whiten = np.linalg.inv(factor)
    chain = ss.dram(lambda x: -np.sum((whiten @ x) ** 2) / 2, np.zeros(3), n_steps=15_000)
    normals = chain.draws[5000:] @ whiten.T
    assert chain.draws.shape == (15_000, 3)
    assert moment_errors(normals).max() < 4
    assert mixing(normals[None])[1].min() > 500


def test_banana():
    def straighten(x):
        return np.array([x[0], x[1] - x[0] ** 2])

    chain = ss.dram(lambda x: -np.sum(straighten(x) ** 2) / 2, [3, -3], n_steps=30_000)
    assert moment_errors(straighten(chain.draws[2000:].T).T).max() < 4


def test_a_wrong_second_stage_fails(monkeypatch):
    def worst():
        options = {"n_steps": 150_000, "adapt_until": 0, "covariance": 8.0}
        return moment_errors(ss.dram(lambda x: -(x[0] ** 2) / 2, [0], **options).draws).max()

    assert worst() < 3
    monkeypatch.setattr(module, "second_stage", lambda current, first, second, _: second - current)
    assert worst() > 5


def test_the_proposal_ratio_is_that_of_the_first_stage_density():
    factor = np.array([[2.0, 0], [1, 0.5]])
    jumps, log_ratio, _ = module.propose(np.random.default_rng(0), factor, 5000)
    first, second = jumps.swapaxes(0, 1)
    density = stats.multivariate_normal(cov=factor @ factor.T).logpdf
    assert np.allclose(log_ratio, density(first - second) - density(first), atol=1e-5)
    normals = np.linalg.solve(factor, np.vstack([first, 5 * second]).T)
    assert stats.kstest(normals.ravel(), stats.norm.cdf).pvalue > 0.01


@pytest.mark.parametrize("outside", [-np.inf, np.inf, np.nan])
def test_values_that_are_not_finite_are_rejected(outside):
    draws = ss.dram(lambda x: -x[0] if x[0] > 0 else outside, [1.0], n_steps=10_000).draws
    assert draws.min() > 0
    assert abs(errors(draws, 1)) < 4


def test_the_seed_decides_and_the_target_cannot_alter_the_chain():
    def careless(x):
        x *= x
        return -x.sum() / 2

    one, same, other = (ss.dram(careless, [1, 2], n_steps=250, seed=s).draws for s in (0, 0, 1))
    assert np.array_equal(one, same) and not np.array_equal(one, other)
    assert one.min() < 0


@pytest.mark.parametrize(
    "bad",
    [
        {"x0": [np.nan]},
        {"x0": [[1.0]]},
        {"n_steps": 0},
        {"covariance": -1},
        {"log_density": lambda x: -np.inf},
    ],
)
def test_bad_arguments_are_named(bad):
    with pytest.raises(ValueError, match=f"^{next(iter(bad))} must"):
        ss.dram(**{"log_density": lambda x: 0.0, "x0": [0.0]} | bad)
