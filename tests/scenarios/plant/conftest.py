import shutil

import pandas as pd
import pytest

from millbench.scenarios import Scenario, simulate
from millbench.scenarios.mills import load_mill
from millbench.scenarios.plant.calibration import calibrate
from millbench.scenarios.plant.mill_file import mill_file_text
from millbench.simulator.spec import MillSpec


@pytest.fixture(scope="session")
def hidden_mill():
    """hsm1580 with other steel, cooling, friction, housings, rolls and sensors."""
    content = load_mill("hsm1580").model_dump() | {"name": "hidden"}
    for grade, factor in zip(content["grades"].values(), (1.0, 0.9, 1.08, 1.06, 0.94), strict=True):
        grade["hardness"] *= factor
    frictions, stiffnesses = (0.94, 1.05, 1.0, 0.92, 1.08, 0.97, 1.04), (0.85, 1.1, 0.9, 1.15, 1.0, 1.12, 0.88)
    for stand, friction, stiffness in zip(content["stands"], frictions, stiffnesses, strict=True):
        stand["friction_factor"] = friction
        stand["modulus_kn_per_mm"] *= stiffness
        stand["work_roll_mm"] *= 0.97
    content["line"] |= {"spray_w_mk": 3900, "descaler_w_mk": 3700, "emissivity": 0.74, "strain_half_life_s": 1.5}
    content["sensors"] |= {"fdt_k": 4.0, "fet_k": 2.5, "tension": 0.06}
    return MillSpec.model_validate(content)


@pytest.fixture(scope="session")
def record(hidden_mill, tmp_path_factory):
    """Rolls coils on the hidden mill, and keeps only what a plant measures and orders, unless `bare` is False."""

    def recorded(seed, campaigns=5, coils=10, bare=True, **scenario):
        folder = tmp_path_factory.mktemp("plant")
        (mill := folder / "hidden.toml").write_text(mill_file_text(hidden_mill))
        scenario = {"sample_period_s": 0.2} | scenario
        data = simulate(Scenario(mill=str(mill), campaigns=campaigns, coils=coils, **scenario), folder / "data", seed)
        mill.unlink()
        if bare:
            shutil.rmtree(data.folder / "truth")
            orders = pd.read_parquet(data.folder / "coils.parquet")
            orders[["coil", "campaign", "grade", "thickness_mm", "width_mm", "carbon_pct"]].to_parquet(
                data.folder / "coils.parquet"
            )
            line = data.line.model_copy(update={"origin": "imported", "influence": {}, "limits": {}, "tolerances": {}})
            (data.folder / "line.json").write_text(line.model_dump_json())
        return data.folder

    return recorded


@pytest.fixture(scope="session")
def plant(record):
    return record(seed=1)


@pytest.fixture(scope="session")
def calibration(plant):
    return calibrate(plant)
