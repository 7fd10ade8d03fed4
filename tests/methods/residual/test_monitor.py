"""On simulated coils, whose injected faults are the reference."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from millbench.methods.residual.monitor import RelationMonitor
from millbench.methods.residual.plots import plot_breaks
from millbench.methods.residual.program import Program
from millbench.methods.residual.relations.controllers import monitored_stands
from millbench.methods.residual.sample import Sample
from millbench.records.coil import Coil
from millbench.records.errors import InputError
from millbench.records.line import Line, Stage
from millbench.records.truth import Truth
from millbench.records.views.alignment import Tracking
from millbench.scenarios import Scenario, simulate

PRODUCT, ONSET_S = "q345b-3.00x866", 25.0


@pytest.fixture(scope="module")
def roll(tmp_path_factory):
    def roll(seed, product=PRODUCT, **settings):
        scenario = Scenario(mill="hsm1580", product=product, sample_period_s=0.1, **{"coils": 1} | settings)
        data = simulate(scenario, tmp_path_factory.mktemp("coils"), seed)
        return data.line, list(data.read())

    return roll


@pytest.fixture(scope="module")
def healthy(roll):
    return roll(100, campaigns=8, coils=5)


@pytest.fixture(scope="module")
def monitor(healthy):
    monitor = RelationMonitor()
    monitor.fit(*healthy)
    return monitor


@pytest.fixture(scope="module")
def drooping(roll):
    return roll(101, faults=[{"name": "drive_droop", "stand": 3, "severity": 0.3, "start_s": ONSET_S}])[1][0]


def without_gauges(line, coil):
    return replace(coil, signals=coil.signals.drop(columns=list(line.gauges)))


def traced(line, coil, signal_of):
    sample = Sample(line)
    return sample.run(Program(sample.trace, signal_of(sample).cells), coil, {})


def first_alarm_s(monitor, coil):
    return coil.signals["time_s"][monitor.detect(coil).alarm].min()


@pytest.mark.parametrize(
    ("fault", "relation", "channel"),
    [
        ({"name": "cylinder_leak", "stand": 2}, "F2: gap follows its command", "f2_gap_mm"),
        ({"name": "gap_zero_error", "stand": 4}, "F4: mass flow", "f4_force_kn"),
        ({"name": "weak_descaler"}, "F1: force follows its past", "f1_force_kn"),
        ({"name": "bearing_drag", "stand": 6}, "F6: torque law", "f6_torque_knm"),
        # The three stands that share the monitor's trim break together, so this is one that does not.
        ({"name": "agc_overcompensation", "stand": 4}, "F4: gap command obeys the AGC", "f4_gap_command_mm"),
        ({"name": "channel_frozen", "stand": 3}, "f3_force_kn keeps moving", "f3_force_kn"),
        ({"name": "backup_roll_eccentricity", "stand": 5, "severity": 1}, "F5: backup rolls are round", "f5_force_kn"),
        ({"name": "channel_frozen", "channel": "f2_looper_deg"}, "f2_looper_deg keeps moving", "f2_looper_deg"),
        ({"name": "channel_frozen", "channel": "fdt_c"}, "fdt_c keeps moving", "fdt_c"),
        ({"name": "bending_error", "stand": 7}, "F7: bending follows its command", "f7_bending_kn"),
        ({"name": "temperature_dip"}, "bar heat follows the furnace", "rdt_c"),
        ({"name": "zoom_lost"}, "zoom is as set up", "f7_speed_command_mps"),
        ({"name": "logged_bias", "channel": "f4_temperature_c"}, "f4_temperature_c is usual", "f4_temperature_c"),
    ],
    ids=lambda value: value["name"] if isinstance(value, dict) else "",
)
def test_a_fault_breaks_its_relation_soon_after_it_starts(roll, monitor, fault, relation, channel):
    line, (coil,) = roll(101, faults=[{"severity": 0.5, "start_s": ONSET_S} | fault])
    coil = without_gauges(line, coil)
    assert ONSET_S <= first_alarm_s(monitor, coil) < ONSET_S + 5
    assert (monitor.breaks(coil)[0].relation, monitor.isolate(coil).channels[0]) == (relation, channel)


def test_a_steamed_pyrometer_breaks_the_heat_balance_soon(roll, monitor):
    """A real pyrometer's wander hides 20 K. Later the sprays shut, and their own relation breaks too."""
    line, (coil,) = roll(101, faults=[{"name": "fdt_pyrometer_steamed", "severity": 0.8, "start_s": ONSET_S}])
    starts_s = {each.relation: each.start_s for each in monitor.breaks(without_gauges(line, coil))}
    assert ONSET_S <= min(starts_s.values()) <= starts_s["heat balance"] < ONSET_S + 5


