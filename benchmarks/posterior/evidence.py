"""Evidence that the posterior is right, written to docs/results/posterior_*.csv.

Usage: python benchmarks/posterior/evidence.py PART... [--bsds500 FOLDER]
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
import xarray
from peers import Problem, run_peer, save

from superseg_nb.bayes.calibration import calibration_ranks, recover_prior, small_prior, uniformity
from superseg_nb.bayes.convergence import arviz
from superseg_nb.bayes.density import mst_sample
from superseg_nb.bayes.inference import fit_mixture
from superseg_nb.bayes.model import Parameters
from superseg_nb.bayes.posterior import Prior
from superseg_nb.evaluation.datasets import load_dataset
from superseg_nb.io.read import read_image
from superseg_nb.pipeline.scene import paper_table, prepare

SAMPLERS = ("informed", "dram")


def faults(prior: Prior) -> dict[str, Prior]:
    return {
        "none": prior,
        "dof": prior._replace(dof_shape=prior.dof_shape - 1),
        "haar": prior._replace(haar_powers=0 * prior.haar_powers),
    }


def prior_recovery() -> None:
    """Kolmogorov-Smirnov p-values of draws made with no data, in four dimensions."""
    prior = small_prior(4)
    table = pd.DataFrame(
        {"sampler": sampler, "jacobian_dropped": fault, "draws": 3000}
        | recover_prior(prior, assumed, sampler=sampler, n=3000)
        for sampler in SAMPLERS
        for fault, assumed in faults(prior).items()
    )
    save("posterior_prior", table, "%.2g")


def calibration() -> None:
    """Chi-squared p-values of uniform ranks: two components, three columns, fifteen rows."""
    prior, rows = small_prior(3), []
    for sampler in SAMPLERS:
        for fault, n_repeats in [("none", 500), ("dof", 50)]:
            options = {"sampler": sampler, "n_repeats": n_repeats}
            ranks = calibration_ranks(prior, faults(prior)[fault], thin=30, **options)
            p_values = {name: uniformity(values) for name, values in ranks.items()}
            rows.append(options | {"jacobian_dropped": fault} | p_values)
    save("posterior_calibration", pd.DataFrame(rows), "%.2g")


def moments(draws: Parameters) -> pd.DataFrame:
    """ArviZ's summary of one chain, given as two halves."""
    axes, eigenvalues = draws.eigenvectors, draws.eigenvalues
    a, b = np.triu_indices(axes.shape[-1], 1)
    values = draws._asdict() | {
        "covariance": (axes * eigenvalues[..., None, :] @ axes.mT)[..., a, b]
    }
    del values["eigenvectors"]
    dims = ("chain", "draw", "component", "index")
    data = xarray.Dataset(
        {name: (dims[: v.ndim + 1], v.reshape(2, -1, *v.shape[1:])) for name, v in values.items()}
    )
    return arviz().summary(data, round_to="none")


def agreement() -> None:
    """Posterior means and standard deviations beside NUTS's, on three overlapping components."""
    rng = np.random.default_rng(0)
    turns = np.linalg.qr(rng.normal(size=(3, 3, 3)))[0]
    parts = zip([250, 200, 150], 3 * np.eye(3), turns, strict=True)
    X = np.vstack([mst_sample(*part, [1.5, 0.4, 0.1], [4, 8, 20], seed=rng) for part in parts])
    problem = Problem(X, 3, n_warmup=1000, n_draws=10_000)
    theirs, tables = moments(run_peer("nuts", [problem])[0][0]), []
    priors = faults(problem.prior)
    for sampler, fault in [(name, "none") for name in SAMPLERS] + [("informed", "dof")]:
        problem.prior = priors[fault]
        ours = moments(problem.ours(sampler)[0])
        columns = {"sampler": sampler, "jacobian_dropped": fault}
        for name in ("mean", "sd"):
            error = np.hypot(ours[f"mcse_{name}"], theirs[f"mcse_{name}"])
            columns |= {name: ours[name], f"nuts_{name}": theirs[name]}
            columns[f"z_{name}"] = (ours[name] - theirs[name]) / error
        tables.append(pd.DataFrame(columns).reset_index(names="quantity"))
    save("posterior_nuts", table := pd.concat(tables), "%.5g")
    cases = table.groupby(["sampler", "jacobian_dropped"], sort=False)[["z_mean", "z_sd"]]
    summary = cases.agg([("rms", lambda z: np.sqrt(np.mean(z**2))), ("max", lambda z: max(abs(z)))])
    summary.columns = summary.columns.map("_".join)
    save("posterior_agreement", summary.assign(quantities=cases.size()).reset_index(), "%.2f")


def summarise(modes: pd.DataFrame) -> dict[str, str]:
    """How often each verdict was given, and how the chains mixed within the modes they found."""
    best = modes[modes["mode"] == 1]
    split = best[best["verdict"] == "different modes"]
    statuses = ("converged", "too short", "different modes")
    return {status: f"{np.mean(best['verdict'] == status):.0%}" for status in statuses} | {
        "modes": f"{modes.groupby('photograph').size()[split['photograph']].median():g}",
        "r_hat": f"{split['r_hat'].median():.3f} ({split['r_hat'].max():.3f})",
        "ess": f"{split['ess'].median():.0f} ({split['ess'].min():.0f})",
        "cpu_seconds": f"{best['cpu_seconds'].median():.0f} ({best['cpu_seconds'].max():.0f})",
    }


def verdicts(bsds500: Path) -> None:
    """The informed sampler's modes on twenty validation photographs, and a summary for each K."""
    rows = []
    for sample in load_dataset(bsds500, split="val")[:20]:
        table = paper_table(prepare(read_image(sample.image), compact=True))
        for k in (4, 6):
            began = time.process_time()
            fit = fit_mixture(table, k, inference="converged", sampler="informed")
            verdict = fit.posterior.verdict
            case = {"photograph": sample.image.stem, "K": k, "verdict": verdict.status}
            case["cpu_seconds"] = time.process_time() - began
            for number, mode in enumerate(verdict.modes, 1):
                found = mode._asdict() | {"chains": len(mode.chains)}
                rows.append(case | {"draws": verdict.n_draws, "mode": number} | found)
    save("posterior_modes", modes := pd.DataFrame(rows), "%.5g")
    save(
        "posterior_verdicts", pd.DataFrame({"K": k} | summarise(of) for k, of in modes.groupby("K"))
    )


def main() -> None:
    parts = {
        "prior": prior_recovery,
        "calibration": calibration,
        "nuts": agreement,
        "verdicts": lambda: verdicts(given.bsds500),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--bsds500", type=Path, help="the dataset's folder, for verdicts")
    given = parser.parse_args()
    if "verdicts" in given.parts and given.bsds500 is None:
        parser.error("verdicts needs --bsds500")
    for name in given.parts:
        parts[name]()


if __name__ == "__main__":
    main()
