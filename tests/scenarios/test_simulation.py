import json
import multiprocessing
import shutil
from concurrent.futures import ProcessPoolExecutor

import pandas as pd
import pytest

from millbench.records.errors import InputError
from millbench.records.truth import Truth
from millbench.scenarios import Scenario, reroll, simulate, twin_signals
from millbench.scenarios.rerolling import SavedCoil
from millbench.simulator.slab import SetPoints
from millbench.simulator.version import SIMULATOR_VERSION

BENDING = '[[faults]]\nname = "bending_error"\nstand = 7\nseverity = 1.0\nstart_s = 20.0\n'


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_scenario_becomes_a_data_set_with_its_truth_apart(scenario_file, tmp_path):
    data = simulate(scenario_file(f"coils = 3\n{BENDING}coils = [2]"), tmp_path / "out")
    signals, truth = pd.read_parquet(data.folder / "signals.parquet"), Truth(data.folder)
    assert list(signals["coil"].unique()) == list(data.coils.index) == list(truth.coils.index)
    assert set(signals.columns) == {"coil", "time_s", *data.line.channels} and all(data.line.units.values())
    assert list(truth.coils["harmed"]) == [False, True, False]
    (fault,) = truth.faults.itertuples()
    assert (fault.fault, fault.stand, fault.onset_s, list(fault.channels)) == (
        "bending_error",
        7,
        20,
        ["f7_bending_kn"],
    )
    faulty, twin = data.coil(fault.coil).signals, truth.twin(fault.coil)
    assert faulty[faulty["time_s"] < 20].equals(twin[twin["time_s"] < 20]) and not faulty.equals(twin)
    quality = truth.quality(fault.coil)
    assert (quality["flatness_iu"] - quality["twin_flatness_iu"]).iloc[500:].min() > 10


def test_ids_facts_and_healthy_coils_give_no_fault_away(scenario_file, tmp_path):
    faulty = simulate(scenario_file(f"coils = 3\n{BENDING}coils = [2]"), tmp_path / "faulty")
    clean = simulate(scenario_file("coils = 3"), tmp_path / "clean")
    assert faulty.coils.equals(clean.coils) and faulty.line == clean.line
    assert [a.signals.equals(b.signals) for a, b in zip(faulty.read(), clean.read(), strict=True)] == [
        True,
        False,
        True,
    ]


def test_severity_0_writes_the_same_bytes_as_no_fault(scenario_file, tmp_path):
    simulate(scenario_file("coils = 2\n" + BENDING.replace("1.0", "0")), tmp_path / "zero")
    simulate(scenario_file("coils = 2"), tmp_path / "none")
    assert contents(tmp_path / "zero") == contents(tmp_path / "none")


def test_campaigns_in_parallel_write_the_same_bytes_and_another_seed_does_not(scenario_file, tmp_path):
    path = scenario_file(
        f"coils = 2\ncampaigns = 3\nsample_period_s = 0.2\n{BENDING}campaigns = [2]", 'mill = "hsm2250"\n'
    )
    data = simulate(path, tmp_path / "serial", seed=5)
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        simulate(path, tmp_path / "parallel", seed=5, executor=pool)
    assert contents(tmp_path / "serial") == contents(tmp_path / "parallel")
    assert data.coils["campaign"].nunique() == 3 and list(Truth(data.folder).coils["fault_count"]) == [0, 0, 1, 1, 0, 0]
    assert not set(simulate(path, tmp_path / "other", seed=6).coils["carbon_pct"]) & set(data.coils["carbon_pct"])


@pytest.mark.parametrize(
    ("course", "severities"),
    [
        ('shape = "drift"', [0.2, 0.4, 0.6, 0.8, 1]),
        ("from_coil = 2\nto_coil = 3\nfollow_coils = 1", [None, 1, 1, 0, None]),
        ('shape = "periodic"', [0.5, 1, 0.5, 0, 0.5]),
    ],
)
def test_without_a_start_a_fault_takes_its_course_from_coil_to_coil(scenario_file, tmp_path, course, severities):
    data = simulate(scenario_file(f'coils = 5\n[[faults]]\nname = "weak_roll_cooling"\n{course}'), tmp_path / "out")
    faults = Truth(data.folder).faults.set_index("coil")
    assert [faults["severity"].get(coil) for coil in data.coils.index] == pytest.approx(severities)
    assert list(faults["inherited"]) == list(faults["severity"] == 0)


