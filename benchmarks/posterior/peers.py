"""Hand one posterior to our sampler and to peers that live in environments of their own."""

import hashlib
import subprocess
import time
import venv
from pathlib import Path

import numpy as np
import pandas as pd
from platformdirs import user_cache_path

from superseg_nb.bayes.alignment import order_axes, order_components
from superseg_nb.bayes.inference import find_optima
from superseg_nb.bayes.model import Parameters, as_table
from superseg_nb.bayes.posterior import Prior, information, pack
from superseg_nb.bayes.sampler import MixtureChain

HERE, CACHE = Path(__file__).parent, user_cache_path("superseg") / "peers"
REQUIREMENTS = {
    "nuts": ["numpyro==0.22.0", "jax==0.10.2"],
    "pymcmcstat": ["pymcmcstat==1.9.1", "scipy==1.11.4", "numpy==1.26.4"],
}
Sampled = tuple[Parameters, float]


class Problem:
    """The posterior of `n_components` for `X`, with the one mode that every sampler starts in."""

    def __init__(self, X: np.ndarray, n_components: int, *, n_warmup: int, n_draws: int) -> None:
        self.X, self.table, self.n_warmup, self.n_draws = X, as_table(X), n_warmup, n_draws
        self.prior = Prior.default(self.table, 0.02, None)
        starts = [{"floor": self.prior.floor}] * 8
        self.mode = find_optima(self.table, n_components, np.random.default_rng(0), starts)[0].mode

    def chain(self, sampler: str, seed: int = 0) -> MixtureChain:
        rng = np.random.default_rng(seed)
        return MixtureChain(self.table, self.mode, self.prior, rng, sampler=sampler)

    def aligned(self, draws: Parameters) -> Parameters:
        return order_axes(order_components(draws, self.mode), self.mode)

    def ours(self, sampler: str, seed: int = 0) -> Sampled:
        """Aligned draws and CPU seconds, warm-up counted and compilation not."""
        self.chain(sampler).run(1)
        began, chain = time.process_time(), self.chain(sampler, seed)
        chain.run(self.n_warmup, adapt=True)
        draws = self.aligned(chain.run(self.n_draws).draws)
        return draws, time.process_time() - began

    def save(self, n_rows: int) -> Path:
        """Write it for `peer_model`, padded to `n_rows` so that JAX compiles once for all."""
        n, start = len(self.X), self.chain("dram").mixture
        start.means[:] += self.table.centre
        precisions = information(start, n, self.prior)
        vectors = np.zeros_like(precisions)
        for k, vector in enumerate(vectors):
            pack(start, k, start.eigenvectors[k], self.prior, vector)
        precisions[:, 3 * self.X.shape[1] :] *= (np.pi / 2) ** 2
        arrays = self.prior._asdict() | {
            "points": np.pad(self.X.T, [(0, 0), (0, n_rows - n)]),
            "mass": 1.0 * (np.arange(n_rows) < n),
            "frames": start.eigenvectors,
            "start": np.column_stack([vectors, np.log(start.weights * len(vectors))]),
            "scales": np.column_stack([precisions, n * start.weights]) ** -0.5,
            "n_warmup": self.n_warmup,
            "n_draws": self.n_draws,
        }
        parts = [np.asarray(array).tobytes() for array in arrays.values()]
        parts += [script.read_bytes() for script in sorted(HERE.glob("peer_*.py"))]
        path = CACHE / f"{hashlib.sha256(b''.join(parts)).hexdigest()[:16]}.npz"
        CACHE.mkdir(parents=True, exist_ok=True)
        np.savez(path, **arrays)
        return path


def save(name: str, table: pd.DataFrame, digits: str | None = None) -> None:
    """Write `table` to docs/results/NAME.csv, with its floats in the format `digits`."""
    table.to_csv(HERE.parents[1] / f"docs/results/{name}.csv", index=False, float_format=digits)
    print(f"wrote {name}.csv", flush=True)


def run_peer(peer: str, problems: list[Problem], *, reuse: bool = False) -> list[Sampled]:
    """The peer's aligned draws and CPU seconds for each problem; `reuse` keeps earlier runs."""
    paths = [problem.save(max(len(p.X) for p in problems)) for problem in problems]
    if pending := [p for p in paths if not (reuse and p.with_suffix(f".{peer}.npz").exists())]:
        python = CACHE / peer / "bin" / "python"
        if not python.exists():
            venv.create(CACHE / peer, with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "-q", *REQUIREMENTS[peer]], check=True)
        subprocess.run([python, HERE / f"peer_{peer}.py", *pending], check=True)
    answers = []
    for problem, path in zip(problems, paths, strict=True):
        with np.load(path.with_suffix(f".{peer}.npz")) as stored:
            draws = Parameters(*(stored[f"arr_{i}"].astype(float) for i in range(5)))
            answers.append((problem.aligned(draws), float(stored["seconds"])))
    return answers
