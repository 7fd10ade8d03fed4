import pickle
import pkgutil
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

from millbench.methods.catalogue import METHODS, DoesNotApplyError
from millbench.methods.line_monitoring import LineMonitor
from millbench.records.coil import Coil
from millbench.records.errors import InputError
from millbench.records.line import Line, Stage

MONITORS = [name for name, entry in METHODS.items() if entry.target.endswith(":LineMonitor")]
PLAIN = ["zscore", "pca", "pls", "tpls", "kpls", "pls-line", "kpls-line", "pls-ewma"]


def build(name):
    return pkgutil.resolve_name(METHODS[name].target)(**METHODS[name].parameters)


def without_gauge(coil):
    return replace(coil, signals=coil.signals.drop(columns="thickness_mm"))


@pytest.fixture(scope="module")
def mill(toy_mill):
    return toy_mill()


@pytest.fixture(scope="module")
def fitted(mill):
    training, limits = mill.coils(range(20)), mill.coils(range(20, 36))

    @cache
    def fit(name):
        method = build(name)
        method.fit(mill.line, training, limits)
        return pickle.loads(pickle.dumps(method))

    return fit


@pytest.mark.parametrize("name", ["random", *MONITORS])
def test_false_alarms_are_near_one_per_cent(mill, fitted, name):
    alarms = [fitted(name).detect(without_gauge(coil)).alarm for coil in mill.coils(range(100, 130))]
    assert 0.003 < np.concatenate(alarms).mean() < 0.025


@pytest.mark.parametrize("name", ["random", *MONITORS])
@pytest.mark.parametrize("product", ["thin", "new"])
def test_later_samples_change_no_score(mill, fitted, name, product):
    coil = without_gauge(mill.coil(50, product, "f3_gap_mm", 5))
    whole = fitted(name).detect(coil)
    assert len(whole.score) == len(coil.signals)
    for count in (1, 20, 75, 118, 125, 200, 310, 460, 530, len(coil.signals) - 3):
        early = fitted(name).detect(replace(coil, signals=coil.signals[:count]))
        np.testing.assert_allclose(early.score, whole.score[:count], rtol=1e-6)


@pytest.mark.parametrize("name", PLAIN)
@pytest.mark.parametrize(
    ("channel", "stand", "product"),
    [("f3_gap_mm", 3, "thin"), ("f6_bending_kn", 6, "thick"), ("fdt_c", 7, "thin"), ("f2_force_kn", 2, "new")],
)
def test_a_step_is_caught_and_blamed_on_its_channel(mill, fitted, name, channel, stand, product):
    coil = without_gauge(mill.coil(51, product, channel, 12))
    alarm, time_s = fitted(name).detect(coil).alarm, coil.signals.time_s
    assert alarm[time_s < 30].mean() < 0.1
    assert alarm[time_s > 42].mean() > 0.95
    isolation = fitted(name).isolate(coil)
    assert (isolation.channels[0], isolation.stands[0]) == (channel, stand)
    assert sorted(isolation.stands) == list(range(1, 8))
    assert len(set(isolation.channels)) == len(isolation.channels) >= 43


def test_a_whole_line_row_counts_once_its_piece_has_reached_the_exit(mill, fitted):
    coil = mill.coil(52, channel="f1_bending_kn", size=50)
    transit_s = coil.signals.time_s[coil.signals.fdt_c > 0].min()
    first_s = [coil.signals.time_s[fitted(name).detect(coil).score > 10].min() for name in ("pls", "pls-line")]
    assert first_s == pytest.approx([30, 30 + transit_s], abs=0.15)


@pytest.mark.parametrize("name", ["pls", "tpls", "kpls", "wkpls"])
def test_the_last_gap_is_quality_related(mill, fitted, name):
    coil = mill.coil(53, channel="f7_gap_mm", size=12)
    assert fitted(name).detect(coil).quality_related[310:].mean() > 0.95


def test_total_pls_calls_an_idle_channel_unrelated_and_pca_does_not_say(mill, fitted):
    coil = mill.coil(53, channel="f7_bending_kn", size=12)
    assert fitted("tpls").detect(coil).quality_related[310:].mean() < 0.1
    assert fitted("pca").detect(coil).quality_related is None