@pytest.fixture(scope="module")
def with_history(tmp_path_factory):
    faults = [{"name": "weak_roll_cooling", "from_coil": 2}, {"name": "temperature_dip", "coils": [4]}]
    scenario = Scenario(mill="hsm2150", product="sphc-3x1280", coils=4, sample_period_s=0.1, faults=faults)
    return simulate(scenario, tmp_path_factory.mktemp("data"))


def test_a_coil_and_its_twin_roll_again_exactly_from_their_saved_starts(with_history):
    last = with_history.coils.index[-1]
    assert reroll(with_history.folder, last).signals(5).equals(with_history.coil(last).signals)
    assert twin_signals(with_history.folder, last).equals(Truth(with_history.folder).twin(last))


@pytest.mark.parametrize(
    ("changes", "channel", "least_change"),
    [
        (SetPoints(bending_kn={3: 200}), "f3_bending_kn", 190),
        (SetPoints(shift_mm={3: -30}), "f3_shift_mm", -29),
        (SetPoints(load={7: 0.8}), "f7_force_kn", -500),
        (SetPoints(speed=1.05), "isc3_flow_m3h", 10),
    ],
)
def test_set_points_reach_the_mill_and_leave_the_order_alone(with_history, changes, channel, least_change):
    saved = SavedCoil(with_history.folder, with_history.coils.index[0])
    change = saved.roll(changes).signals().median() - saved.roll().signals().median()
    assert change[channel] / least_change > 1
    assert abs(change["thickness_mm"]) < 0.005 and abs(change["fdt_c"]) < 2


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (SetPoints(bending_kn={8: 1}), "stands 1 to 7"),
        (SetPoints(shift_mm={1: float("nan")}), "shift_mm"),
        (SetPoints(speed=0), "above 0"),
        (SetPoints(load={1: 9}), "impossible schedule: F1"),
    ],
)
def test_impossible_set_points_are_refused(with_history, changes, message):
    with pytest.raises(InputError, match=message):
        reroll(with_history.folder, with_history.coils.index[0], changes)


def test_another_simulator_re_rolls_a_coil_only_if_it_comes_out_the_same(with_history, tmp_path):
    folder, coil = shutil.copytree(with_history.folder, tmp_path / "copy"), with_history.coils.index[0]
    path = folder / "truth" / "scenario.json"
    origin = json.loads(path.read_text()) | {"simulator": "older"}
    path.write_text(json.dumps(origin))
    assert reroll(folder, coil).signals(5).equals(with_history.coil(coil).signals)
    origin["mill"]["line"]["emissivity"] = 0.7  # stands in for changed physics
    path.write_text(json.dumps(origin))
    with pytest.raises(InputError, match="differently"):
        reroll(folder, coil)


@pytest.mark.parametrize("source_hash", ["4688f38d6c94a695", "e0ff631d0f690f72"])
def test_a_data_set_of_release_0_1_is_of_simulator_1(with_history, tmp_path, monkeypatch, source_hash):
    folder, coil = shutil.copytree(with_history.folder, tmp_path / "copy"), with_history.coils.index[0]
    path = folder / "truth" / "scenario.json"
    origin = json.loads(path.read_text())
    assert origin["simulator"] == SIMULATOR_VERSION
    path.write_text(json.dumps(origin | {"simulator": source_hash}))
    monkeypatch.setattr("millbench.scenarios.rerolling.SIMULATOR_VERSION", "1")
    monkeypatch.delattr("millbench.scenarios.rerolling._summary")  # no trial roll is needed
    assert reroll(folder, coil).signals(5).equals(with_history.coil(coil).signals)
