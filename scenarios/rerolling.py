"""Saving what a coil started from, and rolling it again from there without replaying its campaign."""

import json
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

import pandas as pd

from millbench.records import truth
from millbench.records.data_set import TRUTH_FOLDER, DataSet, read_by_coil
from millbench.records.errors import InputError
from millbench.simulator.compiled import source_hash
from millbench.simulator.condition import Condition
from millbench.simulator.faults import Fault
from millbench.simulator.mill import Mill
from millbench.simulator.rolled import RolledCoil
from millbench.simulator.rolling import roll_coil
from millbench.simulator.samples import SCAN_S
from millbench.simulator.slab import SetPoints, Slab
from millbench.simulator.spec import MillSpec
from millbench.simulator.state import MillState
from millbench.simulator.twins import LabelledCoil


def saved_origin(mill: MillSpec, seed: int) -> str:
    origin = {"format": 1, "millbench": version("millbench"), "simulator": source_hash(), "seed": seed}
    return json.dumps(origin | {"mill": mill.model_dump()}, indent=1)


def saved_start(coil: LabelledCoil) -> str:
    """By name throughout, so that a later simulator with more injection points can still read it."""
    condition = Condition(len(coil.start.stands))
    condition.values[:] = coil.slab.drift
    return json.dumps(
        {
            "slab": vars(coil.slab) | {"drift": condition.as_dict()},
            "faults": [label.fault.model_dump(exclude_defaults=True) for label in coil.labels],
            "state": coil.start.as_dict(),
            "twin_state": coil.twin_start.as_dict() if coil.twin_start is not coil.start else None,
        }
    )


class SavedCoil:
    """One coil of a simulated data set, ready to be rolled again as often as wanted."""

    def __init__(self, folder: str | Path, coil_id: str) -> None:
        truth_folder = Path(folder) / TRUTH_FOLDER
        if not (truth_folder / truth.SCENARIO).exists():
            raise InputError(
                f"{folder}: has no {TRUTH_FOLDER}/{truth.SCENARIO}. Only simulated coils can be re-rolled."
            )
        origin = json.loads((truth_folder / truth.SCENARIO).read_bytes())
        found = dict(read_by_coil(truth_folder / truth.STARTS, [coil_id]))
        if not found:
            raise InputError(f"{folder}: has no coil {coil_id!r}. The ids are in coils.parquet.")
        start = json.loads(found[coil_id]["start"].iloc[0])
        self.mill = Mill(MillSpec.model_validate(origin["mill"]))
        drift = Condition.from_dict(start["slab"]["drift"], self.mill.stand_count)
        self.slab = Slab(**start["slab"] | {"drift": tuple(drift.values.tolist())})
        self.faults = [Fault(**fault) for fault in start["faults"]]
        self.state = MillState.from_dict(start["state"])
        self.twin_state = MillState.from_dict(start["twin_state"] or start["state"])

    def roll(self, set_points: SetPoints | None = None, faults: Sequence[Fault] | None = None) -> RolledCoil:
        """With no arguments, exactly the recorded coil. ``faults`` replaces its own from this coil on."""
        return roll_coil(self.mill, self.state, self.slab, self.faults if faults is None else faults, set_points)

    def twin(self) -> RolledCoil:
        return roll_coil(self.mill, self.twin_state, self.slab)


def reroll(folder: str | Path, coil_id: str, set_points: SetPoints | None = None) -> RolledCoil:
    """The same slab, noise and faults, from the same state of the mill, with changed set-points."""
    return SavedCoil(folder, coil_id).roll(set_points)


def twin_signals(folder: str | Path, coil_id: str) -> pd.DataFrame:
    """The coil's signals without its faults, rolled afresh at the data set's sample period."""
    return SavedCoil(folder, coil_id).twin().signals(round(DataSet(folder).line.sample_period_s / SCAN_S))
