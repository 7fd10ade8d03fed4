import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.linalg import helmert, solve_discrete_lyapunov
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from millbench.examples.residual_monitor import Process
from millbench.methods import ResidualMonitor
from millbench.methods.monitoring.multiscale import series
from millbench.methods.monitoring.multiscale.group_baseline import within_groups
from millbench.methods.monitoring.multiscale.independence import independent_rows
from millbench.methods.monitoring.multiscale.relations import regress
from millbench.records.errors import InputError

DYNAMICS = np.array([[0.9, 0, 0, 0], [0.4, 0.5, 0, 0], [0, -0.3, 0.7, 0], [0, 0, 0, 0]])
MIXING = np.array([[1, 0, 0, 0], [0.8, 0.6, 0, 0], [0, 0.5, 1, 0], [0.7, 0, -0.5, 0.6]])
SHOCKS = MIXING @ MIXING.T
STATIONARY = solve_discrete_lyapunov(DYNAMICS, SHOCKS)


def var(n_rows, seed=0, n_groups=1):
    """A first-order vector autoregression, group after group, each in its stationary law from its first row."""
    rng = np.random.default_rng(seed)
    rows = rng.normal(size=(n_groups, n_rows, 4)) @ MIXING.T
    rows[:, 0] = rng.multivariate_normal(np.zeros(4), STATIONARY, n_groups)
    for row in range(1, n_rows):
        rows[:, row] += rows[:, row - 1] @ DYNAMICS.T
    return rows.reshape(-1, 4)


def mahalanobis(rows, covariance):
    return np.sum(rows @ np.linalg.inv(covariance) * rows, axis=1)


@pytest.fixture(scope="module")
def monitor():
    return ResidualMonitor().fit(var(40_000))


def test_row_statistics_are_those_of_the_true_process(monitor):
    new = var(300, seed=1)
    found, shocks = monitor.statistics(new), new[1:] - new[:-1] @ DYNAMICS.T
    precision = np.linalg.inv(SHOCKS)
    close = {"rtol": 0.06, "atol": 0.15}
    np.testing.assert_allclose(found.t2, mahalanobis(new, STATIONARY), **close)
    np.testing.assert_allclose(found.spe[1:], mahalanobis(shocks, SHOCKS), **close)
    np.testing.assert_allclose(found.spike[1:], ((shocks @ precision) ** 2 / precision.diagonal()).max(axis=1), **close)
    assert found.spe[0] == pytest.approx(found.t2[0])  # a first row has no past


def test_joint_level_is_the_multivariate_ewma_chart_of_the_true_shocks(monitor):
    new = var(600, seed=1)
    shocks = pd.DataFrame(new[1:] - new[:-1] @ DYNAMICS.T)
    averaged = shocks.ewm(alpha=1 / 4, adjust=False).mean().to_numpy()
    expected = mahalanobis(averaged, SHOCKS * (1 / 4) / (2 - 1 / 4))
    agrees = np.isclose(monitor.statistics(new).joint_level_4[51:], expected[50:], rtol=0.1, atol=0.3)
    assert agrees.mean() > 0.98  # now and then a healthy average restarts


def test_each_statistic_takes_a_like_share_of_the_false_alarms(monitor):
    over = monitor.statistics(var(100_000, seed=1)) > monitor.limits_
    assert 0.006 < over.any(axis=1).mean() < 0.014
    assert over.mean().max() < 0.003
    assert stats.chi2.isf(0.003, 4) < monitor.limits_["spe"] < stats.chi2.isf(0.0003, 4)


