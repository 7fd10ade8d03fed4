"""What a diagnosis says first, held against what the simulated mill really did."""

import tomllib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from millbench.benchmarks.diagnosis import remedies
from millbench.benchmarks.diagnosis.conclusion import Conclusion
from millbench.benchmarks.diagnosis.diagnoser import Diagnoser
from millbench.benchmarks.diagnosis.gauges import read_gauges
from millbench.benchmarks.diagnosis.origins import FAINT_BELOW
from millbench.benchmarks.diagnosis.part import Origin, Overrun
from millbench.benchmarks.diagnosis.settings import settings
from millbench.benchmarks.diagnosis.strip import Strip
from millbench.benchmarks.diagnosis.summary import Summary
from millbench.benchmarks.diagnosis.telling import summary_of
from millbench.methods.residual.monitor import RelationMonitor
from millbench.methods.temperature.graph_file import load_graph
from millbench.records.truth import Truth
from millbench.scenarios import Scenario, simulate
from millbench.simulator.faults import fault_types

BENT, HEALTHY, CHILLED = "H26-0059", "H26-0060", "H26-0064"
UNLEARNED = [  # the ledger has no case of these
    {"name": "spray_stuck_open", "stand": 2},
    {"name": "cylinder_leak", "stand": 5},
    {"name": "channel_frozen", "stand": 4},
    {"name": "wrong_grade", "severity": 2.0},
    {"name": "zoom_lost"},
]


@pytest.fixture(scope="module")
def summaries(plant, diagnoser):
    return {coil.id: diagnoser.diagnose(coil).summary for coil in plant.read([BENT, HEALTHY, CHILLED])}


@pytest.fixture(scope="module")
def unlearned(plant, diagnoser, tmp_path_factory):
    faults = [fault | {"coils": [number]} for number, fault in enumerate(UNLEARNED, start=2)]
    product = plant.coils["product"].iloc[0]
    scenario = Scenario(mill="hsm1580", product=product, coils=6, sample_period_s=0.2, keep_twins=False, faults=faults)
    data = simulate(scenario, tmp_path_factory.mktemp("unlearned"), seed=5)
    return [diagnoser.diagnose(coil).summary for coil in data.read(data.coils.index[1:])]


@pytest.mark.parametrize(
    ("coil", "gauge", "target", "tolerance"), [(BENT, "flatness_iu", 0, 10), (CHILLED, "thickness_mm", 2.75, 0.05)]
)
def test_the_bad_metres_are_those_of_the_true_strip(exported, summaries, coil, gauge, target, tolerance):
    simulated, ids, _ = exported
    true, summary = Truth(simulated.folder).quality(ids[coil]), summaries[coil]
    along_m, length_m = true["position_m"], true["position_m"].max()
    told = np.any([along_m.between(s.start, s.end) for s in summary.stretches if s.gauge == gauge], axis=0)
    bad = (true[gauge] - target).abs() > tolerance
    assert summary.length_m == pytest.approx(length_m, rel=0.01)
    assert (told & bad).sum() / (told | bad).sum() > 0.8
    assert summary.bad_m == pytest.approx(bad.mean() * length_m, rel=0.15)


def test_a_bending_fault_is_told_as_the_wave_that_it_made(plant, summaries):
    summary = summaries[BENT]
    assert summary.headline.startswith("Edge wave on") and "thickness" not in summary.headline.lower()
    assert (summary.cause, summary.stand, summary.tone) == ("bending_error", 7, "bad")
    assert "F7 bending was" in summary.evidence[0].sentence and "below its command" in summary.evidence[0].sentence
    shift = summary.settings[0]
    assert shift.channel == "f7_shift_mm" and shift.now < shift.advised <= plant.line.limits["f7_shift_mm"][1]


def test_a_dip_is_the_first_evidence_at_its_own_depth_and_rests_on_two_cases(plant, summaries):
    summary, rdt_c = summaries[CHILLED], plant.coil(CHILLED).signals["rdt_c"]
    rdt_c = rdt_c[rdt_c > 400]
    first, strengths = summary.evidence[0], [each.times_limit for each in summary.evidence]
    assert first.channel == "rdt_c" and strengths == sorted(strengths, reverse=True)
    assert float(first.sentence.split()[6]) == pytest.approx(rdt_c.median() - rdt_c.min(), rel=0.15)
    assert (summary.cause, summary.cases) == ("temperature_dip", 2) and "only 2 ledger cases" in summary.grounds
    assert summary.where.startswith("Before F1") and "chilled one place" in summary.actions[1]


def test_an_alarm_that_outlasts_its_fault_is_told_as_held(summaries):
    assert "is held" in summaries[CHILLED].where and "is held" not in summaries[BENT].where


def test_a_healthy_coil_is_calm(summaries):
    summary = summaries[HEALTHY]
    assert (summary.verdict, summary.bad_m, summary.actions) == ("sound", 0, ["Nothing."])
    assert not (summary.evidence or summary.cause or summary.where or summary.doubts)


def test_a_fault_without_a_past_case_has_a_place_and_an_action(unlearned):
    spray, leak, frozen, *_ = unlearned
    assert "between F2 and F3" in spray.where.replace("Between", "between") and "valve" in " ".join(spray.actions)
    assert "above its command" in spray.evidence[0].sentence
    assert (leak.stand, leak.cause) == (5, None) and "gap cylinder" in " ".join(leak.actions)
    assert frozen.verdict == "instrument" and "F4 force was dead or frozen" in frozen.headline
    assert [each.channel for each in frozen.evidence] == ["f4_force_kn"]


