"""A user's own mill file, and a fault from a user's own package."""

import re

import pytest

from millbench.records.truth import Truth
from millbench.scenarios import simulate, simulate_study
from millbench.scenarios.mills import load_mill
from millbench.scenarios.study import Study
from millbench.simulator.faults import fault_types


def without_stands(mill_text, dropped):
    head, *stands = re.split(r"(?=\[\[stands\]\])", mill_text)
    products = '[products]\n"q235b-5.00x1000" = {}\n"sphc-6.00x1200" = {}\n\n'
    kept = [stand for number, stand in enumerate(stands, start=1) if number not in dropped]
    return re.sub(r"\[products\].*?\n\n", products, head, flags=re.DOTALL) + "".join(kept)


@pytest.mark.parametrize("dropped", [{4}, {3, 5}])
def test_a_mill_of_five_or_six_stands_takes_every_fault(mill_text, tmp_path, dropped):
    (tmp_path / "mine.toml").write_text(without_stands(mill_text, dropped))
    study = Study(training_campaigns=1, limit_campaigns=1, test_campaigns=6, coils_per_campaign=20, severities=(0.5,))
    data = simulate_study(study, load_mill(tmp_path / "mine.toml"), tmp_path / "out")
    truth, last = Truth(data.folder), 7 - len(dropped)
    assert f"f{last}_force_kn" in data.line.channels and f"f{last}_tension_mpa" not in data.line.channels
    assert set(truth.faults["fault"]) == set(study.faults)
    assert all(len(channels) > 0 and set(channels) <= set(data.line.channels) for channels in truth.faults["channels"])
    healthy = truth.coils.query("fault_count == 0")
    assert healthy.filter(like="in_tolerance").min(axis=1).eq(1).mean() > 0.9
    assert not truth.coils.query("role != 'test'")["fault_count"].any()
    assert (
        data.coils.groupby("campaign")
        .apply(lambda rows: truth.coils["role"][rows.index].nunique(), include_groups=False)
        .max()
        == 1
    )


def test_a_copy_of_a_built_in_mill_rolls_the_same_coils(scenario_file, mill_text, tmp_path):
    (tmp_path / "my mill.toml").write_text("\ufeff" + mill_text, encoding="utf-8", newline="\r\n")
    own = simulate(scenario_file("coils = 1", 'mill = "my mill.toml"\n'), tmp_path / "own")
    built_in = simulate(scenario_file("coils = 1", 'mill = "hsm1580"\n'), tmp_path / "built-in")
    assert next(own.read()).signals.equals(next(built_in.read()).signals)


@pytest.fixture
def installed_fault(tmp_path, monkeypatch):
    (tmp_path / "plant_faults.py").write_text(
        "from millbench.simulator.faults import FaultType\n"
        "SCALE = FaultType('rolled_in_scale', 'Scale raises friction.', 'stand', ('f{n}_force_kn',), {'friction': 0.1})"
    )
    information = tmp_path / "plant_faults-1.0.dist-info"
    information.mkdir()
    (information / "METADATA").write_text("Name: plant-faults\nVersion: 1.0\n")
    (information / "entry_points.txt").write_text("[millbench.faults]\nscale = plant_faults:SCALE\n")
    monkeypatch.syspath_prepend(tmp_path)
    fault_types.cache_clear()
    yield
    fault_types.cache_clear()


def test_a_fault_from_another_package_is_rolled_and_labelled(installed_fault, scenario_file, tmp_path):
    data = simulate(scenario_file('coils = 1\n[[faults]]\nname = "rolled_in_scale"\nstand = 2'), tmp_path / "out")
    (fault,) = Truth(data.folder).faults.itertuples()
    assert (fault.fault, list(fault.channels)) == ("rolled_in_scale", ["f2_force_kn"])
    ratio = (
        data.coil(fault.coil).signals["f2_force_kn"].median()
        / Truth(data.folder).twin(fault.coil)["f2_force_kn"].median()
    )
    assert 1.04 < ratio < 1.1
