"""pymcmcstat's DRAM on each problem file named on the command line. Runs in its own environment."""

import sys
import time
from pathlib import Path

import numpy as np
from peer_model import constrain, log_posterior
from pymcmcstat.MCMC import MCMC
from scipy import special

N_STEPS = 16_000


def sample(path: Path) -> None:
    problem = dict(np.load(path))
    size = problem["start"].size
    run = MCMC(rngseed=0)
    run.data.add_data_set(np.zeros(1), np.zeros(1))
    for index in range(size):
        run.parameters.add_model_parameter(name=str(index), theta0=0.0)
    run.model_settings.define_model_settings(
        sos_function=lambda x, _: -2 * log_posterior(np, special, problem, x), sigma2=1.0
    )
    run.simulation_options.define_simulation_options(
        nsimu=N_STEPS, method="dram", qcov=np.eye(size) * 2.4**2 / size, waitbar=False, verbosity=0
    )
    began = time.process_time()
    with np.errstate(all="ignore"):
        run.run_simulation()
    seconds = time.process_time() - began
    vectors = run.simulation_results.results["chain"][N_STEPS // 4 :: 10]
    draws = zip(*(constrain(np, problem, x)[0] for x in vectors), strict=True)
    np.savez(path.with_suffix(".pymcmcstat.npz"), *map(np.array, draws), seconds=seconds)


for name in sys.argv[1:]:
    sample(Path(name))
