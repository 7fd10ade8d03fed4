"""The plant of the guide, exported and imported, and a diagnoser that has not seen three of its coils."""

import runpy
from pathlib import Path

import pytest

from millbench.benchmarks.diagnosis.diagnoser import Diagnoser
from millbench.records.data_set import DataSet
from millbench.records.importing.exports import import_exports
from millbench.scenarios import Scenario, simulate

EXAMPLE = runpy.run_path(str(Path(__file__).parents[3] / "examples" / "plant_exports.py"))


@pytest.fixture(scope="session")
def exported(tmp_path_factory):
    """The simulated data set, its ids by the plant's, and the same coils after export and import."""
    folder = tmp_path_factory.mktemp("exports")
    simulated = simulate(Scenario.model_validate(EXAMPLE["SCENARIO"]), folder / "simulated")
    ids = EXAMPLE["write_exports"](simulated, folder)
    report = import_exports([folder / "exports"], folder / "plant", folder / "mapping.toml")
    assert sum(report.unused.values()) <= len(ids) * EXAMPLE["PAUSE_S"] / simulated.line.sample_period_s  # the pauses
    return simulated, {plant: own for own, plant in ids.items()}, DataSet(folder / "plant")


@pytest.fixture(scope="session")
def plant(exported):
    return exported[2]


@pytest.fixture(scope="session")
def diagnoser(plant):
    return Diagnoser(plant, without=("H26-0059", "H26-0060", "H26-0064"))