def test_the_diagnosis_follows_a_fault_downstream(mill, fitted):
    diagnosis = fitted("zscore").diagnose(mill.coil(54, channel="f2_gap_mm", size=25))
    assert [(each.stand, each.primary) for each in diagnosis.path[:3]] == [
        (2, "f2_gap_mm"),
        (3, "f3_entry_thickness_mm"),
        (4, "f4_entry_thickness_mm"),
    ]
    assert diagnosis.path[0].start_s == pytest.approx(30, abs=0.15)
    assert diagnosis.channels[:2] == ["f2_gap_mm", "f3_entry_thickness_mm"]
    assert "F2 from 30.0 s" in str(diagnosis)


def test_charts_hold_the_score(mill, fitted):
    coil = mill.coil(55)
    charts = fitted("pls").charts(coil)
    assert list(charts["F4"]) == ["t2", "spe"]
    np.testing.assert_array_equal(charts.max(axis=1), fitted("pls").detect(coil).score)


def test_only_the_variants_on_every_channel_see_torque(mill, fitted):
    coil = mill.coil(56, channel="f4_torque_knm", size=12)
    assert fitted("pls").detect(coil).alarm[310:].mean() < 0.05
    assert fitted("pls-all").isolate(coil).channels[0] == "f4_torque_knm"


def test_weights_are_coefficient_times_standard_deviation(fitted):
    section = fitted("wkpls").sections_[0]
    weights = dict(zip(section.section.places, section.monitor.weights_, strict=True))
    assert weights["f1_gap_mm"] / weights["f1_bending_kn"] == pytest.approx(0.5 * 0.02 / (1e-4 * 5), rel=0.05)
    assert weights["f1_force_kn"] == pytest.approx(weights["f1_entry_thickness_mm"])  # the median stands in


def test_published_weights_are_table_4_times_table_5(fitted):
    monitors = [section.monitor for section in fitted("wkpls-published").sections_]
    np.testing.assert_allclose([each.weights_[0] for each in monitors], [1.09, 1.72, 6.37, 3.04, 2.99, 1, 0.38], 0.01)
    np.testing.assert_allclose(monitors[0].weights_[2:], [24.6, 1.204, 24.1, 1.2, 2.63], 0.01)
    assert {each.sigma_ for each in monitors} == {16}


def test_weights_that_do_not_exist_are_a_skip(toy_mill):
    short = toy_mill(stand_count=5)
    coils = short.coils(range(8))
    build("wkpls").fit(short.line, coils, [])
    with pytest.raises(DoesNotApplyError, match="has 5"):
        build("wkpls-published").fit(short.line, coils, [])
    with pytest.raises(DoesNotApplyError, match="no influence coefficients"):
        build("wkpls").fit(short.line.model_copy(update={"influence": {}}), coils, [])


def test_bad_coils_and_settings_are_named(mill, fitted):
    coil = mill.coil(57)
    with pytest.raises(InputError, match=r"'coil 57'.*'f2_gap_mm'"):
        fitted("pls").detect(replace(coil, signals=coil.signals.drop(columns="f2_gap_mm")))
    with pytest.raises(InputError, match="Did you mean 'kpls'"):
        LineMonitor("kplss")
    with pytest.raises(InputError, match="at least one"):
        LineMonitor().fit(mill.line, [], [])
    in_meganewtons = coil.signals.assign(**{f"f{stand}_force_kn": 20.0 for stand in mill.stands})
    with pytest.raises(InputError, match="forces are in kN"):
        LineMonitor().fit(mill.line, [replace(coil, signals=in_meganewtons)], [])


def test_one_run_of_a_process_without_stands_gives_the_published_rates(reference_data):
    folder = reference_data / "tennessee-eastman"
    names = [f"x{number}" for number in range(1, 53)]
    line = Line(
        format=1,
        name="Tennessee Eastman",
        origin="imported",
        sample_period_s=180,
        units={},
        stages=(Stage(name="plant", channels=tuple(names)),),
        quality_channel="x35",
        gauges=tuple(names[22:41]),
    )

    def run(values):
        return Coil("run", {}, pd.DataFrame(values, columns=names).assign(time_s=180.0 * np.arange(len(values))))

    method = LineMonitor("pls", n_components=6)
    method.fit(line, [run(np.loadtxt(folder / "d00.dat").T)], [])
    for fault, percent in pd.read_csv(folder / "yin2012.csv", index_col="fault").pls_6.items():
        alarm = method.detect(run(np.loadtxt(folder / f"d{fault:02}_te.dat"))).alarm
        assert abs(alarm[160:].sum() - round(8 * percent)) <= 1
    cooling_water = method.isolate(run(np.loadtxt(folder / "d04_te.dat")))
    assert (cooling_water.channels[0], cooling_water.stands) == ("x51", [])
