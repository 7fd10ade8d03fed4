import numpy as np
import pytest

from millbench.methods import KPLSMonitor, PCAMonitor, PLSMonitor, TPLSMonitor
from millbench.methods.monitoring.selection import assign_folds


def shifted(rows, column, deviations):
    moved = rows.copy()
    moved[:, column] += deviations * rows[:, column].std()
    return moved


@pytest.mark.parametrize(("confidence", "curvature"), [(0.99, 0), (0.95, 0), (0.99, 1)])
def test_false_alarms_are_near_the_confidence_level(any_monitor, process, confidence, curvature):
    monitor = any_monitor(confidence=confidence).fit(*process(1500, curvature=curvature))
    new, _ = process(10_000, seed=1)
    rates = (monitor.statistics(new) > monitor.limits_).mean() / (1 - confidence)
    assert rates.between(0.5, 1.9).all(), rates
    assert 0.7 * rates.sum() < monitor.alarms(new).mean() / (1 - confidence) <= rates.sum() + 1e-9


@pytest.mark.parametrize("setting", [{}, {"curvature": 1}, {"own_noise": 0.3}, {"n_inputs": 49, "own_noise": 30}])
def test_shift_in_the_main_driver_is_quality_related_with_it_on_top(quality_monitor, process, setting):
    monitor = quality_monitor().fit(*process(800, **setting))
    new, _ = process(200, seed=1, **setting)
    for deviations in (6, -6, 15, 50, 1e6):
        rows = shifted(new, 0, deviations)
        least = 0.95 if abs(deviations) == 6 else 1
        assert np.mean(monitor.verdicts(rows) == "quality-related") >= least, deviations
        assert np.mean(monitor.contributions(rows).argmax(axis=1) == 0) >= least, deviations


def test_a_driver_with_no_linear_effect_is_still_quality_related():
    rng = np.random.default_rng(0)
    X, new = rng.normal(size=(800, 5)), rng.normal(size=(200, 5))
    monitor = KPLSMonitor().fit(X, np.cos(1.5 * X[:, 2]) + 0.1 * rng.normal(size=800))
    for deviations in (6, 15, 50):
        assert np.mean(monitor.verdicts(shifted(new, 2, deviations)) == "quality-related") > 0.95
        assert np.mean(monitor.contributions(shifted(new, 2, deviations)).argmax(axis=1) == 2) > 0.95


def test_shift_in_any_input_alarms_with_it_on_top(any_monitor, process):
    monitor = any_monitor().fit(*process(500))
    new, _ = process(100, seed=1)
    for column in range(8):
        for deviations in (10, 1000):
            rows = shifted(new, column, deviations)
            assert monitor.alarms(rows).all()
            assert np.mean(monitor.contributions(rows).argmax(axis=1) == column) > 0.95


@pytest.mark.parametrize("monitor", [PLSMonitor(1), KPLSMonitor(1), TPLSMonitor()])
def test_shift_in_an_idle_input_is_quality_unrelated(process, monitor):
    monitor.fit(*process(1000, own_noise=30))
    new, _ = process(200, seed=1, own_noise=30)
    assert np.mean(monitor.verdicts(shifted(new, 5, 8)) == "quality-unrelated") > 0.9


def test_score_alarm_and_verdict_agree(any_monitor, process):
    monitor = any_monitor().fit(*process(300))
    rows = shifted(process(500, seed=1)[0], 0, 2)
    over = monitor.statistics(rows) > monitor.limits_
    assert 0.05 < over.any(axis=1).mean() < 0.95
    np.testing.assert_array_equal(monitor.alarms(rows), over.any(axis=1))
    np.testing.assert_array_equal(monitor.anomaly_score(rows) > 1, over.any(axis=1))
    np.testing.assert_array_equal(monitor.verdicts(rows) == "stable", ~over.any(axis=1))
    knows_quality = hasattr(monitor, "predict")
    np.testing.assert_array_equal(monitor.verdicts(rows) == "quality-related", over.t2 & knows_quality)
    assert ("abnormal" in monitor.verdicts(rows)) != knows_quality


def test_pca_finds_the_number_of_factors(process):
    assert PCAMonitor().fit(process(500, n_inputs=20, own_noise=0.3)[0]).n_components_ == 3


def test_sigma_narrows_for_a_curved_relation(process):
    straight, curved = (KPLSMonitor().fit(*process(800, curvature=curvature)) for curvature in (0, 2))
    assert curved.sigma_ < straight.sigma_ / 2


def test_folds_are_whole_groups_or_contiguous_blocks():
    coils = np.random.default_rng(0).integers(12, size=300)
    folds = assign_folds(coils)
    assert set(folds) == set(range(5))
    assert all(len(set(folds[coils == coil])) == 1 for coil in range(12))
    assert list(assign_folds(np.zeros(10, dtype=int))) == [0, 0, 1, 1, 2, 2, 3, 3, 4, 4]


def test_groups_stop_cross_validation_from_rewarding_memorised_coils():
    # y is a coil's own level, which only a fold that has seen the coil can predict.
    rng = np.random.default_rng(0)
    coils = np.tile(np.arange(30), 20)
    chosen = []
    for _ in range(15):
        X = rng.normal(size=(30, 40))[coils] + 0.1 * rng.normal(size=(600, 40))
        y = rng.normal(size=30)[coils]
        chosen.append([PLSMonitor().fit(X, y, groups=groups).n_components_ for groups in (coils, None)])
    with_groups, without = np.median(chosen, axis=0)
    assert with_groups <= 2 < 5 < without
