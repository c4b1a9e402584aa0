"""The mixture's samplers and estimator. The calibration notebook holds the quick rank test."""

import subprocess
import sys

import numpy as np
import pytest
import xarray
from sklearn.datasets import make_blobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import parametrize_with_checks

import superseg_nb as ss
from superseg_nb.bayes import sampler as sampler_module
from superseg_nb.bayes.calibration import recover_prior, small_prior
from superseg_nb.bayes.convergence import Posterior, arviz, converge, judge
from superseg_nb.bayes.diagnostics import plot_diagnostics, summary_table
from superseg_nb.bayes.hamiltonian import GRADIENT, Metric, Rosters, leapfrog
from superseg_nb.bayes.inference import fit_mixture
from superseg_nb.bayes.model import Parameters, as_table, predict
from superseg_nb.bayes.posterior import Prior
from superseg_nb.bayes.sampler import MixtureChain, Statistics

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
BRIEF = {"n_warmup": 20, "max_draws": 20, "n_chains": 2, "n_init": 2, "random_state": 0}
X, LABELS = make_blobs(240, 3, centers=[[-6, -3, 0], [0, 6, -3], [5, -2, 6]], random_state=1)


@pytest.fixture(scope="module")
def fitted():
    return ss.MSTMixture(3, random_state=0).fit(X)


