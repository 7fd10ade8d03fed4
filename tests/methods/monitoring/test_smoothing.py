import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from millbench.methods import PLSMonitor
from millbench.records.errors import InputError


def test_smoothing_is_an_ewma_within_each_group(process):
    X, y = process(300)
    healthy, _ = process(200, seed=1)
    new, _ = process(60, seed=2)
    groups = np.array(list("aab" * 10 + "c" * 30))
    plain, smoothed = PLSMonitor(3).fit(X, y), PLSMonitor(3, smoothing=0.2).fit(X, y).calibrate(healthy)
    start = plain.statistics(healthy).mean().to_frame().T
    for group in "abc":
        series = pd.concat([start, plain.statistics(new[groups == group])])
        expected = series.ewm(alpha=0.2, adjust=False).mean()[1:]
        np.testing.assert_allclose(smoothed.statistics(new, groups)[groups == group], expected)


def test_smoothed_limits_hold_and_catch_a_small_shift(any_monitor, process):
    X, y = process(8000)
    plain, smoothed = any_monitor(3).fit(X, y), any_monitor(3, smoothing=0.1).fit(X, y)
    new, _ = process(15_000, seed=1)
    assert (smoothed.statistics(new) > smoothed.limits_).mean().between(0.002, 0.025).all()
    new = new[:1000] + np.eye(8)[0] * 2 * X[:, 0].std()
    assert np.mean(~smoothed.alarms(new)) < np.mean(~plain.alarms(new)) / 2


def test_calibration_corrects_limits_fitted_on_subsampled_rows():
    rng = np.random.default_rng(0)
    training, healthy, new = (lfilter([1], [1, -0.9], rng.normal(size=(60_000, 5)), axis=0) for _ in range(3))
    monitor = PLSMonitor(2, smoothing=0.1).fit(training[::50], training[::50, 0] + rng.normal(size=1200))
    assert (monitor.statistics(new) > monitor.limits_).mean().min() > 0.05
    coils = np.arange(60_000) // 3000
    monitor.calibrate(healthy, groups=coils)
    assert (monitor.statistics(new, groups=coils) > monitor.limits_).mean().between(0.005, 0.016).all()
    with pytest.raises(InputError, match="at least 100"):
        monitor.calibrate(healthy[:99])


@pytest.mark.parametrize("smoothing", [None, 0.2])
def test_stream_gives_the_batch_results(any_monitor, process, smoothing):
    monitor = any_monitor(3, smoothing=smoothing).fit(*process(200))
    new, _ = process(60, seed=1)
    new[40:, 0] += 1
    groups = [1] * 15 + [2, 1] * 10 + [3] * 25
    stream = monitor.stream()
    readings = [stream.update(row, group) for row, group in zip(new, groups, strict=True)]
    np.testing.assert_allclose(pd.DataFrame([each.statistics for each in readings]), monitor.statistics(new, groups))
    np.testing.assert_allclose([each.score for each in readings], monitor.anomaly_score(new, groups))
    assert [each.alarm for each in readings] == list(monitor.alarms(new, groups))
    assert [each.verdict for each in readings] == list(monitor.verdicts(new, groups))


def test_stream_takes_named_samples_and_survives_a_bad_one(process):
    X, y = process(200)
    frame = pd.DataFrame(X, columns=list("abcdefgh"))
    monitor = PLSMonitor(3, smoothing=0.2).fit(frame, y)
    stream = monitor.stream()
    stream.update(frame.iloc[0])
    with pytest.raises(InputError, match="'c'"):
        stream.update({**frame.iloc[1], "c": None})
    reading = stream.update({"coil": "A7", **frame.iloc[1][::-1]})
    assert reading.score == pytest.approx(monitor.anomaly_score(frame)[1])
