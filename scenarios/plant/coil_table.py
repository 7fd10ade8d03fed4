"""A plant's healthy coils, a row each, as far as the steady model can use them."""

from collections import Counter

import pandas as pd

from millbench.records.data_set import DataSet
from millbench.records.errors import InputError
from millbench.scenarios.plant.healthy import evenly_spaced, healthy_coils, read_coils
from millbench.scenarios.plant.starting_mill import usable_coils
from millbench.scenarios.plant.summaries import summarised
from millbench.simulator.spec import MillSpec

_STAND_COUNTS = range(5, 8)


def coil_table(plant: DataSet, most: int) -> tuple[pd.DataFrame, Counter[str], int]:
    """The usable coils, the others by reason, and how many were read."""
    if plant.line.stand_count not in _STAND_COUNTS:
        raise InputError(
            f"{plant.folder}: has {plant.line.stand_count} stands, and a mill file has five to seven. "
            "Map each stand's force and speed, as f1_force_kn and f1_speed_mps, and import again."
        )
    healthy = healthy_coils(plant)
    chosen = evenly_spaced(healthy, most)
    left_out = Counter(
        {
            "are labelled faulty": len(plant.coils) - len(healthy),
            f"are beyond the {most} that are read, evenly spaced": len(healthy) - len(chosen),
        }
    )
    require_coils(pd.DataFrame(index=chosen), left_out, plant.folder)
    table = summarised(plant.line, read_coils(plant, chosen)).reindex(chosen)
    table, unusable = usable_coils(table, plant.line.stand_count, plant.folder)
    require_coils(table, left_out + unusable, plant.folder)
    return table, left_out + unusable, len(chosen)


def require_coils(table: pd.DataFrame, left_out: Counter[str], source: object) -> None:
    if not len(table.index):
        reasons = "".join(f" {count} {reason}." for reason, count in (+left_out).most_common())
        raise InputError(
            f"{source}: has no usable healthy coil.{reasons} Check the units in the mapping, or add coils."
        )


def require_same_stands(mill: MillSpec, plant: DataSet) -> None:
    if (count := plant.line.stand_count) != len(mill.stands):
        raise InputError(f"{plant.folder}: has {count} stands, and {mill.name} has {len(mill.stands)}.")