def test_new_healthy_campaigns_seldom_alarm(roll, monitor):
    _, coils = roll(102, campaigns=10, coils=3)
    assert np.concatenate([monitor.detect(coil).alarm for coil in coils]).mean() < 0.04


def test_a_product_that_was_never_seen_is_judged_by_what_holds_for_all(roll, monitor):
    fault = {"name": "bending_error", "stand": 5, "start_s": ONSET_S, "coils": [2]}
    _, (sound, faulty) = roll(103, "q235b-4.00x1250", coils=2, faults=[fault])
    assert not monitor.detect(sound).alarm.any()
    assert monitor.isolate(faulty).channels[0] == "f5_bending_kn" and monitor.isolate(faulty).stands[0] == 5


def test_laws_of_unnamed_products_are_not_stretched_to_a_new_size(roll, healthy):
    line, coils = healthy[0], [*healthy[1][:20], *roll(103, "q345b-4.50x1100")[1]]
    *unnamed, thicker = (replace(coil, facts=coil.facts | {"product": None}) for coil in coils)
    pooled = RelationMonitor()
    pooled.fit(line, unnamed)
    assert pooled.model_.knows(unnamed[0]) and not pooled.model_.knows(thicker)
    assert not pooled.detect(thicker).alarm.any()


def test_gauges_are_watched_when_they_are_shown(roll, monitor):
    line, (coil,) = roll(104, faults=[{"name": "profile_gauge_bias"}])
    assert monitor.breaks(coil)[0].relation == "crown_um is usual"
    assert not monitor.breaks(without_gauges(line, coil))


def test_sample_by_sample_gives_the_scores_of_the_whole_coil(monitor, drooping):
    stream = pickle.loads(pickle.dumps(monitor)).stream(drooping.facts)
    scans = []
    for sample in drooping.signals[:320].to_dict("records"):
        for refused in ({"f1_force_kn": 1.0}, sample | {"fet_c": "hot"}):
            with pytest.raises(InputError):
                stream.update(refused)
        scans.append(stream.update(sample))
    np.testing.assert_allclose([scan.score for scan in scans], monitor.detect(drooping).score[:320], rtol=1e-5)
    assert (scans[200].alarm, scans[-1].alarm, scans[-1].relation) == (False, True, "F3: speed follows its command")


def test_the_strip_is_followed_as_the_aligned_view_follows_it(healthy):
    line, coil = healthy[0], healthy[1][0]
    rows = Tracking(line, coil).rows({"time_s": 1, "fdt_c": 8})
    entered_s = traced(line, coil, lambda sample: sample.delivered(sample.loaded_s[0]))[rows.arrival, 0]
    assert np.nanmax(np.abs(entered_s - rows.values[:, 0])[5:-5]) < 0.6 and np.isnan(entered_s).sum() < 5


@pytest.mark.parametrize(("stand", "from_s"), [(1, ONSET_S), (4, ONSET_S), (7, ONSET_S), (4, 0.0), (7, 0.0)])
def test_a_dead_load_cell_is_not_taken_for_an_empty_stand(monitor, healthy, stand, from_s):
    signals, channel = healthy[1][0].signals.copy(), f"f{stand}_force_kn"
    signals.loc[signals["time_s"] >= from_s, channel] = 0.0
    dead = replace(healthy[1][0], signals=signals)
    assert monitor.detect(dead).alarm.any() and monitor.isolate(dead).channels[0] == channel