@parametrize_with_checks(
    [ss.MSTMixture(2, **BRIEF), ss.MSTMixture(family="gaussian", inference="em")]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_the_informed_sampler_returns_the_prior():
    prior = small_prior(3)
    assert min(recover_prior(prior, prior, sampler="informed", n=300).values()) > 0.001
    assert (
        recover_prior(prior, prior._replace(dof_shape=1.0), sampler="informed", n=100)["dof"] < 1e-4
    )


@pytest.mark.parametrize("sampler", ["informed", "dram"])
def test_one_gaussian_has_the_textbook_posterior(sampler):
    x = np.random.default_rng(0).normal(5, 2, (40, 1))
    draws = ss.MSTMixture(family="gaussian", sampler=sampler, random_state=0).fit(x).posterior_
    squares = np.sum((x - x.mean()) ** 2)
    assert float(draws["eigenvalues"].mean()) == pytest.approx(squares / 37, rel=0.02)
    assert float(draws["means"].std()) == pytest.approx(np.sqrt(squares / 37 / 40), rel=0.06)


def chain_on(rows, n_components, family, **options):
    table, mode = as_table(rows), fit_mixture(rows, n_components, family=family).mode
    prior = Prior.default(table, 0.02, np.inf if family == "gaussian" else None)
    return MixtureChain(table, mode, prior, np.random.default_rng(0), **options)


@pytest.mark.parametrize("family", ["mst", "gaussian"])
def test_the_force_on_the_means_is_near_the_float64_gradient(family):
    rows = make_blobs(1800, centers=5 * np.eye(3), random_state=0)[0]
    chain = chain_on(rows, 3, family)
    chain.run(60, adapt=True)
    (table, prior, frames, mixture, responsibilities), move = chain.context, chain.informed

    def height(means):
        parts = zip(means + table.centre, *mixture[2:], strict=True)
        densities = np.exp([ss.mst_logpdf(rows, *part) for part in parts])
        log_prior = prior.log_density(mixture._replace(means=means))
        return np.log(mixture.weights @ densities).sum() + log_prior

    nudges = 1e-5 * np.eye(9).reshape(9, 3, 3)
    rises = [height(mixture.means + nudge) - height(mixture.means - nudge) for nudge in nudges]
    exact = np.einsum("kij,ki->kj", frames, np.reshape(rises, (3, 3)) / 2e-5)

    def error(rosters):
        size = len(move.tuning.curvature)
        still, trail = (
            Metric(np.zeros(size), np.zeros((0, size)), np.zeros(0)),
            np.zeros((2, 2, size)),
        )
        leapfrog(*chain.context, rosters, still, np.zeros(size), np.zeros((3, size // 3)), trail)
        return np.abs(trail[0, GRADIENT].reshape(3, -1)[:, :3] - exact).max() / exact.std()

    assert (
        error(Rosters.choose(table, np.ones_like(responsibilities.of), responsibilities.scores))
        < 1e-3
    )
    assert move.rosters.sizes.sum() < 2.5 * len(rows) and error(move.rosters) < 0.03
    assert error(Rosters.choose(table, move.peaks[:, ::-1], responsibilities.scores)) > 1


def test_a_wrong_roster_leaves_the_posterior_alone():
    x = np.random.default_rng(0).normal(size=(320, 1))
    chain = chain_on(x, 1, "gaussian")
    chain.run(100, adapt=True)
    listed = np.arange(320) % 5 > 0
    move, scores = chain.informed, chain.context.responsibilities.scores
    peaks = listed.reshape(move.peaks.shape).astype(float)
    move.rosters, chain.dram_steps = Rosters.choose(chain.table, peaks, scores), 0
    spread = chain.run(4000).draws.means.std()
    assert move.rosters.sizes == listed.sum()
    assert spread == pytest.approx(x.std() / np.sqrt(320), rel=0.05)
    assert spread != pytest.approx(x[listed].std() / np.sqrt(listed.sum()), rel=0.05)


def test_converged_means_what_arviz_says(fitted):
    draws = fitted.posterior_[["weights", "means"]]
    assert fitted.converged_
    assert max(float(r.max()) for r in arviz().rhat(draws).data_vars.values()) <= 1.01
    assert min(float(e.min()) for e in arviz().ess(draws).data_vars.values()) >= 400
    assert set(fitted.posterior_) == {"weights", "means", "eigenvalues", "eigenvectors", "dof"}
    assert all(a.dims[:2] == ("chain", "draw") for a in fitted.posterior_.values())
    assert 0 < fitted.sample_stats_["accept_second"].mean() < 1


def test_attributes_and_draws_are_in_the_units_of_the_data(fitted):
    def log_density(weights, *components):
        parts = [ss.mst_logpdf(X, *part) for part in zip(*components, strict=True)]
        return np.log(weights @ np.exp(parts))

    names = ["weights", "means", "eigenvectors", "eigenvalues", "dof"]
    estimate = log_density(*(getattr(fitted, f"{name}_") for name in names))
    assert estimate.mean() == pytest.approx(fitted.score(X), abs=0.05)
    draw = log_density(*(fitted.posterior_[name].values[2, 7] for name in names))
    assert np.allclose(fitted.log_likelihood(X)["X"][2, 7], draw, atol=1e-4)
    assert np.isclose(fitted.sample_stats_["data_log_likelihood"][2, 7], draw.sum(), atol=0.01)
    rows, components = fitted.sample(500)
    assert np.mean(fitted.predict(rows) == components) > 0.97


def test_leave_one_out_is_a_little_below_the_fit(fitted):
    groups = {"posterior": fitted.posterior_, "log_likelihood": fitted.log_likelihood(X)}
    elpd = arviz().loo(xarray.DataTree.from_dict(groups)).elpd
    assert 0 < fitted.score(X) * len(X) - elpd < fitted.n_parameters_


def test_two_modes_are_reported_and_never_averaged():
    corners = np.repeat([[-3, -3], [-3, 3], [3, -3], [3, 3]], 60, axis=0)
    square = corners + np.random.default_rng(0).normal(0, 0.5, corners.shape)
    with pytest.warns(ConvergenceWarning, match="Different modes"):
        mixture = ss.MSTMixture(2, random_state=0).fit(square)
    assert not mixture.converged_ and mixture.verdict_.modes[0].r_hat < 1.05
    assert np.allclose(np.sort(np.abs(mixture.means_)), [0, 3], atol=0.4)
    assert mixture.predict_proba(square).max(axis=1).min() > 0.99


@pytest.mark.parametrize(("jump", "status"), [(100, "different modes"), (380, "too short")])
def test_a_chain_that_changes_mode_is_not_averaged_with_the_rest(jump, status):
    draws, statistics = Parameters.zeros(4, 500, 1, d=1), Statistics(*np.zeros((5, 4, 500)))
    draws.means[:] = np.random.default_rng(0).normal(size=draws.means.shape)
    draws.means[0, jump:] += 50
    statistics.lp[0, jump:] = -5
    posterior = Posterior(draws, statistics, judge(draws, statistics.lp), "informed")
    assert posterior.verdict.status == status
    assert abs(posterior.best().means.mean()) < 0.3


@pytest.mark.parametrize("sampler", ["informed", "dram"])
def test_short_chains_are_too_short(sampler):
    mixture = ss.MSTMixture(3, sampler=sampler, max_draws=40, random_state=0).fit(X)
    assert mixture.verdict_.status == "too short" and not mixture.converged_


def test_draws_depend_on_the_seed_and_the_adaptation_but_not_on_threads():
    changes = [{"n_jobs": 1}, {"n_jobs": 2}, {"random_state": 1}, {"keep_adapting": True}]
    one, two, *others = (ss.MSTMixture(3, **BRIEF | c).fit(X).posterior_ for c in changes)
    assert one.equals(two) and not any(one.equals(other) for other in others)
    assert not np.array_equal(one["means"][0], one["means"][1])


@pytest.mark.parametrize(
    "awkward",
    [
        np.column_stack([X, np.full(len(X), 7.0)]),
        np.column_stack([X, X @ [1, 2, 0]]),
        np.column_stack([X, np.random.default_rng(0).normal(0, 1e9, len(X))]),
        np.vstack([X[:-1], [1e4, 0, 0]]),
        X * [1e-9, 1, 1e9],
        X * 1e-30,
        X + 1e10,
        np.hstack([X, np.random.default_rng(0).normal(size=(len(X), 15))]),
    ],
    ids=["constant", "collinear", "wide noise", "outlier", "units", "tiny", "offset", "18 columns"],
)
def test_awkward_columns_give_the_right_clusters(awkward):
    mixture = ss.MSTMixture(3, **BRIEF).fit(awkward)
    assert adjusted_rand_score(LABELS, mixture.predict(awkward)) > 0.95
    assert all(np.isfinite(array).all() for array in mixture.posterior_.values())


@pytest.mark.parametrize(
    ("options", "rows", "message"),
    [
        ({"n_components": 5}, X[:3], "n_components"),
        ({}, X * np.nan, "NaN"),
        ({}, X + [0, 0, np.inf], "infinity"),
        ({"sampler": "nuts"}, X, "sampler"),
        ({"n_chains": 0}, X, "n_chains"),
        ({}, np.eye(70), "at most 64 columns"),
    ],
)
def test_bad_input_is_named(options, rows, message):
    with pytest.raises(ValueError, match=message):
        ss.MSTMixture(**options).fit(rows)


def test_refitting_by_em_forgets_the_posterior():
    mixture = ss.MSTMixture(3, **BRIEF).fit(X).set_params(inference="em").fit(X)
    assert not hasattr(mixture, "posterior_") and mixture.verdict_ is None


@pytest.mark.parametrize("inference", ["dram", "converged"])
def test_sampled_fits_keep_the_numbering_of_their_mode(inference):
    pairs = np.arange(100).reshape(50, 2)
    fit = fit_mixture(X, 3, inference=inference, pairs=pairs)
    assert np.abs(fit.draws.means.mean(axis=0) - fit.mode.means).max() < 0.3
    assert np.allclose(predict(X, fit.parameters).responsibilities, fit.responsibilities, atol=1e-4)
    assert np.allclose(fit.apart, np.ptp(LABELS[pairs], axis=1) > 0, atol=0.1)


@pytest.mark.parametrize(
    ("asked", "ran"), [(None, "informed"), ("informed", "informed"), ("dram", "dram")]
)
def test_only_the_informed_sampler_makes_hamiltonian_moves(asked, ran, monkeypatch):
    paths = []

    def counted(*arguments):
        paths.append(None)
        return leapfrog(*arguments)

    monkeypatch.setattr(sampler_module, "leapfrog", counted)
    posterior = fit_mixture(X, 3, inference="converged", sampler=asked, max_draws=20).posterior
    statistics = posterior.sample_stats()
    assert posterior.sampler == ran
    assert bool(paths) == ("accept_informed" in statistics) == (ran == "informed")
    assert statistics["accept_first"].mean() > 0


def test_a_posterior_is_of_one_sampler():
    chains = [chain_on(X, 3, "mst", sampler=name) for name in ("informed", "dram")]
    with pytest.raises(ValueError, match="one sampler"):
        converge(chains)


@pytest.mark.parametrize("options", [{"n_components": 3}, {"family": "gaussian", "n_chains": 1}])
def test_diagnostics_cover_what_varies(options):
    posterior = ss.MSTMixture(**BRIEF | options).fit(-np.abs(X)).posterior_
    assert len(summary_table(posterior)) == (30 if "n_components" in options else 6)
    assert all(figure.axes[0].lines for figure in plot_diagnostics(posterior).values())


def test_em_and_dram_import_no_heavy_library():
    code = """
import sys, numpy
from superseg_nb.bayes.inference import fit_mixture
fit_mixture(numpy.eye(4), 1, inference="dram", n_steps=80)
print({"sklearn", "xarray", "arviz", "pandas", "matplotlib", "scipy.stats"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


TIES = {
    "copied": lambda rows: np.where((np.arange(450) % 3 == 1)[:, None] & FIRST, rows[1], rows),
    "rounded": lambda rows: (rows / 2).round(),
    "censored": lambda rows: rows.clip(0, None),
    "with a flag": lambda rows: np.c_[rows, np.arange(450) % 2],
}
FIRST = (np.arange(450) < 300)[:, None]


def tied_score(kind, seed, **options):
    truth = np.arange(450) % 3
    rows = np.array([[0, 0, 0], [8, 0, 4], [0, 8, 8]])[truth]
    rows = TIES[kind](rows + np.random.default_rng(seed).normal(size=rows.shape))
    mixture = ss.MSTMixture(3, **(BRIEF | {"random_state": seed} | options))
    return adjusted_rand_score(truth, mixture.fit_predict(rows))


@pytest.mark.parametrize("kind", TIES)
def test_ties_do_not_hide_plain_clusters(kind, monkeypatch):
    by_em = {"inference": "em", "n_init": 4}
    assert min(tied_score(kind, seed, **by_em) for seed in range(5)) > 0.98
    assert tied_score(kind, 0) > 0.98
    monkeypatch.setattr("superseg_nb.bayes.mixture._dequantise", lambda rows: rows)
    assert min(tied_score(kind, seed, **by_em) for seed in range(5)) < 0.9


def test_the_reported_tied_rows(cases):
    rows = np.loadtxt(cases / "tied_rows.csv", delimiter=",")
    mixture = ss.MSTMixture(3, random_state=0).fit(rows)
    assert adjusted_rand_score(np.arange(len(rows)) % 3, mixture.predict(rows)) == 1
    assert mixture.converged_ and mixture.eigenvalues_.min() > 1000 * mixture.variance_floor
