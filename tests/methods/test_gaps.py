"""Simulated coils with gaps cut into them, against the same coils whole."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter

from millbench.methods import LineMonitor, RelationMonitor
from millbench.records.channels import stand_of
from millbench.records.coil import Coil
from millbench.records.line import Line, Stage
from millbench.records.views.shape import coil_segments
from millbench.records.views.temperature import temperature_view
from millbench.scenarios import Scenario, simulate

ONSET_S, SECOND = 25.0, 5  # samples
STATIONS = (*range(1, 8), None)  # the last is all that belongs to no stand
short_gaps = st.tuples(
    st.sampled_from(STATIONS), st.sampled_from(["start", "head", "body", "tail"]), st.integers(0, SECOND - 1)
)


def with_gap(coil, station, start, stop, reading=np.nan):
    signals = coil.signals.copy()
    signals.loc[start : stop - 1, [name for name in signals.columns[1:] if stand_of(name) == station]] = reading
    return replace(coil, signals=signals)


def with_short_gap(coil, station, where, lead):
    loaded = np.flatnonzero(coil.signals[f"f{station or 7}_force_kn"] > 1000)
    start = {"start": 0, "head": loaded[0], "body": 200, "tail": loaded[-1]}[where] - lead
    return with_gap(coil, station, start, start + SECOND)


@pytest.fixture(scope="module")
def rolled(tmp_path_factory):
    def roll(seed, **settings):
        scenario = Scenario(mill="hsm1580", product="q345b-3.00x866", sample_period_s=1 / SECOND, **settings)
        data = simulate(scenario, tmp_path_factory.mktemp("coils"), seed)
        return data.line, list(data.read())

    line, (*healthy, sound) = roll(7, campaigns=10, coils=4)
    fault = {"name": "bending_error", "stand": 3, "severity": 1.0, "start_s": ONSET_S}
    return line, healthy, sound, roll(8, coils=1, faults=[fault])[1][0]


@pytest.fixture(
    scope="module",
    params=[LineMonitor("pls", inputs="all"), LineMonitor("pca", scope="line", smoothing=0.1), RelationMonitor()],
    ids=["pls", "pca-line-ewma", "residual"],
)
def method(request, rolled):
    line, healthy, *_ = rolled
    gappy = [with_gap(coil, STATIONS[n % 8], 7 * n, 7 * n + SECOND) for n, coil in enumerate(healthy)]
    gappy[1], gappy[2] = with_gap(gappy[1], 2, 0, 9999, np.inf), with_gap(gappy[2], None, 0, 9999)
    request.param.fit(line, gappy)
    return request.param


def added_alarms(method, coil, gappy):
    return np.count_nonzero(method.detect(gappy).alarm & ~method.detect(coil).alarm)


@given(short_gaps)
def test_a_short_gap_raises_no_alarm_and_hides_no_fault(rolled, method, gap):
    *_, sound, faulty = rolled
    assert added_alarms(method, sound, with_short_gap(sound, *gap)) <= 2
    gappy = with_short_gap(faulty, *gap)
    assert method.detect(gappy).alarm[(faulty.signals["time_s"] > ONSET_S + 5)].mean() > 0.9
    assert method.isolate(gappy).channels[0] == method.isolate(faulty).channels[0]


@pytest.mark.parametrize("station", STATIONS)
def test_an_outage_raises_no_alarm_and_leaves_the_other_stands_watched(rolled, method, station):
    *_, sound, faulty = rolled
    for start, stop in ((0, 9999), (100, 200)):
        assert added_alarms(method, sound, with_gap(sound, station, start, stop, np.inf)) <= 2
        assert station == 3 or method.detect(with_gap(faulty, station, start, stop)).alarm[-SECOND:].all()


@pytest.mark.parametrize("station", range(1, 8))
def test_a_station_that_shows_the_tail_a_sample_late_raises_no_alarm(rolled, method, station):
    sound = rolled[2]
    signals, columns = sound.signals.copy(), [name for name in sound.signals if stand_of(name) == station]
    last = np.flatnonzero(signals[f"f{station}_force_kn"] > 1000)[-1]
    signals.loc[last + 1, columns] = signals.loc[last, columns]
    assert added_alarms(method, sound, replace(sound, signals=signals)) <= 2


def test_a_pyrometer_may_repeat_itself_for_a_moment_but_not_go_dark(rolled, method):
    sound = rolled[2]
    fet_c = sound.signals["fet_c"]
    repeating = sound.signals.assign(fet_c=fet_c.mask(fet_c.index.isin(range(200, 203)), fet_c[199]))
    assert added_alarms(method, sound, replace(sound, signals=repeating)) <= 2
    dark = sound.signals.assign(fet_c=fet_c.mask(fet_c.index >= 200, 0.0))
    announced = slice(220, 230) if isinstance(method, RelationMonitor) else slice(270, 280)  # its alarm clears
    assert method.detect(replace(sound, signals=dark)).alarm[announced].all()


@given(short_gaps, st.integers(1, 12 * SECOND), st.integers(1, 16 * SECOND))
def test_cutting_the_future_changes_no_answer(rolled, method, gap, outage, cut):
    coil = with_gap(with_short_gap(rolled[3], *gap), 1 + cut % 3, outage // 3, outage)
    start = method.detect(replace(coil, signals=coil.signals[:cut]))
    np.testing.assert_allclose(start.score, method.detect(coil).score[:cut], rtol=1e-6)


def test_a_stream_answers_gaps_as_detect_does(rolled, method):
    coil = with_gap(with_short_gap(with_short_gap(rolled[2], 1, "start", 0), 3, "head", 2), None, 60, 90)
    stream = method.stream(coil.facts)
    scores = [stream.update(sample).score for sample in coil.signals[:100].to_dict("records")]
    np.testing.assert_allclose(scores, method.detect(coil).score[:100], rtol=1e-4)


@given(short_gaps)
def test_a_short_gap_costs_the_views_no_segment_and_no_curve(rolled, gap):
    line, _, sound, _ = rolled
    coils = sound, with_short_gap(sound, *gap)
    whole, gappy = (coil_segments(line, coil).filter(regex="force|speed|gap|time|complete") for coil in coils)
    np.testing.assert_allclose(gappy.astype(float), whole.astype(float), rtol=0.02)
    whole, gappy = (temperature_view(line, coil).curves for coil in coils)
    assert all(np.abs(gappy[name] - whole[name]).mean() < 1 for name in ("rdt_c", "fet_c", "fdt_c"))


def test_a_process_without_stands_is_watched_through_gaps():
    def run(seed, offset=0.0, lost=slice(0)):
        rng = np.random.default_rng(seed)
        drifts = lfilter([0.3], [1, -0.95], rng.normal(size=(600, 2)), axis=0)
        values = drifts[:, [0, 0, 0, 1]] + 0.1 * rng.normal(size=(600, 4))
        values[400:, 2] += offset
        values[lost, ::3] = np.nan
        return Coil("", {}, pd.DataFrame(values, columns=list("abcd")).assign(e=np.nan, time_s=np.arange(600.0)))

    stages = (Stage(name="all", channels=tuple("abcde")),)
    line = Line(
        format=1, name="", origin="imported", sample_period_s=1, units={}, stages=stages, quality_channel="q", gauges=()
    )
    monitor, short = RelationMonitor(), np.arange(600) % 100 < 3
    monitor.fit(line, [run(0, lost=short), run(1)], [run(2), run(3, lost=short)])
    usual = monitor.detect(run(4)).alarm.mean()
    for lost in (short, slice(100, 300), slice(None)):
        assert monitor.detect(run(4, lost=lost)).alarm.mean() < usual + 0.03
        assert monitor.detect(run(4, 0.7, lost)).alarm[420:].mean() > 0.9
    coil, stream = run(4, 0.7, short), monitor.stream({})
    scores = [stream.update(sample).score for sample in coil.signals[:120].to_dict("records")]
    np.testing.assert_allclose(scores, monitor.detect(coil).score[:120], rtol=1e-6)