def stuck(coil, channel, from_s=0.0, value=None):
    signals = coil.signals
    value = signals[channel].median() if value is None else value
    return replace(coil, signals=signals.assign(**{channel: signals[channel].mask(signals["time_s"] >= from_s, value)}))


@pytest.mark.parametrize(
    ("channel", "from_s", "value"),
    [
        ("f5_force_kn", 0.0, None),
        ("f1_force_kn", 0.0, None),
        ("f6_gap_mm", 15.0, 0.0),
        ("f6_gap_command_mm", 0.0, None),
        ("f7_speed_command_mps", 0.0, None),
        ("f1_tension_mpa", 0.0, None),
        ("rdt_c", 15.0, 0.0),
    ],
)
def test_a_dead_sensor_is_named_and_hides_no_second_fault(monitor, healthy, drooping, channel, from_s, value):
    alone = monitor.examine(stuck(healthy[1][0], channel, from_s, value))
    assert [each.relation for each in alone.breaks()] == [f"{channel} keeps moving"]
    alarm, time_s = alone.detection().alarm, healthy[1][0].signals["time_s"]
    assert alone.breaks()[0].kind == "sensor" and alarm.any() and not alarm[time_s > 40].any()
    both = monitor.examine(stuck(drooping, channel, from_s, value))
    assert both.isolation().channels[:2] == ["f3_speed_mps", channel]
    assert both.detection().alarm[drooping.signals["time_s"].between(ONSET_S + 1, 45)].all()
    assert both.breaks()[0].kind == "mill"


def test_a_dead_sensor_raises_an_alarm_when_no_relation_stirs(healthy):
    monitor = RelationMonitor(relations=["sensors"])
    monitor.fit(healthy[0], healthy[1][:8])
    assert ONSET_S < first_alarm_s(monitor, stuck(healthy[1][8], "f3_force_kn", ONSET_S)) < ONSET_S + 2


def test_a_sensor_that_comes_back_is_watched_again(healthy):
    monitor, coil = RelationMonitor(), healthy[1][8]
    monitor.fit(healthy[0], healthy[1][:8])
    time_s, speed = coil.signals["time_s"], coil.signals["f3_speed_mps"]
    came_back_wrong = speed.mask(time_s.between(20, 23)).ffill() * np.where(time_s > 40, 1.03, 1)
    alarm = monitor.detect(replace(coil, signals=coil.signals.assign(f3_speed_mps=came_back_wrong))).alarm
    assert alarm[time_s.between(41, 50)].all()


def test_a_command_may_rest_while_its_actuator_agrees(monitor, healthy):
    coil = healthy[1][0]
    resting = coil.signals["time_s"].between(30, 31.5)
    command = coil.signals["isc2_command_m3h"]
    signals = coil.signals.assign(isc2_command_m3h=command.mask(resting, command[resting].iloc[0]))
    assert all(each.kind == "mill" and each.ratio < 2 for each in monitor.breaks(replace(coil, signals=signals)))


@pytest.mark.parametrize("channel", ["f4_force_kn", "f2_side_force_kn", "fet_c"])
def test_a_sensor_that_was_dead_in_the_healthy_coils_is_left_out(healthy, drooping, channel):
    line, coils = healthy
    monitor = RelationMonitor()
    monitor.fit(line, [stuck(coil, channel) if place % 2 else coil for place, coil in enumerate(coils[:24])])
    assert monitor.dead_channels_ == [channel]
    for coil in (drooping, stuck(drooping, channel), stuck(drooping, channel, value=0.0)):
        assert ONSET_S <= first_alarm_s(monitor, coil) < ONSET_S + 1


