"""The mixture's posterior, written again with arrays so that NumPy and JAX can both run it.

A problem is a dict of arrays. The vector to sample has one row per component: the coordinates of
`bayes.posterior`, with each angle passed through tanh, and then the log of a gamma variable whose
share of the sum is the weight. It is measured from the start in Fisher standard deviations, so
the peers begin with the same knowledge of the scales as our sampler.
"""

import itertools
from types import ModuleType
from typing import Any


def constrain(xp: ModuleType, problem: dict[str, Any], flat: Any) -> tuple[tuple[Any, ...], Any]:
    """(weights, means, eigenvectors, eigenvalues, dof), and the log prior with its Jacobians."""
    frames = problem["frames"]
    d = frames.shape[-1]
    vector = problem["start"] + problem["scales"] * flat.reshape(len(frames), -1)
    means = xp.einsum("kij,kj->ki", frames, vector[:, :d])
    fraction = 1 / (1 + xp.exp(-vector[:, d : 2 * d]))
    eigenvalues = problem["floor"] * (problem["ceiling"] / problem["floor"]) ** fraction
    log_excess, log_gamma = vector[:, 2 * d : 3 * d], vector[:, -1]
    dof, gamma, squashed = 1 + xp.exp(log_excess), xp.exp(log_gamma), xp.tanh(vector[:, 3 * d : -1])
    cos, sin = xp.cos(squashed * xp.pi / 2), xp.sin(squashed * xp.pi / 2)
    columns = [frames[:, :, j] for j in range(d)]
    for pair, (a, b) in enumerate(itertools.combinations(range(d), 2)):
        c, s = cos[:, pair, None], sin[:, pair, None]
        columns[a], columns[b] = c * columns[a] + s * columns[b], c * columns[b] - s * columns[a]
    log_prior = (
        -xp.sum(((means - problem["centre"]) / problem["spread"]) ** 2) / 2
        + xp.sum(xp.log(fraction * (1 - fraction)))
        + xp.sum(2 * log_excess - 0.1 * dof)
        + xp.sum(problem["haar_powers"] * xp.log(cos) + xp.log1p(-(squashed**2)))
        + xp.sum(log_gamma - gamma)
    )
    return (gamma / gamma.sum(), means, xp.stack(columns, axis=-1), eigenvalues, dof), log_prior


def log_posterior(xp: ModuleType, special: ModuleType, problem: dict[str, Any], flat: Any) -> Any:
    """The unnormalised log posterior; `special` is SciPy's or JAX's."""
    (weights, means, axes, eigenvalues, dof), log_prior = constrain(xp, problem, flat)
    whiten = xp.swapaxes(axes, 1, 2) / xp.sqrt(dof * eigenvalues)[..., None]
    y = whiten @ problem["points"] - whiten @ means[..., None]
    heights = special.gammaln((dof + 1) / 2) - special.gammaln(dof / 2)
    constants = xp.log(weights) + xp.sum(heights - xp.log(dof * eigenvalues) / 2, axis=1)
    joint = constants[:, None] - xp.sum((dof[..., None] + 1) / 2 * xp.log(1 + y * y), axis=1)
    top = joint.max(axis=0)
    return log_prior + problem["mass"] @ (top + xp.log(xp.exp(joint - top).sum(axis=0)))
