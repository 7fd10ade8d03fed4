"""Fitting kernel PLS, against NIPALS with rank-one deflation of the kernel."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.blas import dger

from millbench.benchmarks.speed.timing import Comparison, best_times
from millbench.methods import KPLSMonitor

Floats = NDArray[np.float64]
N_ROWS, N_INPUTS, N_COMPONENTS, SIGMA = 5_000, 49, 8, 16.0
Subtract = Callable[[Floats, Floats, Floats], None]


def subtract_with_blas(kernel: Floats, left: Floats, right: Floats) -> None:
    dger(-1.0, right, left, a=kernel.T, overwrite_a=True)


def subtract_with_numpy(kernel: Floats, left: Floats, right: Floats) -> None:
    """The usual way to write a rank-one update. It is slower, as it builds the outer product first."""
    kernel -= np.outer(left, right)


def nipals(X: Floats, y: Floats, subtract: Subtract) -> tuple[Floats, Floats, Floats]:
    """Training T2, SPE and fitted y by the textbook algorithm, working on one kernel matrix in place."""
    z = (X - X.mean(axis=0)) / (SIGMA * X.std(axis=0, ddof=1))
    half_norms = (z**2).sum(axis=1) / 2
    kernel = z @ z.T.copy()
    kernel -= half_norms
    kernel -= half_norms[:, None]
    np.exp(kernel, out=kernel)
    means = kernel.mean(axis=0)
    kernel -= means
    kernel -= (means - means.mean())[:, None]

    scores = np.empty((len(y), N_COMPONENTS))
    remaining = y - y.mean()
    for place in range(N_COMPONENTS):
        score = kernel @ remaining  # with one output, the inner loop ends after a single step
        score /= np.linalg.norm(score)
        # (I - t t') K (I - t t') as two rank-one updates
        image = kernel @ score
        image -= score * (score @ image) / 2
        subtract(kernel, score, image)
        subtract(kernel, image, score)
        remaining = remaining - score * (score @ remaining)
        scores[:, place] = score
    return (len(y) - 1) * (scores**2).sum(axis=1), np.diag(kernel).copy(), y - remaining


def compare(subtract: Subtract = subtract_with_blas) -> Comparison:
    rng = np.random.default_rng(0)
    X = rng.normal(size=(N_ROWS, 10)) @ rng.normal(size=(10, N_INPUTS)) + rng.normal(size=(N_ROWS, N_INPUTS))
    y = X[:, 0] + 0.2 * X[:, 1] * X[:, 2] + rng.normal(size=N_ROWS)
    monitor = KPLSMonitor(N_COMPONENTS, sigma=SIGMA)
    peer_s, ours_s = best_times(lambda: nipals(X, y, subtract), lambda: monitor.fit(X, y), repeats=5)

    # The timed fit includes the far-field extension; the peer has none, so the check leaves it out.
    published = KPLSMonitor(N_COMPONENTS, sigma=SIGMA, extrapolate=False).fit(X, y)
    ours = (*published.statistics(X).to_numpy().T, monitor.predict(X))
    error = max(np.abs(a - b).max() / np.abs(b).max() for a, b in zip(ours, nipals(X, y, subtract), strict=True))
    return Comparison(
        work=f"KPLS fit, {N_ROWS:,} x {N_INPUTS}, {N_COMPONENTS} components",
        peer="NIPALS with rank-one deflation of the kernel",
        peer_s=peer_s,
        ours_s=ours_s,
        target_ratio=6.0,
        accuracy=f"T2, SPE and predictions differ by {error:.0e} of their largest value",
        accurate=bool(error < 1e-8),
    )
