"""Fitting kernel PLS, against NIPALS with rank-one deflation of the kernel.

Run as a module, it also prints how the fit grows with the rows, what the low-rank form costs, and the time per sample.
"""

import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.blas import dger

from millbench.benchmarks.speed.timing import Comparison, best_times
from millbench.methods import KPLSMonitor

Floats = NDArray[np.float64]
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


def compare() -> Comparison:
    """The target is against the algorithm as usually written. A form tuned with BLAS is timed beside it."""
    X, y = draw(N_ROWS)
    monitor = KPLSMonitor(N_COMPONENTS, sigma=SIGMA)
    usual, tuned = (partial(nipals, X, y, subtract) for subtract in (subtract_with_numpy, subtract_with_blas))
    peer_s, tuned_s, ours_s = best_times(usual, tuned, partial(monitor.fit, X, y), repeats=5)

    # The timed fit includes the far-field extension; the peer has none, so the check leaves it out.
    published = KPLSMonitor(N_COMPONENTS, sigma=SIGMA, extrapolate=False).fit(X, y)
    ours = (*published.statistics(X).to_numpy().T, monitor.predict(X))
    error = max(np.abs(a - b).max() / np.abs(b).max() for a, b in zip(ours, tuned(), strict=True))
    return Comparison(
        work=f"KPLS fit, {N_ROWS:,} x {N_INPUTS}, {N_COMPONENTS} components",
        peer=f"NIPALS with rank-one deflation in NumPy (against in-place BLAS: {tuned_s / ours_s:.1f}x)",
        peer_s=peer_s,
        ours_s=ours_s,
        target_ratio=6.0,
        accuracy=f"T2, SPE and predictions differ by {error:.0e} of their largest value",
        accurate=bool(error < 1e-8),
    )


def growth() -> Iterator[str]:
    for n_rows in (50_000, 500_000):
        X, y = draw(n_rows)
        fit = partial(KPLSMonitor().fit, X, y)
        (fit_s,) = best_times(fit, repeats=1)
        tracemalloc.start()
        fit()
        peak_bytes = tracemalloc.get_traced_memory()[1] + X.nbytes
        tracemalloc.stop()
        yield f"{n_rows:,} rows, default settings: {fit_s:.1f} s, {peak_bytes / 1e6:.0f} MB with the data"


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


def time_per_sample() -> str:
    X, y = draw(N_ROWS)
    stream = KPLSMonitor(N_COMPONENTS, sigma=SIGMA, smoothing=0.1).fit(X, y).stream()
    (all_s,) = best_times(lambda: [stream.update(row) for row in X], repeats=2)
    return f"One sample through an exact fit of {N_ROWS:,} rows: {1e3 * all_s / N_ROWS:.2f} ms"


if __name__ == "__main__":
    print(compare(), *growth(), *low_rank_cost(), time_per_sample(), sep="\n")
