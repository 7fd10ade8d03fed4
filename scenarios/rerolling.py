"""Saving what a coil started from, and rolling it again from there without replaying its campaign."""

import json
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import BaseModel, TypeAdapter

from millbench.records import truth
from millbench.records.data_set import TRUTH_FOLDER, DataSet, read_by_coil
from millbench.records.errors import InputError
from millbench.records.validation import read_json, validated
from millbench.scenarios.mills.prepared import prepared
from millbench.simulator.condition import Condition
from millbench.simulator.faults import Fault
from millbench.simulator.labelling.quality import MEASURES
from millbench.simulator.labelling.twins import LabelledCoil
from millbench.simulator.rolled import RolledCoil
from millbench.simulator.rolling import roll_coil
from millbench.simulator.samples import scans
from millbench.simulator.slab import SetPoints, Slab, Trim
from millbench.simulator.spec import MillSpec
from millbench.simulator.state import MillState
from millbench.simulator.version import SIMULATOR_VERSION, as_version

_SET_POINTS = TypeAdapter(SetPoints)  # JSON has turned the stands' numbers into text


class _NotRerollableError(InputError):
    """The data set is sound, but this simulator did not roll it, and would not give the same coil."""


class _Origin(BaseModel):
    format: Literal[1]
    millbench: str
    simulator: str
    seed: int
    mill: MillSpec


def saved_origin(mill: MillSpec, seed: int) -> str:
    origin = _Origin(format=1, millbench=version("millbench"), simulator=SIMULATOR_VERSION, seed=seed, mill=mill)
    return origin.model_dump_json(indent=1)


def _origin_of(folder: str | Path) -> _Origin:
    if not (path := Path(folder, TRUTH_FOLDER, truth.SCENARIO)).exists():
        raise _NotRerollableError(
            f"{folder}: has no {TRUTH_FOLDER}/{truth.SCENARIO}. Only simulated coils can be re-rolled."
        )
    return validated(_Origin, read_json(path), path)


def _summary(coil: RolledCoil) -> list[float]:
    """Enough to tell whether another version of the simulator rolls the same coil."""
    return [len(coil.readings), *(float(np.abs(np.nan_to_num(coil.quality[name])).mean()) for name in MEASURES)]


def saved_start(coil: LabelledCoil) -> str:
    """By name throughout, so that a later simulator with more injection points can still read it."""
    condition = Condition(len(coil.start.stands))
    condition.values[:] = coil.slab.drift
    return json.dumps(
        {
            "slab": vars(coil.slab) | {"drift": condition.as_dict(), "set_points": vars(coil.slab.set_points)},
            "faults": [label.fault.model_dump(exclude_defaults=True) for label in coil.labels],
            "state": coil.start.as_dict(),
            "twin_state": coil.twin_start.as_dict() if coil.twin_start is not coil.start else None,
            "summary": _summary(coil.rolled),
        }
    )


class SavedCoil:
    """One coil of a simulated data set, ready to be rolled again as often as wanted."""

    def __init__(self, folder: str | Path, coil_id: str) -> None:
        origin = _origin_of(folder)
        found = dict(read_by_coil(Path(folder, TRUTH_FOLDER, truth.STARTS), [coil_id]))
        if not found:
            raise InputError(f"{folder}: has no coil {coil_id!r}. The ids are in coils.parquet.")
        start = json.loads(found[coil_id]["start"].iloc[0])
        self.mill = prepared(origin.mill)
        drift = Condition.from_dict(start["slab"]["drift"], self.mill.stand_count)
        trial = _SET_POINTS.validate_python(start["slab"].get("set_points", {}))
        trims = tuple(Trim(*each) for each in start["slab"].get("trims", ()))
        self.slab = Slab(**start["slab"] | {"drift": tuple(drift.values.tolist()), "set_points": trial, "trims": trims})
        self.faults = [Fault(**fault) for fault in start["faults"]]
        self.state = MillState.from_dict(start["state"])
        self.twin_state = MillState.from_dict(start["twin_state"] or start["state"])
        same_version = as_version(origin.simulator) == SIMULATOR_VERSION
        if not same_version and not np.allclose(_summary(self.roll()), start["summary"], rtol=1e-5):
            raise _NotRerollableError(
                f"{folder}: was simulated by millbench {origin.millbench}, whose mill rolled coil {coil_id!r} "
                "differently. Simulate the data set again, or re-roll it with that version."
            )

    def roll(self, set_points: SetPoints | None = None, faults: Sequence[Fault] | None = None) -> RolledCoil:
        """With no arguments, exactly the recorded coil. ``faults`` replaces its own from this coil on."""
        return roll_coil(self.mill, self.state, self.slab, self.faults if faults is None else faults, set_points)

    def twin(self) -> RolledCoil:
        return roll_coil(self.mill, self.twin_state, self.slab)


def can_reroll(folder: str | Path, coil_ids: Iterable[str]) -> bool:
    """Whether ``SavedCoil`` takes them all."""
    try:
        for coil_id in coil_ids:
            SavedCoil(folder, coil_id)
    except _NotRerollableError:
        return False
    return True


def reroll(folder: str | Path, coil_id: str, set_points: SetPoints | None = None) -> RolledCoil:
    """The same slab, noise and faults, from the same state of the mill, with changed set-points."""
    return SavedCoil(folder, coil_id).roll(set_points)


def twin_signals(folder: str | Path, coil_id: str) -> pd.DataFrame:
    """The coil's signals without its faults, rolled afresh at the data set's sample period."""
    return SavedCoil(folder, coil_id).twin().signals(scans(DataSet(folder).line.sample_period_s))
