"""Faulty references without labels, records with gaps, and coils that are unlike their references."""

import runpy
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from millbench.benchmarks.diagnosis.diagnoser import Diagnoser
from millbench.records.data_set import DataSet
from millbench.records.truth import Truth
from millbench.scenarios import Scenario, simulate

EXAMPLES = Path(__file__).parents[3] / "examples"
DEMO = runpy.run_path(str(EXAMPLES / "plant_exports.py"))["SCENARIO"]
BENT, HEALTHY, CHILLED = 58, 59, 63


def unlabelled(scenario, folder, seed=0):
    """The data set, and the coils that were faulty."""
    simulate(Scenario.model_validate(scenario), folder, seed)
    faulty = set(Truth(folder).faults["coil"])
    shutil.rmtree(folder / "truth")
    return DataSet(folder), faulty


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return unlabelled(DEMO, tmp_path_factory.mktemp("demo"))


@pytest.fixture(scope="module")
def diagnoser(demo):
    return Diagnoser(demo[0], without=set(demo[0].coils.index[[BENT, HEALTHY, CHILLED]]))


@pytest.fixture
def coil_at(demo):
    return lambda place: demo[0].coil(demo[0].coils.index[place])


def test_the_demo_without_its_ledger_finds_its_faults(demo, diagnoser, coil_at):
    bent, healthy, chilled = (diagnoser.diagnose(coil_at(place)) for place in (BENT, HEALTHY, CHILLED))
    assert bent.findings["thickness"].answer["channel"] == "f7_bending_kn"
    assert next(iter(bent.findings["shape"].answer["attributions"])) == "f7_bending_kn"
    assert chilled.findings["thickness"].answer["channel"] == "rdt_c"
    assert chilled.findings["temperature"].answer["path"][0] == "temperature_dip"
    assert [each.tone for each in healthy.findings.values()] == ["good"] * 3
    faulty = demo[1] & set(diagnoser.coils)
    assert faulty <= set(diagnoser.set_aside) and len(diagnoser.set_aside) <= len(faulty) + 3
    assert diagnoser.set_aside[0] in healthy.basis


@pytest.mark.parametrize("monitor", ["residual", "pls-all"])
def test_one_fault_on_a_run_of_a_quarter_of_the_reference_is_still_found(tmp_path, monitor):
    faults = [{"name": "bending_error", "campaigns": [3, 4]}, {"name": "bending_error", "campaigns": [9], "coils": [5]}]
    products = {"product": None, "products": ["q345b-3.00x866", "sphc-2.50x1050"], "campaigns": 9, "faults": faults}
    data, _ = unlabelled(DEMO | products, tmp_path, seed=7)
    diagnoser = Diagnoser(data, without=set(data.coils.index[64:]), monitor=monitor)
    *healthy, bent = (diagnoser.diagnose(coil).findings["thickness"] for coil in data.read(data.coils.index[64:69]))
    assert bent.answer["channel"] == "f7_bending_kn"
    assert monitor != "residual" or [each.tone for each in healthy] == ["good"] * 4


