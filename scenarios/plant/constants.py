"""The constants of a mill file that calibration may move, and how far each is trusted before any coil is seen."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from millbench.simulator.spec import MillSpec


@dataclass(frozen=True)
class Constant:
    table: Literal["line", "stands", "grades"]
    member: Any  # a stand's index, a grade's name, or None
    key: str
    doubt: float  # standard deviation of its logarithm
    limits: tuple[float, float]

    @property
    def name(self) -> str:
        owner = f"F{self.member + 1}" if self.table == "stands" else self.member or self.table
        return f"{owner} {self.key}"

    def of(self, mill: MillSpec) -> float:
        table = getattr(mill, self.table)
        return float(getattr(table if self.member is None else table[self.member], self.key))


def force_and_heat_constants(mill: MillSpec, grades: Iterable[str]) -> list[Constant]:
    return [
        *(Constant("grades", grade, "hardness", 0.3, (0.3, 3.0)) for grade in grades),
        *(Constant("stands", index, "friction_factor", 0.06, (0.3, 3.0)) for index in range(len(mill.stands))),
        Constant("line", None, "sticking_share", 0.4, (1e-2, 1.0)),
        Constant("line", None, "strain_half_life_s", 0.5, (1e-2, np.inf)),
        Constant("line", None, "spray_w_mk", 0.5, (1.0, 1e5)),
        Constant("line", None, "descaler_w_mk", 0.5, (1.0, 1e5)),
        Constant("line", None, "stand_water_w_mk", 0.7, (1.0, 1e4)),
        Constant("line", None, "roll_contact_w_m2k", 0.3, (1e3, 1e7)),
        Constant("line", None, "emissivity", 0.1, (0.1, 1.0)),
        Constant("line", None, "work_to_heat", 0.1, (0.1, 1.0)),
    ]


def housing_constants(mill: MillSpec) -> list[Constant]:
    return [
        *(Constant("stands", index, "modulus_kn_per_mm", 0.25, (1e3, 2e4)) for index in range(len(mill.stands))),
        *(Constant("stands", index, "zeroing_force_kn", 0.5, (1.0, 1e5)) for index in range(len(mill.stands))),
        Constant("line", None, "oil_film_mm", 0.4, (1e-3, 3.0)),
    ]


def with_values(mill: MillSpec, constants: Sequence[Constant], values: Iterable[float]) -> MillSpec:
    """Not validated, as a fit does this thousands of times within the constants' limits."""
    tables: dict[str, Any] = {"line": {None: mill.line}, "stands": list(mill.stands), "grades": dict(mill.grades)}
    for constant, value in zip(constants, values, strict=True):
        table = tables[constant.table]
        table[constant.member] = table[constant.member].model_copy(update={constant.key: float(value)})
    return mill.model_copy(update=tables | {"line": tables["line"][None], "stands": tuple(tables["stands"])})
