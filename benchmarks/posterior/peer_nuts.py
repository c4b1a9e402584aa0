"""NumPyro's NUTS on each problem file named on the command line. Runs in its own environment."""

import functools
import sys
import time
from pathlib import Path
from typing import Any

import jax
import numpy as np
from numpyro.infer import NUTS
from peer_model import constrain, log_posterior


@functools.partial(jax.jit, static_argnums=(1, 2))
def sample(problem: dict[str, Any], n_warmup: int, n_draws: int) -> tuple[Any, ...]:
    kernel = NUTS(potential_fn=lambda x: -log_posterior(jax.numpy, jax.scipy.special, problem, x))
    start = jax.numpy.zeros(problem["start"].size)
    state = kernel.init(jax.random.key(0), n_warmup, start, (), {})

    def step(state: Any, _: None) -> tuple[Any, Any]:
        state = kernel.sample(state, (), {})
        return state, state.z

    vectors = jax.lax.scan(step, state, length=n_warmup + n_draws)[1][n_warmup:]
    return jax.vmap(lambda x: constrain(jax.numpy, problem, x)[0])(vectors)


for path in map(Path, sys.argv[1:]):
    problem = dict(np.load(path))
    compiled = sample.lower(problem, int(problem["n_warmup"]), int(problem["n_draws"])).compile()
    began = time.process_time()
    draws = jax.block_until_ready(compiled(problem))
    np.savez(path.with_suffix(".nuts.npz"), *draws, seconds=time.process_time() - began)
