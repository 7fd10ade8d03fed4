import tracemalloc

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import KernelCenterer

from millbench.methods import KPLSMonitor, WKPLSMonitor
from millbench.records.errors import InputError


def textbook(X, Y, new, n_components, sigma, weights=1.0):
    """T2, SPE and predictions by NIPALS with full deflation."""
    z, z_new = (weights * (rows - X.mean(axis=0)) / X.std(axis=0, ddof=1) for rows in (X, new))
    raw, raw_new = (rbf_kernel(rows, z, gamma=0.5 / sigma**2) for rows in (z, z_new))
    centerer = KernelCenterer().fit(raw)
    K, K_new = centerer.transform(raw), centerer.transform(raw_new)
    scaled = (Y - Y.mean(axis=0)) / Y.std(axis=0, ddof=1)
    kernel, remaining, T, U = K, scaled, [], []
    for _ in range(n_components):
        u = remaining[:, 0]
        for _ in range(500):
            t = kernel @ u
            t /= np.linalg.norm(t)
            u = remaining @ (remaining.T @ t)
        deflate = np.eye(len(t)) - np.outer(t, t)
        kernel, remaining = deflate @ kernel @ deflate, deflate @ remaining
        T.append(t)
        U.append(u)
    T, U = np.transpose(T), np.transpose(U)
    t = K_new @ U @ np.linalg.inv(T.T @ K @ U)
    spe = 1 - 2 * raw_new.mean(axis=1) + raw.mean() - 2 * (K_new @ T * t).sum(axis=1) + (t @ T.T @ K @ T * t).sum(1)
    return (len(X) - 1) * (t**2).sum(axis=1), spe, t @ T.T @ scaled * Y.std(axis=0, ddof=1) + Y.mean(axis=0)


@pytest.mark.parametrize("n_outputs", [1, 2])
def test_exact_fit_is_the_textbook_algorithm(process, n_outputs):
    X, y = process(150, curvature=1)
    Y = np.column_stack([y, X[:, 3]])[:, :n_outputs]
    new, _ = process(40, seed=1)
    monitor = KPLSMonitor(4, sigma=3, extrapolate=False).fit(X, Y)
    t2, spe, predicted = textbook(X, Y, new, 4, 3)
    np.testing.assert_allclose(monitor.statistics(new), np.column_stack([t2, spe]), rtol=1e-6)
    np.testing.assert_allclose(monitor.predict(new), predicted, rtol=1e-6)


@pytest.mark.parametrize("rescale", [True, False])
def test_weights_multiply_the_z_scores(process, rescale):
    X, y = process(150, curvature=1)
    weights = np.arange(8.0, 0, -1)
    monitor = WKPLSMonitor(3, weights=weights, rescale_weights=rescale, sigma=16, extrapolate=False).fit(X, y)
    t2, spe, _ = textbook(X, y[:, None], X, 3, 16, weights / np.sqrt(np.mean(weights**2)) if rescale else weights)
    np.testing.assert_allclose(monitor.statistics(X), np.column_stack([t2, spe]), rtol=1e-6)


def test_equal_weights_give_kpls(process):
    X, y = process(200, curvature=1)
    weighted, plain = WKPLSMonitor(weights=[7.0] * 8).fit(X, y), KPLSMonitor().fit(X, y)
    np.testing.assert_allclose(weighted.statistics(X), plain.statistics(X))
    np.testing.assert_allclose(weighted.contributions(X), plain.contributions(X))


def test_weights_by_name(process):
    X, y = process(100)
    frame = pd.DataFrame(X[:, :3], columns=list("abc"))
    monitor = WKPLSMonitor(2, weights={"c": 1, "unused": 9, "a": -5, "b": 1}).fit(frame, y)
    np.testing.assert_allclose(monitor.weights_, np.array([5, 1, 1]) / 3)
    for weights, message in [({"a": 1}, "'b', 'c'"), ([1, 2], "shape"), ([1, np.nan, 1], "'b'"), ([0, 0, 0], "weight")]:
        with pytest.raises(InputError, match=message):
            WKPLSMonitor(weights=weights).fit(frame, y)


@pytest.mark.parametrize("n_landmarks", [None, 40])
def test_gradients_match_finite_differences(process, n_landmarks):
    X, y = process(150, curvature=1)
    monitor = WKPLSMonitor(4, weights=np.arange(1, 9), sigma=3, n_landmarks=n_landmarks, extrapolate=False).fit(X, y)
    new, _ = process(10, seed=1)
    gradients = monitor.gradients(new)
    for column, step in enumerate(np.diag(1e-4 * X.std(axis=0))):
        differences = (monitor.statistics(new + step) - monitor.statistics(new - step)) / 2
        for name, gradient in gradients.items():
            np.testing.assert_allclose(gradient[:, column] * step[column], differences[name], rtol=1e-5, atol=1e-11)


def test_landmarks_that_span_the_rows_give_the_exact_fit(process):
    X, y = process(20, curvature=1)
    X, y = np.tile(X, (30, 1)), np.tile(y, 30)
    new, _ = process(30, seed=1)
    exact, low_rank = (KPLSMonitor(4, sigma=3, n_landmarks=count).fit(X, y) for count in (None, 300))
    np.testing.assert_allclose(low_rank.statistics(new), exact.statistics(new), rtol=1e-6)


def test_low_rank_fit_is_close_to_the_exact_one(process):
    X, y = process(1500, curvature=1)
    new, _ = process(1000, seed=1)
    exact, low_rank = (KPLSMonitor(6, sigma=4, n_landmarks=count).fit(X, y) for count in (None, 300))
    assert np.std(exact.predict(new) - low_rank.predict(new)) < 0.01 * y.std()
    assert np.mean(exact.alarms(new) != low_rank.alarms(new)) < 0.005


def test_many_rows_never_hold_their_kernel(process):
    X, y = process(30_000)
    tracemalloc.start()
    KPLSMonitor(3, sigma=8).fit(X, y).contributions(X)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < 30_000 * 500 * 8 / 3


def test_extrapolation_changes_far_rows_only(process):
    X, y = process(500, curvature=1)
    new, _ = process(2000, seed=1)
    extended, published = (KPLSMonitor(2, sigma=3, extrapolate=choice).fit(X, y) for choice in (True, False))
    assert np.isclose(extended.statistics(new), published.statistics(new)).all(axis=1).mean() > 0.99
    new[:, 0] += 50 * X[:, 0].std()
    assert set(published.verdicts(new)) == {"quality-unrelated"}
    assert set(extended.verdicts(new)) == {"quality-related"}
