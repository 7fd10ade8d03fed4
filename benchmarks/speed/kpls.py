"""Fitting kernel PLS, against NIPALS with rank-one deflation of the kernel.

Run as a module, it prints what the low-rank form costs in accuracy.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from scipy.linalg.blas import dger

from millbench.benchmarks.speed.rows import Comparison
from millbench.benchmarks.speed.timing import best_times
from millbench.methods import KPLSMonitor
from millbench.records.arrays import Floats

N_ROWS, N_INPUTS, N_COMPONENTS, SIGMA = 5_000, 49, 8, 16.0
Subtract = Callable[[Floats, Floats, Floats], None]


def subtract_with_blas(kernel: Floats, left: Floats, right: Floats) -> None:
    """The fastest way found: in place, with no outer product built."""
    dger(-1.0, right, left, a=kernel.T, overwrite_a=True)


def subtract_with_numpy(kernel: Floats, left: Floats, right: Floats) -> None:
    """The usual way to write a rank-one update."""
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


def draw(n_rows: int, seed: int = 0) -> tuple[Floats, Floats]:
    """Inputs with ten common factors, and a quality that is partly curved in them."""
    mixing, rng = np.random.default_rng(99).normal(size=(10, N_INPUTS)), np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 10)) @ mixing + rng.normal(size=(n_rows, N_INPUTS))
    return X, X[:, 0] + 0.2 * X[:, 1] * X[:, 2] + rng.normal(size=n_rows)


def compare() -> list[Comparison]:
    """Against the algorithm as usually written, and against a form tuned with BLAS."""
    X, y = draw(N_ROWS)
    monitor = KPLSMonitor(N_COMPONENTS, sigma=SIGMA)
    usual, tuned = (partial(nipals, X, y, subtract) for subtract in (subtract_with_numpy, subtract_with_blas))
    peer_s, tuned_s, ours_s = best_times(usual, tuned, partial(monitor.fit, X, y), repeats=5)

    # The timed fit includes the far-field extension; the peer has none, so the check leaves it out.
    published = KPLSMonitor(N_COMPONENTS, sigma=SIGMA, extrapolate=False).fit(X, y)
    ours = (*published.statistics(X).to_numpy().T, monitor.predict(X))
    error = max(np.abs(a - b).max() / np.abs(b).max() for a, b in zip(ours, tuned(), strict=True))
    accuracy = f"T2, SPE and predictions differ by {error:.0e} of their largest value"
    work, peers = f"KPLS fit, {N_ROWS:,} x {N_INPUTS}", {"in NumPy": peer_s, "in place by BLAS": tuned_s}
    return [
        Comparison(f"{work}, against deflation {how}", "NIPALS", seconds, ours_s, 4.0, accuracy, bool(error < 1e-8))
        for how, seconds in peers.items()
    ]


def low_rank_cost() -> Iterator[str]:
    (X, y), (new, new_y) = draw(10_000), draw(20_000, seed=1)
    shifted = new + 2 * X.std(axis=0) * np.eye(N_INPUTS)[0]
    for sigma in (SIGMA, 5.0):
        exact = KPLSMonitor(N_COMPONENTS, sigma=sigma, n_landmarks=len(X)).fit(X, y)
        for name, monitor in (("exact", exact), ("low-rank", KPLSMonitor(N_COMPONENTS, sigma=sigma).fit(X, y))):
            yield (
                f"sigma {sigma:g}, {name}: prediction error {np.std(monitor.predict(new) - new_y):.3f}, "
                f"false alarms {monitor.alarms(new).mean():.2%}, shift caught {monitor.alarms(shifted).mean():.1%}, "
                f"healthy verdicts unlike the exact fit's {np.mean(monitor.verdicts(new) != exact.verdicts(new)):.2%}"
            )


if __name__ == "__main__":
    print(*low_rank_cost(), sep="\n")
