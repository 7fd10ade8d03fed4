"""What the mill remembers from one coil to the next: its rolls, and what the set-up model has learnt."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, cast

import numpy as np

from millbench.simulator.compiled import blank_rows, columns, record_dtype


class StandMemory:
    thermal_um: float
    wear_um: float
    groove_um: float
    shift_mm: float
    # The set-up model's own account of the rolls, which knows of no fault.
    modelled_thermal_um: float
    modelled_wear_um: float
    # Learnt by adaptation.
    log_force_factor: float
    gap_offset_mm: float


@dataclass(frozen=True, eq=False)
class MillState:
    """Rolling a coil never changes a state. It returns a new one."""

    stands: Sequence[StandMemory]
    fdt_offset_k: float = 0.0
    crown_offset_um: float = 0.0
    flatness_offset_iu: float = 0.0

    @classmethod
    def cold(cls, stand_count: int) -> Self:
        return cls(blank_rows(StandMemory, stand_count))

    def as_dict(self) -> dict[str, Any]:
        """Fit for JSON, and exact."""
        rows = columns(self.stands)
        return vars(self) | {"stands": {name: rows[name].tolist() for name in rows.dtype.names or ()}}

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> Self:
        dtype = record_dtype(StandMemory)
        rows = np.array(list(zip(*(saved["stands"][name] for name in dtype.names or ()), strict=True)), dtype)
        return replace(cls(**saved), stands=cast(Sequence[StandMemory], rows))