@pytest.mark.parametrize(
    "fault",
    [
        {"name": "temperature_dip", "start_s": ONSET_S},
        {"name": "fdt_pyrometer_steamed", "start_s": ONSET_S},
        {"name": "xray_drift", "start_s": 15.0},
        {"name": "wrong_grade"},
        {"name": "bearing_drag", "stand": 6},
        {"name": "cylinder_leak", "stand": 2, "severity": 0.3},
        {"name": "logged_bias", "channel": "f7_force_kn"},
    ],
    ids=lambda fault: fault["name"],
)
def test_the_quality_verdict_is_that_of_the_twin(monitor, tmp_path, fault):
    scenario = Scenario(mill="hsm1580", product=PRODUCT, sample_period_s=0.1, coils=1, faults=[fault])
    data = simulate(scenario, tmp_path, 101)
    detection = monitor.detect(without_gauges(data.line, next(iter(data.read()))))
    assert detection.quality_related[detection.alarm][-1] == Truth(tmp_path).coils["harmed"].item()
    assert not detection.quality_related[~detection.alarm].any()


def test_a_line_without_tolerances_gets_no_quality_verdict(healthy, drooping):
    monitor = RelationMonitor(relations=["actuators"])
    monitor.fit(healthy[0].model_copy(update={"tolerances": {}}), healthy[1][:8])
    assert monitor.detect(drooping).quality_related is None


def test_a_stream_gives_the_same_verdicts_with_a_late_start_and_a_dead_sensor(roll, monitor):
    _, (coil,) = roll(101, faults=[{"name": "temperature_dip", "start_s": ONSET_S}])
    signals = stuck(coil, "f5_gap_mm", 20.0, 0.0).signals[80:380]
    coil = replace(coil, signals=signals.assign(time_s=signals["time_s"] - signals["time_s"].iloc[0]))
    stream, whole = monitor.stream(coil.facts), monitor.detect(coil)
    scans = [stream.update(sample) for sample in coil.signals.to_dict("records")]
    np.testing.assert_allclose([scan.score for scan in scans], whole.score, rtol=1e-5)
    assert [scan.quality_related for scan in scans] == whole.quality_related.tolist()
    assert scans[150].alarm and not scans[150].quality_related
    assert any(scan.quality_related for scan in scans[170:])


@pytest.mark.filterwarnings("error")
def test_no_sample_of_a_stream_waits_for_a_whole_coil_to_be_read(healthy, monkeypatch):
    monitor = RelationMonitor()
    monitor.fit(healthy[0], healthy[1][:8])
    coil = stuck(stuck(healthy[1][8], "f7_speed_mps", 15.0, 0.0), "f3_force_kn", 15.0)
    stream = monitor.stream(coil.facts)
    with monkeypatch.context() as patched:
        patched.delattr(Sample, "run")
        scores = [stream.update(sample).score for sample in coil.signals[:220].to_dict("records")]
    assert max(scores) > 1
    np.testing.assert_allclose(scores, monitor.detect(coil).score[:220], rtol=1e-5)


@pytest.mark.parametrize(
    "lost",
    [range(20), range(60), range(150), range(30, 80), range(80, 130), range(160, 190), range(160, 210)],
)
def test_a_late_start_or_a_long_gap_raises_no_alarm_and_hides_no_fault(monitor, drooping, lost):
    partial = replace(drooping, signals=drooping.signals.drop(index=lost))
    assert ONSET_S <= first_alarm_s(monitor, partial) < ONSET_S + 1


def test_rounding_is_refused_only_if_it_would_raise_an_alarm(monitor, healthy, drooping):
    def rounded(coil, decimals):
        return replace(coil, signals=coil.signals.round(decimals))

    assert first_alarm_s(monitor, rounded(drooping, {"f1_force_kn": 0, "fet_c": 2, "f3_gap_mm": 4})) >= ONSET_S
    with pytest.raises(InputError, match="fewer decimals than the healthy coils"):
        monitor.detect(rounded(drooping, 2))
    alike = RelationMonitor()
    alike.fit(healthy[0], [rounded(coil, 2) for coil in healthy[1]])
    assert ONSET_S <= first_alarm_s(alike, rounded(drooping, 2)) < ONSET_S + 5


