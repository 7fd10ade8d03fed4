"""Fitting one relation's constants to healthy coils, for each product and for the mill as a whole."""

import numpy as np

from millbench.records.arrays import Flags, Floats

# Each coil has offsets of its own, such as its hardness. They are few draws, however many samples repeat them.
BETWEEN_COILS_WEIGHT = 0.02
BORROWED_COILS = 1.0  # a product's constants lean on the mill's by this many coils' worth
_RIDGE = 1e-7
_ROUNDS = 2
_ODD_VARIANCE, _ODD_OFFSET = 4.0, 6.0  # times the median coil's
_LEAST_TO_COMPARE = 8


def scatter_of(columns: Floats) -> Floats:
    """One coil's part in a fit, from the target and the terms x samples.

    The first row holds the count and the means. Below and right of them are the sums of squares about those.
    """
    known = columns[:, np.isfinite(columns.sum(axis=0))]
    scatter = np.zeros((len(columns) + 1, len(columns) + 1))
    if count := known.shape[1]:
        scatter[0, 0], scatter[0, 1:] = count, (mean := known.sum(axis=1) / count)
        known -= mean[:, None]
        scatter[1:, 1:] = known @ known.T
    return scatter


def fit_laws(scatters: Floats, products: Flags, peers: int = 0, resolution: float = 0.0) -> Floats:
    """Products x (an offset, and a weight for each column). The residual is their weighted sum.

    `products` marks each one's coils. A coil that obeys the law far worse than the others counts for less.
    """
    count, mean, squares = scatters[:, 0, 0], scatters[:, 0, 1:], scatters[:, 1:, 1:].copy()
    alike = np.arange(1, 1 + peers)
    squares[:, alike, alike] += count[:, None] * resolution**2  # so that the fit leans on all of them alike
    laws = _weighted_fit(count, mean, squares, products.astype(float), peers)
    for _ in range(_ROUNDS if np.count_nonzero(count) >= _LEAST_TO_COMPARE else 0):
        own, trust = laws[products.argmax(axis=0)], np.ones(len(count))
        variance = np.einsum("ck,ckl,cl->c", own[:, 1:], squares, own[:, 1:]) / np.maximum(count, 1)
        offset = own[:, 0] + (own[:, 1:] * mean).sum(axis=1)
        for misfit, odd in ((variance, _ODD_VARIANCE), (offset**2, _ODD_OFFSET**2)):
            limit = odd * np.median(misfit[count > 0]) + resolution**2 + 1e-20
            trust *= (limit / np.maximum(misfit, limit)) ** 2
        laws = _weighted_fit(count, mean, squares, products * trust, peers)
    return laws


def _weighted_fit(count: Floats, mean: Floats, squares: Floats, trust: Floats, peers: int) -> Floats:
    samples = trust * count
    centre = samples @ mean / np.maximum(samples.sum(axis=1), 1e-30)[:, None]
    apart = mean - centre[:, None]
    between = BETWEEN_COILS_WEIGHT * (apart * samples[..., None]).swapaxes(1, 2) @ apart
    within = np.tensordot(trust, squares, 1)
    total = within + between + BORROWED_COILS * within.sum(axis=0) / len(count)
    # A term that moves by rounding alone, such as a fact that all of a product's coils share, explains nothing.
    size = np.sqrt(np.einsum("pkk->pk", total) + 1e-8 * samples.sum(axis=1)[:, None] * centre**2 * BETWEEN_COILS_WEIGHT)
    size = np.where(size > 0, size, 1.0)
    scaled = total / size[:, :, None] / size[:, None, :]
    ridge = _RIDGE * np.eye(size.shape[1] - 1)
    slopes = np.linalg.solve(scaled[:, 1:, 1:] + ridge, scaled[:, 1:, :1])[..., 0] * size[:, :1] / size[:, 1:]
    weights = np.column_stack([np.ones(len(size)), -slopes])
    # Among peers, an error in one then shows most in its own relation.
    weights /= np.linalg.norm(weights[:, : 1 + peers], axis=1, keepdims=True)
    return np.column_stack([-(weights * centre).sum(axis=1), weights])
