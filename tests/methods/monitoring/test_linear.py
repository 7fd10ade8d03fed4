import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA

from millbench.methods import KPLSMonitor, PCAMonitor, PLSMonitor, TPLSMonitor


@pytest.mark.parametrize("n_outputs", [1, 2])
@pytest.mark.parametrize("monitor", [PLSMonitor(4), KPLSMonitor(4, kernel="linear")])
def test_pls_matches_scikit_learn(process, monitor, n_outputs):
    X, y = process(300)
    y = y if n_outputs == 1 else np.column_stack([y, X[:, 3] + X[:, 4]])
    new, _ = process(50, seed=1)
    reference = PLSRegression(4, tol=1e-22, max_iter=5000).fit(X, y)
    scores = reference.transform(new)
    residual = (new - reference.inverse_transform(scores)) / X.std(axis=0, ddof=1)

    statistics = monitor.fit(X, y).statistics(new)
    np.testing.assert_allclose(monitor.predict(new), reference.predict(new), rtol=1e-7)
    np.testing.assert_allclose(statistics.t2, (scores**2 / reference.x_scores_.var(axis=0, ddof=1)).sum(axis=1), 1e-6)
    np.testing.assert_allclose(statistics.spe, (residual**2).sum(axis=1), rtol=1e-6)


def test_pca_matches_scikit_learn(process):
    X, _ = process(300)
    z = (X - X.mean(axis=0)) / X.std(axis=0, ddof=1)
    reference = PCA(3, whiten=True).fit(z)
    scores = reference.transform(z)
    statistics = PCAMonitor(3).fit(X).statistics(X)
    np.testing.assert_allclose(statistics.t2, (scores**2).sum(axis=1))
    np.testing.assert_allclose(statistics.spe, ((z - reference.inverse_transform(scores)) ** 2).sum(axis=1))


@pytest.mark.parametrize("n_outputs", [1, 2])
def test_total_pls_parts_rebuild_x_and_only_the_first_predicts(process, n_outputs):
    X, y = process(300)
    y = np.column_stack([y, X[:, 3]])[:, :n_outputs]
    new, _ = process(50, seed=1)
    monitor = TPLSMonitor(4).fit(X, y)
    parts, mean = monitor.decompose(new), X.mean(axis=0)

    np.testing.assert_allclose(mean + sum(parts.values()), new)
    np.testing.assert_allclose(monitor.predict(mean + parts["t2"]), PLSMonitor(4).fit(X, y).predict(new))
    assert np.linalg.matrix_rank(parts["t2"] / X.std(axis=0), tol=1e-8) == n_outputs
    for name in ("t2_orthogonal", "t2_residual", "spe"):
        assert np.abs(parts[name] / X.std(axis=0)).max() > 0.1
        np.testing.assert_allclose(monitor.predict(new + 10 * parts[name]), monitor.predict(new))


def test_total_pls_t2_is_the_squared_standardised_prediction(process):
    X, y = process(300)
    monitor = TPLSMonitor(4).fit(X, y)
    predicted = monitor.predict(X)
    np.testing.assert_allclose(monitor.statistics(X).t2, (predicted - y.mean()) ** 2 / predicted.var(ddof=1))


def test_contribution_is_the_fall_from_correcting_one_input(process):
    X, y = process(300)
    monitor = TPLSMonitor(3).fit(X, y)

    def index(move, direction):
        statistics = monitor.statistics([X[0] + move * direction])
        return sum(statistics[name][0] / limit for name, limit in monitor.limits_.items())

    falls = [index(0, each) - minimize_scalar(index, args=(each,)).fun for each in np.diag(X.std(axis=0))]
    np.testing.assert_allclose(monitor.contributions(X[:1])[0], falls, atol=1e-8)