def test_a_mild_fault_that_bends_the_first_laws_is_screened_out(tmp_path):
    # Wandering tension and temperature readings blur the force law. At severity 1, half of these coils hide in that.
    places = [12, 5, 6, 37, 26, 2, 54, 10, 34, 51, 28, 4, 44, 38, 45, 9, *range(97, 128, 2)]
    faults = [
        {"name": "load_cell_drift", "severity": 1.5, "campaigns": [at // 8 + 1], "coils": [at % 8 + 1]} for at in places
    ]
    products = ["q345b-3.00x866", "sphc-2.50x1050", "q235b-4.00x1250"]
    scenario = {"mill": "hsm1580", "products": products, "coils": 8, "campaigns": 16, "sample_period_s": 0.2}
    data, faulty = unlabelled(scenario | {"keep_twins": False, "faults": faults}, tmp_path, seed=102)
    diagnoser = Diagnoser(data, without=set(data.coils.index[64:]))
    assert faulty & set(diagnoser.coils) <= set(diagnoser.set_aside)
    assert diagnoser.diagnose(data.coil(data.coils.index[-1])).findings["thickness"].answer["alarm_starts_s"]


def lose_channels(signals, gauges):
    signals.loc[round(0.23 * len(signals)) :, signals.columns.difference(["time_s", *gauges])] = np.nan
    return signals


def lose_unloaded_channels(signals, gauges):
    return lose_channels(signals, [*gauges, *signals.filter(regex="force|speed")])


def lose_one_channel(signals, gauges):
    return lose_channels(signals, signals.columns.drop("f7_bending_kn"))


def write_zeros(signals, gauges):
    return lose_channels(signals, gauges).fillna(0.0)


def lose_rows(signals, gauges):
    return signals.drop(signals.index[60:-40]).reset_index(drop=True)


def end_early(signals, gauges):
    return signals[:100]


def end_while_threading(signals, gauges):
    return signals[:10]


def start_late(signals, gauges):
    return signals[-100:].reset_index(drop=True)


@pytest.mark.parametrize(
    "spoil",
    [
        lose_channels,
        lose_unloaded_channels,
        lose_one_channel,
        write_zeros,
        lose_rows,
        end_early,
        end_while_threading,
        start_late,
    ],
)
def test_a_coil_whose_process_went_mostly_unrecorded_is_never_green(demo, diagnoser, coil_at, spoil):
    coil = coil_at(HEALTHY)
    found = diagnoser.diagnose(replace(coil, signals=spoil(coil.signals, demo[0].line.gauges))).findings["thickness"]
    assert found.tone != "good" and not found.summary.startswith("No alarm")


def test_a_few_lost_readings_leave_the_verdict_and_many_leave_the_alarm(diagnoser, coil_at):
    healthy, chilled = coil_at(HEALTHY), coil_at(CHILLED)
    healthy.signals.loc[100:110, "f3_gap_mm"] = np.nan
    assert diagnoser.diagnose(healthy).findings["thickness"].tone == "good"
    chilled.signals.loc[60:, "isc2_flow_m3h"] = np.nan
    thickness, fdt, _ = diagnoser.diagnose(chilled).findings.values()
    assert thickness.answer["alarm_starts_s"] and "unmeasured (isc2_flow_m3h)" in thickness.summary
    assert fdt.tone == "bad" and not fdt.answer["causes"] and "isc2_flow_m3h are missing" in fdt.summary


def test_a_new_product_gets_no_clean_verdict(diagnoser, coil_at):
    coil = coil_at(HEALTHY)
    found = diagnoser.diagnose(replace(coil, facts={**coil.facts, "product": "another"})).findings["thickness"]
    assert found.tone == "open" and "too few reference coils are of its product" in found.summary


def with_filtered_instruments(signals):
    names = ["rdt_c", "fet_c", *signals.filter(like="_tension_mpa")]
    return signals.assign(**signals[names].rolling(7, min_periods=1, center=True).mean())


def with_other_tensions(signals):
    return signals.assign(**1.3 * signals.filter(like="_tension_mpa"))


@pytest.mark.parametrize("other_plant", [with_filtered_instruments, with_other_tensions])
@pytest.mark.parametrize("place", [BENT, HEALTHY, CHILLED])
def test_a_coil_unlike_its_references_has_its_gauges_read_and_nothing_blamed(diagnoser, coil_at, other_plant, place):
    coil = coil_at(place)
    own, found = diagnoser.diagnose(coil), diagnoser.diagnose(replace(coil, signals=other_plant(coil.signals)))
    assert not own.differences and "does not know" in str(found) and b"does not know" in found.html()
    thickness, fdt, shape = found.findings.values()
    assert thickness.tone != "good" and "channel" not in thickness.answer
    assert fdt.answer["symptoms"] == own.findings["temperature"].answer["symptoms"] and not fdt.answer["causes"]
    assert shape.answer["defects"] == own.findings["shape"].answer["defects"] and "advice" not in shape.answer


@pytest.mark.parametrize("change", ["target", "reading"])
def test_no_cause_is_named_for_an_fdt_that_nothing_else_accounts_for(diagnoser, coil_at, change):
    coil = coil_at(HEALTHY)
    if change == "target":
        coil = replace(coil, facts={**coil.facts, "fdt_target_c": coil.facts["fdt_target_c"] + 25})
    else:
        coil.signals["fdt_c"] += 25
    fdt = diagnoser.diagnose(coil).findings["temperature"]
    assert fdt.tone == "bad" and "cause is not known" in fdt.summary and not fdt.answer["causes"]


@pytest.mark.parametrize(("part", "gauge"), [("shape", "flatness_iu"), ("temperature", "fdt_c")])
def test_a_gauge_that_stopped_moving_clears_no_coil(diagnoser, coil_at, part, gauge):
    coil = coil_at(HEALTHY)
    start = len(coil.signals) // 3
    coil.signals.loc[start:, gauge] = coil.signals.loc[start, gauge]
    found = diagnoser.diagnose(coil).findings[part]
    assert found.tone == "open" and f"unmeasured ({gauge})" in found.summary