def test_selection_is_greedy_least_squares():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 8)) @ (np.eye(8) + 0.3 * rng.normal(size=(8, 8)))
    y = X[:, [1, 4, 6]] @ [2, -1, 0.5] + 0.3 * rng.normal(size=400)
    chosen, slopes, variance = regress(np.cov(np.column_stack([X, y]).T), 8, np.arange(8), 400)

    def least_squares(columns):
        return np.linalg.lstsq(np.column_stack([X[:, columns], np.ones(400)]), y)

    assert {1, 4, 6} <= set(chosen) and len(chosen) <= 4
    for step, column in enumerate(chosen):
        left = sorted(set(range(8)) - set(chosen[:step]))
        assert column == min(left, key=lambda each: least_squares([*chosen[:step], each])[1][0])
    expected, squares, *_ = least_squares(chosen)
    np.testing.assert_allclose(slopes, expected[:-1])
    assert variance == pytest.approx(squares[0] / (399 - len(chosen)))


def test_a_slow_difference_between_two_fast_columns_is_whitened():
    common, slow = 100 * var(3000)[:, 3], var(3000, seed=1)[:, 0]
    common = np.random.default_rng(0).permutation(common)
    X = np.column_stack([common, common + slow])
    spe = ResidualMonitor().fit(X).statistics(X).spe
    assert abs(spe.autocorr()) < 0.06


def test_independent_rows_match_the_closed_form():
    assert independent_rows(var(50_000))[[0, 3]] == pytest.approx([50_000 * (1 - 0.9) / (1 + 0.9), 50_000], rel=0.2)


