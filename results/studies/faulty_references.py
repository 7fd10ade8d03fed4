"""How well ``diagnose`` does when a quarter of its reference coils are faulty, with their labels and without.

python results/studies/faulty_references.py [SEED]...

Each plant has 64 reference coils. It then rolls 32 healthy coils, and 16 with the same faults as the reference.
"""

import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from millbench.benchmarks.diagnosis.diagnoser import Diagnoser
from millbench.records.data_set import DataSet
from millbench.scenarios import Scenario, simulate
from millbench.scenarios.mills import load_mill
from millbench.simulator.faults import fault_types

MIXES = ("none", "scattered", "one fault", "one run", "two runs", "thermal")
THERMAL = ("deep_skid_marks", "cold_head", "temperature_dip", "low_water_pressure", "wrong_thread_speed")
REFERENCE, HEALTHY, FAULTY, CAMPAIGN = 64, 32, 16, 8


def plant(mix, seed):
    """Its scenario, and the faults of its last coils."""
    rng, mill = np.random.default_rng([seed, MIXES.index(mix)]), ("hsm1580", "hsm2250")[seed % 2]
    kinds = {"none": FAULTY, "scattered": FAULTY, "one fault": 1, "one run": 1, "two runs": 2, "thermal": 2}[mix]
    names = np.repeat(rng.choice(THERMAL if mix == "thermal" else list(fault_types()), kinds), FAULTY // kinds)
    learnt = tested = np.repeat(rng.choice([0.5, 1.0, 1.5], kinds), FAULTY // kinds)
    if mix == "thermal":  # the control hides these in the reference, and cannot hide them later
        learnt, tested = np.full(FAULTY, 0.4), np.full(FAULTY, 1.5)
    places = rng.choice(REFERENCE, FAULTY, replace=False)
    if "run" in mix:
        places = rng.integers(REFERENCE - FAULTY) + np.arange(FAULTY)
    faults = [] if mix == "none" else list(zip(places, names, learnt, strict=True))
    faults += zip(REFERENCE + HEALTHY + 2 * np.arange(FAULTY) + 1, names, tested, strict=True)
    return names, Scenario(
        mill=mill,
        products=list(load_mill(mill).products)[: 1 if mix == "thermal" or seed % 4 < 2 else 3],
        coils=CAMPAIGN,
        campaigns=(REFERENCE + HEALTHY + 2 * FAULTY) // CAMPAIGN,
        sample_period_s=0.2,
        keep_twins=False,
        faults=[
            {"name": name, "severity": size, "campaigns": [int(at // CAMPAIGN + 1)], "coils": [int(at % CAMPAIGN + 1)]}
            for at, name, size in faults
        ],
    )


def counts(data, names):
    coils = data.coils.index
    diagnoser = Diagnoser(data, without=set(coils[REFERENCE:]))
    healthy, faulty = (
        [diagnoser.diagnose(coil).findings for coil in data.read(chosen)]
        for chosen in (coils[REFERENCE : REFERENCE + HEALTHY], coils[REFERENCE + HEALTHY + 1 :: 2])
    )
    causes = [next(iter(each["temperature"].answer.get("causes", ())), None) for each in faulty]
    return {
        "caught": sum(bool(each["thickness"].answer.get("alarm_starts_s")) for each in faulty),
        "false alarms": sum(bool(each["thickness"].answer.get("alarm_starts_s")) for each in healthy),
        "healthy, no verdict": sum(each["thickness"].tone == "open" for each in healthy),
        "FDT cause right": sum(cause == name for cause, name in zip(causes, names, strict=True)),
        "FDT cause wrong": sum(cause not in (None, name) for cause, name in zip(causes, names, strict=True)),
        "shape defects": sum(each["shape"].tone == "bad" for each in faulty),
    }


def main(seeds):
    rows = {}
    for seed in seeds:
        for mix in MIXES:
            with tempfile.TemporaryDirectory() as folder:
                names, scenario = plant(mix, seed)
                data = simulate(scenario, folder, seed)
                Path(folder, "truth", "faults.parquet").unlink()  # labels say which coils are faulty, and not why
                rows["labelled", mix, seed] = counts(data, names)
                shutil.rmtree(Path(folder, "truth"))
                rows["unlabelled", mix, seed] = counts(DataSet(folder), names)
            print(seed, mix, sorted(set(names.tolist()))[:2], *list(rows.values())[-2:], file=sys.stderr)
    table = pd.DataFrame(rows).T
    print(f"A mix has {FAULTY * len(seeds)} faulty and {HEALTHY * len(seeds)} healthy test coils.")
    print(table.groupby(level=[0, 1], sort=False).sum().sort_index().to_string())


if __name__ == "__main__":
    main(list(map(int, sys.argv[1:])) or range(200, 204))