def test_an_export_with_four_digits_is_not_refused_where_the_values_are_larger(roll, healthy):
    line, coils = healthy[0], [*healthy[1][:16], *roll(103, "ss400-5.75x1200")[1], *roll(103, "sphc-2.00x1000")[1]]
    exported = [replace(coil, signals=coil.signals.map(lambda value: float(f"{value:.4g}"))) for coil in coils]
    monitor = RelationMonitor()
    monitor.fit(line, exported[:16])
    for other_size in exported[16:]:
        assert len(monitor.detect(other_size).score) == len(other_size.signals)


def test_a_faulty_channel_is_not_taken_for_a_coarser_export(healthy):
    line, coils = healthy[0], [replace(coil, signals=coil.signals.round(2)) for coil in healthy[1]]
    monitor, sound = RelationMonitor(), coils[0]
    monitor.fit(line, coils)
    quantised = replace(sound, signals=sound.signals.round({"f3_speed_mps": 1}))
    assert monitor.isolate(quantised).channels[0] == "f3_speed_mps"
    patchy = np.where(np.random.default_rng(0).random(len(sound.signals)) < 0.15, np.nan, 5.0)
    dead = replace(sound, signals=sound.signals.assign(f2_gap_mm=patchy, f6_gap_mm=patchy))
    assert set(monitor.isolate(dead).channels[:2]) == {"f2_gap_mm", "f6_gap_mm"}


@pytest.mark.parametrize("extra", [[], [4], [2, 4]])
def test_the_stands_of_the_monitor_agc_are_learned(healthy, extra):
    def trimmed(coil):
        """With a wandering trim that these stands share with the last three."""
        trim_mm = 0.2 * np.sin(coil.signals["time_s"] / 3)
        names = [f"f{stand}_gap_command_mm" for stand in (*extra, 5, 6, 7) if extra]
        return replace(coil, signals=coil.signals.assign(**{name: coil.signals[name] + trim_mm for name in names}))

    found = monitored_stands(Sample(healthy[0]), list(map(trimmed, healthy[1][:8])))
    assert (np.flatnonzero(found) + 1).tolist() == [*extra, 5, 6, 7]


def test_a_drifting_xray_gauge_is_found_by_mass_flow(roll, monitor):
    line, (coil,) = roll(101, faults=[{"name": "xray_drift", "start_s": 15.0}])
    ratios = monitor.ratios(without_gauges(line, coil))
    assert 15 < ratios.index[ratios["mass flow gives the usual thickness"] > 1].min() < ratios.index[-1] - 10


def test_missing_readings_raise_no_alarm_and_hide_no_fault(monitor, drooping):
    lost = np.random.default_rng(0).random(drooping.signals.shape) < 0.02
    lost[:, 0] = False
    assert ONSET_S <= first_alarm_s(monitor, replace(drooping, signals=drooping.signals.mask(lost))) < ONSET_S + 1


@pytest.mark.parametrize("rows", [[200], range(160, 170), range(160, 180)], ids=len)
def test_scans_that_the_recorder_skipped_raise_no_alarm(monitor, drooping, rows):
    skipped = replace(drooping, signals=drooping.signals.drop(index=rows))
    assert ONSET_S <= first_alarm_s(monitor, skipped) < ONSET_S + 1


def test_time_in_the_stands_goes_on_through_a_gap(healthy):
    line, coil = healthy[0], healthy[1][0]
    coils = (replace(coil, signals=coil.signals.drop(rows)) for rows in ([], range(160, 210)))
    whole, gapped = (traced(line, each, lambda sample: sample.loaded_s) for each in coils)
    np.testing.assert_allclose(gapped[210:], whole[210:])


def test_a_stream_may_start_while_the_rolls_still_shift(monitor, healthy):
    coil = healthy[1][0]
    stream, samples = monitor.stream(coil.facts), coil.signals[:100].to_dict("records")
    idle = samples[0] | {"f1_force_kn": 0.0, "f1_torque_knm": 0.0}
    waiting = [idle | {"f3_shift_mm": idle["f3_shift_mm"] + to_go_mm} for to_go_mm in range(30, 0, -1)]
    assert not any(stream.update(sample).alarm for sample in waiting + samples)


