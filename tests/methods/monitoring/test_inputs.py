import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from millbench.methods import KPLSMonitor, PLSMonitor
from millbench.records.errors import InputError


@pytest.mark.parametrize("level", [0.0, 0.1, 24130.7])
def test_constant_column_is_idle_until_it_moves(any_monitor, process, level):
    X, y = process(200)
    wider = np.column_stack([X, np.full(200, level)])
    monitor = any_monitor(3).fit(wider, y)
    np.testing.assert_allclose(monitor.anomaly_score(wider), any_monitor(3).fit(X, y).anomaly_score(X), rtol=1e-6)
    wider[:, -1] = level * 1.001 + 0.001
    assert monitor.alarms(wider).all()
    assert (monitor.contributions(wider).argmax(axis=1) == 8).all()


def test_duplicate_columns_keep_the_false_alarm_rate_and_hide_no_shift(any_monitor, process):
    (X, y), (new, _) = process(600), process(2000, seed=1)
    X, new = X[:, [*range(8), 2]], new[:, [*range(8), 2]]
    monitor = any_monitor().fit(X, y)
    assert 0.005 < monitor.alarms(new).mean() < 0.07
    new[:, 8] += 10 * X[:, 8].std()
    assert monitor.alarms(new).all()


def test_fewer_rows_than_inputs_keep_false_alarms_low(any_monitor, process):
    X, y = process(30, n_inputs=60)
    monitor = any_monitor().fit(X, y)
    assert monitor.alarms(X).mean() < 0.1
    new, _ = process(1000, seed=1, n_inputs=60)
    assert monitor.alarms(new).mean() < 0.1
    new[:, 5] += 30 * new[:, 5].std()
    assert monitor.alarms(new).all()


@pytest.mark.parametrize("smoothing", [None, 0.3])
def test_a_single_input_works(any_monitor, process, smoothing):
    X, y = process(300)
    monitor = any_monitor(smoothing=smoothing).fit(X[:, :1], y)
    assert monitor.alarms(X[:, :1]).mean() < 0.08
    assert monitor.alarms(X[:, :1] + 1).all()
    assert np.isfinite(monitor.contributions(X[:, :1])).all()


@pytest.mark.parametrize("bad", [np.nan, np.inf, 1e300])
def test_missing_values_are_named(any_monitor, process, bad):
    X, y = process(50)
    frame = pd.DataFrame(X, columns=list("abcdefgh"))
    monitor = any_monitor(2).fit(frame, y)
    before = monitor.anomaly_score(frame)
    broken = frame.copy()
    broken.loc[7, "c"] = bad
    for call in (monitor.alarms, monitor.contributions, monitor.calibrate, lambda rows: monitor.fit(rows, y)):
        with pytest.raises(InputError, match="column 'c', row 7"):
            call(broken)
    np.testing.assert_array_equal(monitor.anomaly_score(frame), before)


def test_bad_training_data_is_refused(process):
    X, y = process(50)
    for arguments, message in [
        ((X,), "requires y"),
        ((X, y[1:]), "49 rows"),
        ((X, np.where(y > 0, y, np.nan)), "y has a missing"),
        ((X, np.ones(50)), "y is constant"),
        ((np.ones((50, 3)), y), "X is constant"),
        ((X[:5], y[:5]), "at least 10"),
        ((X[:, 0], y), "rows x columns"),
        ((pd.DataFrame(X).assign(grade="Q345B"), y), "Q345B"),
        ((pd.DataFrame(X).assign(time=pd.Timestamp("2026-01-01")), y), "'time'"),
        ((X, y, [1, 2]), "one label"),
        ((X, y, [None] + [1] * 49), "no label for row 0"),
    ]:
        with pytest.raises(InputError, match=message):
            PLSMonitor().fit(*arguments)
    with pytest.raises(InputError, match="at most 2"):
        PLSMonitor(3).fit(X[:, [0, 1, 1]], y)


@pytest.mark.parametrize(
    "setting",
    [
        {"n_components": 0},
        {"n_components": 2.5},
        {"n_components": 49},
        {"confidence": 99},
        {"smoothing": 0},
        {"smoothing": 5},
        {"kernel": "poly"},
        {"sigma": -1},
        {"n_landmarks": 1},
    ],
)
def test_bad_settings_are_named(process, setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        KPLSMonitor(**setting).fit(*process(50))


def test_frames_are_matched_by_name_and_keep_their_labels(any_monitor, process):
    X, y = process(100)
    frame = pd.DataFrame(X, columns=list("abcdefgh"), index=np.arange(100) * 0.02)
    monitor = any_monitor(2).fit(frame, y)
    shuffled = frame[list("hgfedcba")].assign(coil="A7")
    expected = pd.DataFrame(monitor.contributions(X), index=frame.index, columns=frame.columns)
    pd.testing.assert_frame_equal(monitor.contributions(shuffled), expected)
    assert monitor.statistics(shuffled).index.equals(frame.index)
    assert monitor.contributions(frame.iloc[:0]).shape == (0, 8)
    with pytest.raises(InputError, match="'d'"):
        monitor.alarms(frame.drop(columns="d"))
    with pytest.raises(InputError, match="7 features"):
        monitor.alarms(X[:, 1:])


def test_monitors_clone_and_pickle(any_monitor, process):
    X, y = process(100)
    monitor = any_monitor(2, confidence=0.9, smoothing=0.5).fit(X, y)
    with pytest.raises(NotFittedError):
        clone(monitor).alarms(X)
    for twin in (clone(monitor).fit(X, y), pickle.loads(pickle.dumps(monitor))):
        np.testing.assert_array_equal(twin.anomaly_score(X), monitor.anomaly_score(X))


def test_importing_methods_loads_no_family():
    code = "import sys, millbench.methods; print('sklearn' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
