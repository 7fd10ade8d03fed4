"""How well calibration and added faults work, measured on simulated plants whose constants are hidden from both.

python results/studies/hidden_mill.py [MILLS]
"""

import shutil
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from millbench.records.data_set import DataSet
from millbench.records.errors import InputError
from millbench.records.views.alignment import align
from millbench.scenarios import Scenario, simulate
from millbench.scenarios.mills import built_in_mills, load_mill
from millbench.scenarios.plant.calibration import calibrate, errors_on
from millbench.scenarios.plant.constants import force_and_heat_constants, housing_constants, with_values
from millbench.scenarios.plant.mill_file import mill_file_text
from millbench.scenarios.plant.responses import add_fault, quiet_mill
from millbench.scenarios.plant.summaries import summarised
from millbench.simulator.faults import Fault, fault_types
from millbench.simulator.mill import Mill

# The most by which each constant is moved, either way.
ALTERED = {
    "hardness": 0.12,
    "friction_factor": 0.08,
    "modulus_kn_per_mm": 0.2,
    "spray_w_mk": 0.3,
    "descaler_w_mk": 0.3,
    "roll_contact_w_m2k": 0.2,
    "emissivity": 0.1,
    "strain_half_life_s": 0.2,
}
RECORDED_FACTS = ["coil", "campaign", "grade", "thickness_mm", "width_mm", "carbon_pct"]
PIECES = 40  # of a strip, over each of which a response is averaged


def constants_of(mill):
    return force_and_heat_constants(mill, mill.grades) + housing_constants(mill)


def hidden_mill(start, rng):
    constants = constants_of(mill := load_mill(start))
    values = [each.of(mill) * (1 + ALTERED.get(each.key, 0) * rng.uniform(-1, 1)) for each in constants]
    prepared, products = Mill(mill := with_values(mill, constants, values)), {}
    for name, product in mill.products.items():
        with suppress(InputError):  # the harder mill may not manage them all
            prepared.nominal(name)
            products[name] = product
    return mill.model_copy(update={"products": products})


def recorded(mill, folder, seed, **scenario):
    """Signals and orders, without truth and without the set-up model's figures."""
    (file := folder.with_suffix(".toml")).write_text(mill_file_text(mill), encoding="utf-8")
    simulate(Scenario(mill=str(file), sample_period_s=0.2, keep_twins=False, **scenario), folder, seed)
    shutil.rmtree(folder / "truth")
    pd.read_parquet(folder / "coils.parquet", columns=RECORDED_FACTS).to_parquet(folder / "coils.parquet")
    return DataSet(folder)


def calibration_figures(mill, found, other):
    errors = errors_on(found.mill, other.folder)
    before, after = (np.sqrt((each**2).mean()) for each in (found.start_errors, errors))
    true = {each.name: each.of(mill) for each in constants_of(mill)}
    held = [abs(np.log(each.value / true[each.name])) < np.log1p(each.uncertainty) for each in found.constants]
    return {
        "force before, %": before.filter(like="force").max(),
        "force, %": after.filter(like="force").max(),
        "forces within 3 %": (errors.filter(like="force").abs() <= 3).to_numpy().mean(),
        "FDT before, K": before["fdt_k"],
        "FDT, K": after["fdt_k"],
        "FDTs within 5 K": (errors["fdt_k"].abs() <= 5).mean(),
        "intervals that hold": np.mean(held),
        "ROC AUC": found.realism.roc_auc,
    }


def along_strip(line, coil):
    rows = align(line, coil)
    piece = (PIECES * rows["position_m"] / rows["position_m"].max()).astype(int)
    return rows.groupby(piece)[line.channels].mean().loc[2 : PIECES - 4]


def added_fault_errors(mill, calibrated, scratch, seed, names):
    """By fault: the size of the added response's error over the size of the true response, all channels together."""
    product = next(iter(calibrated.products))
    data = recorded(mill, scratch / "healthy", seed, coils=1, product=product)
    line, coil = data.line, next(data.read())
    summary, quiet, healthy = summarised(line, [coil]), quiet_mill(calibrated), along_strip(line, coil)
    spread = align(line, coil)[line.channels].std() + 1e-9
    errors = {}
    for name in names:
        kind = fault_types()[name]
        if kind.builds_up:
            continue  # one coil shows none of it
        start_s = round(0.4 * summary["rolling_s"].iloc[0]) if kind.in_bar and kind.start_s != 0 else None
        fault = {"name": name, "stand": None if kind.site == "line" else 4, "start_s": start_s}
        real = next(recorded(mill, scratch / "faulty", seed, coils=1, product=product, faults=[fault]).read())
        if added := add_fault(quiet, line, coil, summary, Fault(**fault), seed):
            true, ours = ((along_strip(line, each) - healthy) / spread for each in (real, added.coil))
            errors[name] = np.sqrt(((ours - true) ** 2).sum().sum() / max((true**2).sum().sum(), 1e-12))
    return errors


def main(mill_count, faults=()):
    figures, errors = [], []
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(mill_count):
            start, scratch = built_in_mills()[seed % len(built_in_mills())], Path(folder)
            mill = hidden_mill(start, np.random.default_rng(seed))
            plant, other = (recorded(mill, scratch / f"set{n}", 2 * seed + n, campaigns=5, coils=10) for n in (0, 1))
            found = calibrate(plant.folder, start)
            figures.append(calibration_figures(mill, found, other))
            errors.append(added_fault_errors(mill, found.mill, scratch, seed, faults or fault_types()))
    print(pd.DataFrame(figures).agg(["min", "mean", "max"]).round(2).to_string())
    print(pd.DataFrame(errors).median().sort_values().round(2).to_string())


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 12)