def test_columns_that_are_not_on_the_line_are_passed_over(monitor, drooping):
    annotated = replace(drooping, signals=drooping.signals.assign(crew="night"))
    np.testing.assert_array_equal(monitor.detect(annotated).score, monitor.detect(drooping).score)


def test_parts_can_be_switched_off(healthy, monitor):
    bare = RelationMonitor(relations=["heat"], hold=True)
    bare.fit(healthy[0], healthy[1][:12])
    assert not any(name.startswith("F") for name in bare.ratios(healthy[1][20]))
    assert (np.diff(bare.detect(healthy[1][20]).score) >= 0).all()
    assert (np.diff(monitor.detect(healthy[1][20]).score) < 0).any()


def test_bad_input_is_named(monitor, healthy, drooping):
    signals = drooping.signals
    in_meganewtons = signals.assign(**{f"f{stand}_force_kn": 10.0 for stand in range(1, 8)})
    for wrong, complaint in (
        (signals.drop(columns="f2_gap_mm"), "has no channel 'f2_gap_mm'"),
        (signals[::-1], "Sort it"),
        (signals[::2], r"sampled every 0\.2 s"),
        (signals.assign(time_s=signals["time_s"].mask(signals.index == signals.index[-1], 1e12)), "wrong stamp"),
        (in_meganewtons, "forces are in kN"),
    ):
        with pytest.raises(InputError, match=complaint):
            monitor.detect(replace(drooping, signals=wrong))
    with pytest.raises(InputError, match="at least 3 healthy coils"):
        RelationMonitor().fit(healthy[0], healthy[1][:2])
    with pytest.raises(InputError, match="Did you mean 'heat'"):
        RelationMonitor(relations=["hat"])


def test_a_process_without_stands_is_watched_channel_by_channel():
    def run(seed, offset=0.0):
        rng = np.random.default_rng(seed)
        values = rng.normal(size=(800, 1)) + 0.1 * rng.normal(size=(800, 4))
        values[400:500, 2] += offset  # well within its own range, but not in step with the others
        return Coil("", {}, pd.DataFrame(values, columns=list("abcq")).assign(time_s=np.arange(800.0)))

    stages = (Stage(name="all", channels=tuple("abcq")),)
    line = Line(
        format=1, name="", origin="imported", sample_period_s=1, units={}, stages=stages, quality_channel="q", gauges=()
    )
    monitor = RelationMonitor()
    monitor.fit(line, [run(0)], [run(1)])
    alarm = monitor.detect(run(2, 0.7)).alarm
    assert alarm[400:500].mean() > 0.95 and alarm[:400].mean() < 0.05
    assert monitor.isolate(run(2, 0.7)).channels[0] == "c"


def test_the_plot_has_the_origin_on_top(monitor, drooping):
    assert plot_breaks(monitor.examine(drooping)).axes[0].get_title("left") == "F3: speed follows its command"


def test_the_alarm_clears_after_a_chilled_stretch_has_passed(monitor, roll):
    coil = roll(102, faults=[{"name": "temperature_dip", "severity": 0.3, "start_s": 15.0}])[1][0]
    alarmed_s = coil.signals["time_s"][monitor.detect(coil).alarm]
    assert 10 < alarmed_s.min() < 20 and alarmed_s.max() < coil.signals["time_s"].max() - 10


def test_an_operators_trim_is_no_fault_but_the_same_move_without_a_command_is(roll):
    line, coils = roll(103, campaigns=8, coils=5, recording="plant")
    monitor = RelationMonitor()
    monitor.fit(line, coils[:30])
    trims = [name for name in line.channels if "operator_trim" in name]
    trimmed = [coil for coil in coils[30:] if (coil.signals[trims].max() - coil.signals[trims].min()).max() > 20]
    assert len(trimmed) >= 2 and not any(monitor.detect(coil).alarm.any() for coil in trimmed)
    for coil in trimmed:
        signals = coil.signals.copy()
        for trim in trims:
            signals[trim.replace("operator_trim", "bending_command")] -= signals[trim]
            signals[trim] = 0.0
        assert monitor.detect(replace(coil, signals=signals)).alarm.any()