def test_the_graph_is_not_believed_when_the_trouble_began_before_its_cause(unlearned):
    hard = unlearned[3]
    assert "too hot" in hard.headline.lower() and (hard.cause, hard.stand) == (None, 1)
    assert "grade" in hard.actions[1] and "the trouble began earlier" in hard.what


def test_a_fault_is_not_said_to_end_where_only_its_check_does(unlearned):
    zoom = unlearned[4]
    assert "speed up" in zoom.headline and "may have lasted" in zoom.where and "ended earlier" not in zoom.where


@pytest.mark.parametrize(
    ("broken", "said", "cause"),
    [
        ({"F3: speed follows its command": 2}, "The cause is not known. A weak sign: F3 speed", False),
        ({"F3: speed follows its command": 9}, "Likely cause: F3 speed", True),
        ({"crown is set up as usual": 2, "F3: speed follows its command": 9}, "Likely cause: F3 speed", True),
        ({"F3: force law": 4, "F3: backup rolls are round": 9}, "Likely cause: F3 force was not", True),
        ({"F3: force law": 4, "F3: backup rolls are round": 90}, "Likely cause: F3 force rippled", True),
    ],
)
def test_a_weak_sign_is_no_cause_and_yields_to_a_strong_one(plant, broken, said, cause):
    strip, channels = Strip(plant.line, coil := plant.coil(BENT)), {"crown": "f1_shift_mm", "F3: s": "f3_speed_mps"}
    overruns = [
        Overrun(name, channels.get(name[:5], "f3_force_kn"), pd.Series(float(ratio), coil.signals["time_s"]))
        for name, ratio in broken.items()
    ]
    origin = Origin(3, [3], overruns, is_held=True, faint_below=FAINT_BELOW)
    summary = summary_of(Conclusion(strip, read_gauges(strip), {}, origin, None, None, {}, {}, []))
    assert said in summary.headline and summary.actions[-1].startswith("If the next coils") != cause


def test_a_gauge_that_the_cause_blames_condemns_no_metre_and_clears_none(plant):
    steamed = Diagnoser(plant, without=["H26-0032"], lazy=True).diagnose(plant.coil("H26-0032")).summary
    assert steamed.cause == "fdt_pyrometer_steamed" and "whole length is in doubt" in steamed.metres
    assert "cold" not in steamed.headline and steamed.actions[0].startswith("Hold the coil")


def test_learning_late_changes_nothing(plant, summaries):
    lazy = Diagnoser(plant, without=list(summaries), lazy=True)
    assert {coil.id: lazy.diagnose(coil).summary for coil in plant.read(summaries)} == summaries


def test_a_summary_is_stored_whole(summaries):
    assert all(Summary.model_validate_json(each.model_dump_json()) == each for each in summaries.values())


def test_advice_stops_at_the_actuators_limit(plant):
    strip, (_, most_mm) = Strip(plant.line, plant.coil(BENT)), plant.line.limits["f7_shift_mm"]
    (shift,) = settings(strip, {"f7_shift_mm": 2 * most_mm})
    assert shift.advised == most_mm and shift.sentence.endswith(f"to {most_mm:.0f} mm, its limit.")


def test_a_record_that_ends_with_strip_in_the_mill_says_so_first(plant, diagnoser):
    coil = plant.coil(HEALTHY)
    in_f4 = (coil.signals["f4_force_kn"] > 1000).idxmax()
    diagnosis = diagnoser.diagnose(replace(coil, signals=coil.signals[:in_f4]))
    summary = diagnosis.summary
    assert summary.headline.startswith("Cobble, or a cut record") and "as far as F3" in summary.where
    assert summary.tone != "good" and "guides" in summary.actions[0] and b"Cobble" in diagnosis.html()


def test_without_a_speed_the_axis_is_seconds(plant, diagnoser):
    coil = plant.coil(BENT)
    summary = diagnoser.diagnose(replace(coil, signals=coil.signals.drop(columns="f7_speed_mps"))).summary
    assert (summary.unit, summary.bad_m) == ("s", None) and " s" in summary.answers()["When"][0]


def test_a_wave_gauge_that_is_out_on_healthy_coils_too_is_not_judged(plant, tmp_path):
    for name in ("line.json", "coils.parquet"):
        (tmp_path / name).write_bytes((plant.folder / name).read_bytes())
    signals = pd.read_parquet(plant.folder / "signals.parquet")
    signals.assign(flatness_iu=signals["flatness_iu"] - 200).to_parquet(tmp_path / "signals.parquet")
    data = type(plant)(tmp_path)
    summary = Diagnoser(data, without=data.coils.index[2:], lazy=True).diagnose(data.coil(HEALTHY)).summary
    assert summary.verdict == "no verdict" and summary.doubts[0].startswith("Flatness is not judged")


def test_every_fault_and_every_relation_has_words_and_an_action(plant):
    in_graph = load_graph(None, plant.line).causes
    causes = {name: remedies.remedy_of_cause(name) for name in fault_types()}
    assert [name for name, each in causes.items() if not (each and (each.what or name in in_graph))] == []
    (monitor := RelationMonitor()).fit(plant.line, list(plant.read(plant.coils.index[[0, 1, 3, 4, 5, 6]])))
    worded = tomllib.loads(Path(remedies.__file__).with_suffix(".toml").read_text())["relations"]
    assert {each.name.replace(each.suspects[0], "{channel}") for each in monitor.model_.watched} == worded.keys()
