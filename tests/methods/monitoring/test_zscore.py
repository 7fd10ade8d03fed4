import numpy as np

from millbench.methods.monitoring.linear_monitors import ZScoreMonitor


def test_the_statistic_is_the_largest_squared_z_score(process):
    (X, _), (new, _) = process(2000), process(10_000, seed=1)
    monitor = ZScoreMonitor().fit(X)
    squares = ((new - X.mean(axis=0)) / X.std(axis=0, ddof=1)) ** 2
    np.testing.assert_allclose(monitor.statistics(new).z2, squares.max(axis=1))
    np.testing.assert_array_equal(monitor.contributions(new).argmax(axis=1), squares.argmax(axis=1))
    assert 0.005 < monitor.alarms(new).mean() < 0.02