@pytest.mark.parametrize(("n_groups", "n_rows", "offsets"), [(1, 40, 0), (1, 600, 0), (150, 6, 3), (400, 1, 3)])
def test_own_alarms_hold_their_rate(n_groups, n_rows, offsets):
    def draw(seed, n_groups, n_rows):
        groups = np.repeat(np.arange(n_groups), n_rows)
        levels = offsets * np.random.default_rng([seed, 1]).normal(size=(n_groups, 4))
        return var(n_rows, seed, n_groups) + levels[groups], groups

    new = draw(99, 5000 // n_rows, n_rows) if n_groups > 1 else draw(99, 1, 5000)
    trainings = (draw(seed, n_groups, n_rows) for seed in range(8))
    rates = [ResidualMonitor().fit(X, groups=groups).alarms(*new).mean() for X, groups in trainings]
    assert 0.0005 < np.mean(rates) < 0.015


def test_calibration_sets_the_rate_of_all_statistics_together():
    healthy = 1.5 * var(20_000, seed=1)
    monitor = ResidualMonitor(confidence=0.95).fit(var(500))
    assert monitor.alarms(healthy).mean() > 0.3
    assert monitor.calibrate(healthy).alarms(healthy).mean() == pytest.approx(0.05, abs=0.001)
    assert 0.035 < monitor.alarms(1.5 * var(20_000, seed=2)).mean() < 0.065
    with pytest.raises(InputError, match="at least 20"):
        monitor.calibrate(healthy[:19])


@pytest.mark.parametrize("kind", ["level", "noise", "stuck"])
@pytest.mark.parametrize("column", [1, 3])
def test_a_fault_too_small_for_single_rows_is_caught_and_named(monitor, kind, column):
    new = var(600, seed=1)
    noise = 0.8 * np.random.default_rng(2).normal(size=400)
    new[200:, column] += {"level": 1.0, "noise": noise, "stuck": -new[200:, column]}[kind]
    over = (monitor.statistics(new) > monitor.limits_)[300:].mean()
    assert over[f"{kind}_64"] > 0.95
    assert over["spe"] < 0.5
    assert np.mean(monitor.contributions(new)[300:].argmax(axis=1) == column) > 0.9


@pytest.mark.parametrize("size", [30, 1e6, 1e90])
def test_a_large_shift_alarms_throughout_with_its_column_on_top(monitor, size):
    for shift in size * np.eye(4):
        new = var(300, seed=1) + shift * (np.arange(300) >= 50)[:, None]
        assert monitor.alarms(new)[50:].all()
        assert np.mean(monitor.contributions(new)[50:].argmax(axis=1) == shift.argmax()) > 0.98


def test_a_step_smaller_than_the_offsets_of_groups_is_caught_within_its_group():
    def draw(seed):
        offsets = 10 * np.random.default_rng([seed, 1]).normal(size=(40, 4))
        set_up = np.arange(40) % 3 * 0.1  # constant within each group
        return np.column_stack([var(150, seed, 40) + offsets.repeat(150, axis=0), set_up.repeat(150)])

    groups, late = np.arange(6000) // 150, np.arange(6000) % 150 >= 80
    faulty = draw(1) + 3 * np.outer(late, np.eye(5)[3])
    monitor, blind = (ResidualMonitor(baseline_rows=rows).fit(draw(0), groups=groups) for rows in (32, 0))
    assert monitor.alarms(draw(1), groups).mean() < 0.02
    assert monitor.alarms(faulty, groups)[late].mean() > 0.9 > 0.1 > blind.alarms(faulty, groups)[late].mean()
    assert np.mean(monitor.contributions(faulty, groups)[late].argmax(axis=1) == 3) > 0.9


def test_baseline_contrasts_are_helmerts():
    rows = var(12)
    found = within_groups(series.Series(np.vstack([rows, rows]) / 10, np.tile(np.arange(12), 2)), 20).z
    np.testing.assert_allclose(found[13:], -helmert(12) @ rows / 10, atol=1e-12)


def test_one_wild_row_is_forgotten_however_large(monitor):
    new = var(300, seed=1)
    before = monitor.alarms(new)
    new[100, 1] = 1e9
    assert monitor.alarms(new)[100]
    assert (monitor.alarms(new) & ~before)[200:].sum() < 5


@pytest.mark.parametrize("kind", ["level", "noise", "stuck"])
def test_the_alarm_lasts_as_long_as_the_fault_and_then_clears(monitor, kind):
    new = var(700, seed=1)
    new[100:400, 3] += {"level": 5, "noise": 4 * var(300, seed=2)[:, 3], "stuck": -new[100:400, 3]}[kind]
    alarms = monitor.alarms(new)
    assert alarms[110:400].all()
    assert alarms[470:600].mean() < 0.04


def warming(seed):
    """Beside the settled columns: two thermometers on one warming part, and a random walk that starts off."""
    rng, rows = np.random.default_rng(seed), np.arange(1500)
    heat = 10 * -np.expm1(-rows / 1000)[:, None] + 0.05 * rng.normal(size=(1500, 2))
    return np.column_stack([var(1500, seed), heat, np.cumsum(rng.normal(0.1, 1, 1500))])


def test_columns_that_drifted_in_training_may_drift_on_and_are_still_watched():
    runs = [warming(seed) for seed in range(8)]
    fits = [(ResidualMonitor().fit(rows[:400]), rows[400:]) for rows in runs]
    assert np.median([monitor.alarms(new).mean() for monitor, new in fits]) < 0.02
    for column, shift in {3: 2, 4: 0.5}.items():  # a settled column; one of the thermometers, by far less than it warms
        fault = shift * np.outer(np.arange(1100) >= 500, np.eye(7)[column])
        assert np.median([monitor.alarms(new + fault)[520:].mean() for monitor, new in fits]) > 0.95


def test_a_wild_training_value_does_not_blind_its_own_column():
    X = var(500)
    X[250, 3] = 9999
    assert ResidualMonitor().fit(X).alarms(var(300, seed=1) + 2 * np.eye(4)[3])[50:].mean() > 0.95


def test_a_row_depends_only_on_earlier_rows_of_its_group(monkeypatch):
    monitor = ResidualMonitor().fit(var(500), groups=np.arange(500) // 50)
    new, groups = var(200, seed=1), np.random.default_rng(0).choice(list("abc"), 200)
    together = monitor.statistics(new, groups).to_numpy(), monitor.contributions(new, groups)
    monkeypatch.setattr(series, "BLOCK_ROWS", 7)
    for group in "abc":
        rows = np.flatnonzero(groups == group)[:40]
        np.testing.assert_allclose(monitor.statistics(new[rows]), together[0][rows], atol=1e-9)
        np.testing.assert_allclose(monitor.contributions(new[rows]), together[1][rows], atol=1e-9)


def test_the_fit_ignores_units_column_order_and_interleaving():
    X, new, groups = var(100, n_groups=6), var(200, seed=1), np.repeat(np.arange(6), 100)
    mixed, order, units = np.arange(600).reshape(6, 100).T.ravel(), [2, 0, 3, 1], np.array([1e-3, 1, 50, 1e4])
    plain = ResidualMonitor().fit(X, groups=groups)
    other = ResidualMonitor().fit(X[mixed][:, order] * units + 7, groups=groups[mixed])
    np.testing.assert_allclose(other.anomaly_score(new[:, order] * units + 7), plain.anomaly_score(new), rtol=1e-6)


@pytest.mark.parametrize("settings", [{}, {"lags": 0, "baseline_rows": 0}, {"lags": 4, "scales": ()}])
def test_stream_gives_the_batch_results(settings):
    X, new = var(500), var(90, seed=1)
    new[60:, 0] += 15
    groups = [1] * 15 + [2, 1] * 20 + [3] * 35
    monitor = ResidualMonitor(**settings).fit(X, X[:, 0], np.arange(500) // 50)
    stream, readings = monitor.stream(), []
    for row, group in zip(new, groups, strict=True):
        with pytest.raises(InputError, match="missing"):
            stream.update(row * np.nan, group)
        readings.append(stream.update(row, group))
        stream = pickle.loads(pickle.dumps(stream))
    found = pd.DataFrame([each.statistics for each in readings])
    pd.testing.assert_frame_equal(found, monitor.statistics(new, groups), rtol=1e-9, atol=1e-9)
    assert [each.verdict for each in readings] == list(monitor.verdicts(new, groups))


def test_quality_is_predicted_from_the_past_and_sets_the_verdict():
    rng = np.random.default_rng(0)
    X, new = rng.normal(size=(2, 2000, 4))
    y = 5 + 2 * X[:, 0] - np.roll(X[:, 1], 1) + 0.05 * rng.normal(size=2000)
    monitor = ResidualMonitor().fit(X, y)
    expected = 5 + 2 * new[:, 0] - np.r_[0, new[:-1, 1]] * (np.arange(2000) % 10 > 0)
    np.testing.assert_allclose(monitor.predict(new, np.arange(2000) // 10), expected, atol=0.25)
    assert np.mean(monitor.verdicts(new + 8 * np.eye(4)[0]) == "quality-related") > 0.99
    assert np.mean(monitor.verdicts(new + 8 * np.eye(4)[3]) == "quality-unrelated") > 0.99
    assert ResidualMonitor().fit(X, np.column_stack([y, -y])).predict(new).shape == (2000, 2)
    with pytest.raises(InputError, match="without quality"):
        monitor.fit(X).predict(new)


@pytest.mark.parametrize("level", [0.0, 24130.7])
def test_constant_and_collinear_columns_are_idle_until_they_break(level):
    def widen(rows):
        return np.column_stack([rows, np.full(len(rows), level), rows[:, 1], rows[:, 0] - 2 * rows[:, 2]])

    monitor, new = ResidualMonitor().fit(widen(var(1500))), widen(var(3000, seed=1))
    assert monitor.alarms(new).mean() < 0.02
    for column, culprits in {4: {4}, 5: {1, 5}, 6: {0, 2, 6}}.items():
        broken = new + (0.01 + level * 0.001) * np.eye(7)[column]
        assert monitor.alarms(broken).all()
        assert set(monitor.contributions(broken).argmax(axis=1)) <= culprits


@pytest.mark.parametrize("oddity", ["rare flag", "outlier", "held value"])
def test_an_odd_training_column_does_not_blind_the_others(oddity):
    X, new = (np.column_stack([var(1000, seed), np.zeros(1000)]) for seed in (0, 1))
    if oddity != "rare flag":
        hold = 5 if oddity == "held value" else 1
        X[:, 4], new[:, 4] = np.random.default_rng(0).normal(size=(2, 1000 // hold)).repeat(hold, axis=1)
    if oddity != "held value":
        X[500, 4] = 1000
    monitor = ResidualMonitor().fit(X)
    assert monitor.alarms(new).mean() < 0.03
    assert monitor.alarms(new + 1.5 * np.eye(5)[3])[50:].mean() > 0.95


@pytest.mark.parametrize(
    ("shape", "groups"),
    [((10, 1), None), ((10, 40), None), ((10, 3), [0] * 7 + [1] * 3), ((12, 3), range(12)), ((50, 3), [0] * 49 + [1])],
)
def test_the_smallest_training_sets_work(shape, groups):
    rng = np.random.default_rng(0)
    monitors = [ResidualMonitor().fit(rng.normal(size=shape), rng.normal(size=shape[0]), groups) for _ in range(10)]
    new = rng.normal(size=(500, shape[1]))
    assert np.mean([monitor.alarms(new) for monitor in monitors]) < 0.05
    assert all(monitor.alarms(new + 100).all() for monitor in monitors)


def test_frames_cloning_and_bad_input():
    frame = pd.DataFrame(var(200), columns=list("abcd"), index=np.arange(200) * 0.02)
    monitor = ResidualMonitor(lags=1).fit(frame, frame.a, np.arange(200) // 40)
    expected = pd.DataFrame(monitor.contributions(frame.to_numpy()), index=frame.index, columns=frame.columns)
    pd.testing.assert_frame_equal(monitor.contributions(frame[list("dcba")].assign(coil="A7")), expected)
    for call in (monitor.statistics, monitor.contributions, monitor.alarms, monitor.predict):
        assert len(call(frame.iloc[:0])) == 0
    broken = frame.assign(c=frame.c.mask(np.arange(200) == 7))
    for call in (monitor.alarms, monitor.contributions, monitor.calibrate, monitor.predict, monitor.fit):
        with pytest.raises(InputError, match="column 'c', row 7"):
            call(broken)
    for twin in (clone(monitor).fit(frame, frame.a, np.arange(200) // 40), pickle.loads(pickle.dumps(monitor))):
        np.testing.assert_array_equal(twin.anomaly_score(frame), monitor.anomaly_score(frame))
    with pytest.raises(NotFittedError):
        clone(monitor).alarms(frame)
    with pytest.raises(InputError, match="at most 1000 columns"):
        ResidualMonitor().fit(np.zeros((20, 1001)))


@pytest.mark.parametrize(
    "setting", [{"confidence": 99}, {"lags": -1}, {"baseline_rows": None}, {"scales": 4}, {"scales": [0.1]}]
)
def test_bad_settings_are_named(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        ResidualMonitor(**setting).fit(var(50))


def test_without_quality_no_verdict_speaks_of_it():
    X = np.random.default_rng(0).normal(size=(300, 3))
    monitor = ResidualMonitor().fit(X, X[:, 0]).fit(X)
    assert set(monitor.verdicts(X + 20)) == {monitor.stream().update(X[0] + 20).verdict} == {"abnormal"}


@pytest.mark.parametrize(("count", "rows"), [(100, 8), (20, 80)])
def test_limits_from_short_groups_hold_on_long_ones(count, rows):
    process, rng = Process(offsets=1), np.random.default_rng(0)
    X, groups = process.draw(0, rng, count, rows)
    monitor = ResidualMonitor().fit(X, groups=groups)
    assert monitor.alarms(*process.draw(0, rng, 10, 600)).mean() < 0.02
    new, stream = process.draw(0, rng, 1, 200)[0], monitor.stream()
    new[100:, 0] += 15
    assert monitor.alarms(new)[100:].mean() > 0.9
    assert [stream.update(row).score for row in new] == pytest.approx(monitor.anomaly_score(new))
