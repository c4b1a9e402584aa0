"""The density and the EM optimum, against SciPy and scikit-learn."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats
from scipy.special import logsumexp, softmax
from sklearn.mixture import GaussianMixture

import superseg_nb as ss
from superseg_nb.bayes.density import mst_sample
from superseg_nb.bayes.inference import fit_mixture
from superseg_nb.bayes.model import Parameters, as_table, predict


def random_mixture(rng, n_components, d, gap=3.0):
    shape = n_components, d
    return Parameters(
        rng.dirichlet(np.full(n_components, 20)),
        rng.normal(0, gap, shape),
        np.linalg.qr(rng.normal(size=(*shape, d)))[0],
        rng.uniform(0.1, 2, shape),
        rng.uniform(2, 30, shape),
    )


def simulate(rng, mixture, n):
    counts = enumerate(rng.multinomial(n, mixture.weights))
    return np.vstack([mst_sample(m, *mixture.take(k)[1:], seed=rng) for k, m in counts])


def scipy_logpdf(X, mean, axes, eigenvalues, dof):
    return stats.t.logpdf((X - mean) @ axes, dof, scale=np.sqrt(eigenvalues)).sum(axis=1)


def scipy_joint(X, mixture):
    parts = [scipy_logpdf(X, *component) for component in zip(*mixture[1:], strict=True)]
    return np.log(mixture.weights) + np.transpose(parts)


@given(st.integers(1, 12), st.floats(-2, 14), st.integers(0, 99))
def test_density_agrees_with_scipy(d, exponent, seed):
    rng = np.random.default_rng(seed)
    component = (*random_mixture(rng, 1, d).take(0)[1:4], 10**exponent * rng.uniform(1, 2, d))
    X = rng.normal(0, 4, (20, d))
    assert np.abs(ss.mst_logpdf(X, *component) - scipy_logpdf(X, *component)).max() < 1e-9


@pytest.mark.parametrize("dof", [1e18, 1e299, 1e308, np.inf])
def test_huge_dof_is_gaussian(dof):
    _, mean, axes, scales, _ = random_mixture(np.random.default_rng(0), 1, 4).take(0)
    X = np.random.default_rng(1).normal(size=(9, 4))
    gaussian = stats.multivariate_normal(mean, axes * scales @ axes.T).logpdf(X)
    assert np.abs(ss.mst_logpdf(X, mean, axes, scales, dof) - gaussian).max() < 1e-9


def test_samples_follow_the_density():
    _, mean, axes, scales, _ = random_mixture(np.random.default_rng(0), 1, 2).take(0)
    y = (mst_sample(5000, mean, axes, scales, [2, np.inf]) - mean) @ axes / np.sqrt(scales)
    assert stats.kstest(y[:, 0], stats.t(2).cdf).pvalue > 0.01
    assert stats.kstest(y[:, 1], stats.norm.cdf).pvalue > 0.01
    assert stats.kstest(y[:, 0], stats.norm.cdf).pvalue < 1e-6


@pytest.mark.parametrize(
    "bad",
    [
        {"X": np.zeros((3, 5))},
        {"mean": [0, np.nan]},
        {"eigenvectors": np.ones((2, 2))},
        {"eigenvalues": [1, 0]},
        {"dof": -1},
        {"dof": [1, 2, 3]},
    ],
)
def test_density_names_a_bad_argument(bad):
    good = dict(X=np.zeros((3, 2)), mean=[0, 0], eigenvectors=np.eye(2), eigenvalues=[1, 1], dof=3)
    with pytest.raises(ValueError, match=f"^{next(iter(bad))} must"):
        ss.mst_logpdf(**good | bad)


@given(st.integers(1, 1200), st.integers(1, 11), st.integers(1, 6), st.sampled_from([0, 1e9]))
def test_single_precision_error_is_bounded(n, d, n_components, offset):
    rng = np.random.default_rng(n)
    mixture = random_mixture(rng, n_components, d, gap=1.0)
    mixture.means[:] += offset
    X, pairs = simulate(rng, mixture, n), rng.integers(0, n, (30, 2))
    found, joint = predict(X, mixture, pairs=pairs), scipy_joint(X, mixture)
    exact = softmax(joint, axis=1)
    assert np.abs(found.log_density - logsumexp(joint, axis=1)).max() < 1e-4
    assert np.abs(found.responsibilities - exact).max() < 1e-4
    assert np.abs(found.apart - (1 - exact[pairs].prod(axis=1).sum(axis=1))).max() < 1e-4


@given(st.integers(1, 500), st.integers(1, 60))
def test_thinning_takes_the_shortest_step_that_fits(n, max_draws):
    draws = Parameters.zeros(n, 1, d=1)
    draws.weights[:, 0] = np.arange(n)
    step = next(step for step in range(1, n + 1) if len(range(0, n, step)) <= max_draws)
    assert draws.thin(max_draws=max_draws).weights.ravel().tolist() == list(range(0, n, step))


@pytest.mark.parametrize(("n", "d"), [(900, 1), (2000, 6), (30_000, 3), (3000, 40)])
def test_gaussian_optimum_is_a_fixed_point_of_scikit_learn(n, d):
    rng = np.random.default_rng(d)
    X = simulate(rng, random_mixture(rng, 3, d), n)
    fit = fit_mixture(X, 3, family="gaussian", variance_floor=1e-6, tol=1e-7, max_iter=2000)
    weights, means, axes, scales, _ = fit.mode
    start = {"weights_init": weights, "means_init": means}
    theirs = GaussianMixture(3, precisions_init=axes / scales[:, None] @ axes.mT, **start).fit(X)
    assert fit.log_likelihood / n == pytest.approx(theirs.score(X), abs=1e-3)
    assert fit.bic == pytest.approx(theirs.bic(X), rel=1e-3)


def test_a_general_optimiser_cannot_improve_the_t_optimum():
    rng = np.random.default_rng(0)
    X = simulate(rng, random_mixture(rng, 2, 2, gap=2), 500)

    def gain_left(mode):
        def loss(v):
            cos, sin = np.cos(v[1:3]), np.sin(v[1:3])
            turns = np.array([[cos, -sin], [sin, cos]]).transpose(2, 0, 1)
            shift, stretch, tails = v[3:].reshape(3, 2, 2)
            dof = 1 + (mode.dof - 1) * np.exp(tails)
            moved = Parameters(
                softmax(np.log(mode.weights) + [v[0], 0]),
                mode.means + shift,
                mode.eigenvectors @ turns,
                mode.eigenvalues * np.exp(stretch),
                dof,
            )
            prior = stats.gamma.logpdf(dof - 1, 2, scale=10).sum()
            return -logsumexp(scipy_joint(X, moved), axis=1).sum() - prior

        return loss(np.zeros(15)) - optimize.minimize(loss, np.zeros(15), tol=1e-2).fun

    assert gain_left(fit_mixture(X, 2, tol=1e-8, max_iter=1000).mode) < 0.05
    assert gain_left(fit_mixture(X, 2, tol=0, max_iter=1).mode) > 1


@pytest.mark.parametrize("family", ["mst", "gaussian"])
def test_more_iterations_fit_better(family):
    X = np.random.default_rng(0).standard_t(3, (800, 5)).cumsum(axis=1)
    fits = [fit_mixture(X, 4, family=family, max_iter=n, tol=0) for n in range(1, 15)]
    assert np.all(np.diff([fit.log_likelihood for fit in fits]) > 0)


def test_a_weight_of_two_is_a_repeated_row():
    X = np.random.default_rng(0).standard_t(4, (300, 3))
    weights = np.arange(300) % 3
    options = {"dof": 5, "tol": 0, "max_iter": 50}
    weighted = fit_mixture(as_table(X, weights), 1, **options)
    repeated = fit_mixture(np.repeat(X, weights, axis=0), 1, **options)
    assert np.allclose(weighted.mode.means, repeated.mode.means, atol=1e-4)
    assert weighted.log_likelihood == pytest.approx(repeated.log_likelihood, abs=0.01)
    assert np.all(weighted.mode.dof == 5)


@pytest.mark.parametrize("inference", ["em", "dram"])
@pytest.mark.parametrize("family", ["mst", "gaussian"])
@pytest.mark.parametrize(
    ("X", "n_components"),
    [
        (np.ones((50, 3)), 4),
        (np.zeros((1, 1)), 1),
        (np.eye(5), 5),
        (np.arange(100)[:, None] * [1, 2, 0], 3),
        (np.vstack([np.random.default_rng(0).normal(size=(99, 2)), [1e10, -1e10]]), 2),
    ],
)
def test_degenerate_tables_respect_the_floor(X, n_components, family, inference):
    fit = fit_mixture(X, n_components, family=family, inference=inference)
    assert np.allclose(fit.responsibilities.sum(axis=1), 1, atol=1e-5)
    assert np.isfinite(fit.bic) and np.isfinite(fit.parameters.means).all()
    assert fit.parameters.eigenvalues.min() >= 0.02
    assert fit.verdict is None


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"X": [[0, 1], [np.nan, 2]]}, "NaN"),
        ({"X": [[0, 1], [np.inf, 2]]}, "infinity"),
        ({"X": [[0, 1], [1e30, 2]]}, "centre"),
        ({"X": np.zeros(4)}, "table"),
        ({"n_components": 9}, "n_components"),
        ({"family": "t"}, "family"),
        ({"inference": "nuts"}, "inference"),
        ({"variance_floor": 0}, "variance_floor"),
        ({"dof": 3, "family": "gaussian"}, "dof"),
        ({"n_steps": 100}, "n_steps"),
        ({"sampler": "dram"}, "^sampler .*inference='converged'"),
        ({"sampler": "dram", "inference": "dram"}, "^sampler .*inference='converged'"),
        ({"sampler": "nuts", "inference": "converged"}, "^sampler must be one of"),
        ({"pairs": [[0, 4]]}, "pairs"),
        ({"X": np.eye(40), "inference": "dram"}, "at most 32 columns"),
        ({"X": as_table(np.eye(2), [1, 2]), "inference": "dram"}, "weighted"),
    ],
)
def test_bad_requests_name_their_cause(bad, message):
    with pytest.raises(ValueError, match=message):
        fit_mixture(**{"X": np.eye(4), "n_components": 2} | bad)
