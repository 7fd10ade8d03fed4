"""How the inputs depend on one another, which the conditional value function needs (Eq. 3).

Each input is taken to be linear in those before it, plus a residual of its own. Residuals are those of real background
rows, so no distribution is assumed for them.
"""

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.special import stdtrit

from millbench.methods.arrays import Codes
from millbench.records.arrays import Floats

_FALSE_LINK_CHANCE = 0.01  # that any two of a set of independent inputs are taken to be dependent
_LEAST_SHRINKAGE = 1e-6  # keeps an input that copies another from making the matrix singular


def correlation_of(standardised: Floats, joined: Floats | float = 0.0) -> Floats:
    """The inputs' correlations, without those that chance would explain.

    Inputs with no link, direct or through others, are independent. A link is a significant correlation, or a pair
    that is ``joined``, as a graph's adjacency matrix says. Within a linked group, correlations
    shrink by their estimated noise (Schäfer and Strimmer 2005), which matters when there are few rows.
    """
    rows, inputs = standardised.shape
    if rows < 4 or inputs < 2:
        return np.eye(inputs)
    sample = standardised.T @ standardised / rows
    critical_t = -stdtrit(rows - 2, _FALSE_LINK_CHANCE / (inputs * (inputs - 1)))
    significant = np.abs(sample) > critical_t / np.sqrt(rows - 2 + critical_t**2)
    linked, correlation = significant | ((joined * sample) != 0), np.eye(inputs)
    if np.count_nonzero(linked) == np.count_nonzero(linked.diagonal()):
        return correlation
    noise = ((standardised**2).T @ standardised**2 / rows - sample**2) / (rows - 1)
    _, groups = connected_components(linked, directed=False)
    for group in np.flatnonzero(np.bincount(groups) > 1):
        links = np.outer(groups == group, groups == group) & ~np.eye(inputs, dtype=bool)
        shrinkage = np.clip(noise[links].sum() / (sample[links] ** 2).sum(), _LEAST_SHRINKAGE, 1.0)
        correlation[links] = (1.0 - shrinkage) * sample[links]
    return correlation


def responses(correlation: Floats, scale: Floats, orderings: Codes) -> Floats:
    """Orderings x steps x inputs: how far each input moves per unit of the input that a step reveals.

    These are the columns of the Cholesky factor in that ordering. Inputs that are already revealed do not move.
    The result is empty if the inputs are independent, as nothing then moves.
    """
    if np.count_nonzero(correlation) == len(correlation):
        return np.empty((0, 0, 0))
    factors = np.asarray(np.linalg.cholesky(correlation[orderings[:, :, None], orderings[:, None, :]]), np.float64)
    factors *= scale[orderings][:, :, None]
    factors /= np.diagonal(factors, axis1=1, axis2=2)[:, None, :].copy()
    places = np.argsort(orderings, axis=1)
    return np.ascontiguousarray(np.take_along_axis(factors.transpose(0, 2, 1), places[:, None, :], axis=2))
