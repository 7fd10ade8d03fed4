"""The mill that calibration starts from, and the coils that it can use."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from millbench.records.errors import InputError
from millbench.scenarios.mills import built_in_mills, load_mill
from millbench.scenarios.plant.summaries import by_stand
from millbench.simulator.spec import MillSpec

_USUAL_GRADE = {"carbon_pct": 0.15, "carbon_equivalent_pct": 0.25, "hardness": 1.1, "fdt_c": 880.0}
# A value outside these is a wrong unit, or a zero that stands for "not measured".
_PLAUSIBLE = {
    "width_mm": (500.0, 3000.0),
    "thickness_mm": (0.5, 30.0),
    "bar_mm": (15.0, 100.0),
    "fet_c": (750.0, 1150.0),
}
_PLAUSIBLE_IF_GIVEN = {"fdt_c": (650.0, 1150.0), "carbon_pct": (0.001, 0.8), "carbon_equivalent_pct": (0.001, 2.0)}
_FORCE_KN, _SPEED_MPS = (500.0, 1e5), (0.1, 30.0)


def usable_coils(table: pd.DataFrame, stand_count: int, source: object) -> tuple[pd.DataFrame, Counter[str]]:
    """The coils with all that the steady model needs, and how many were left out for each reason."""
    needed = _PLAUSIBLE | {f"f{stand_count}_speed_mps": _SPEED_MPS}
    needed |= {f"f{number}_force_kn": _FORCE_KN for number in range(1, stand_count + 1)}
    if missing := [name for name in needed if name not in table]:
        raise InputError(
            f"{source}: calibration needs {', '.join(missing)}, as signals or as columns of the coil table. "
            "Add them to the mapping and import again."
        )
    reasons = pd.Series(None, table.index, object)
    for name, (low, high) in needed.items():
        reasons[reasons.isna() & ~table[name].between(low, high)] = f"have no {name} from {low:g} to {high:g}"
    timed = (by_stand(table, "f{}_speed_mps", stand_count) > 0).all(axis=1)
    planned = (by_stand(table, "f{}_thickness_mm", stand_count - 1) > 0).all(axis=1)
    reasons[reasons.isna() & ~timed & ~planned] = "have neither each stand's speed nor its set-up thickness"
    usable = table[reasons.isna()].copy()
    for name in _PLAUSIBLE_IF_GIVEN.keys() & set(usable):
        usable[name] = usable[name].where(usable[name].between(*_PLAUSIBLE_IF_GIVEN[name]))
    return usable.dropna(axis="columns", how="all"), Counter(reasons.dropna())


def nearest_built_in(table: pd.DataFrame) -> MillSpec:
    """The narrowest mill that takes the widest coil, or else the widest mill."""
    mills = sorted(map(load_mill, built_in_mills()), key=lambda mill: mill.line.width_limit_mm)
    return next((mill for mill in mills if mill.line.width_limit_mm >= table["width_mm"].max()), mills[-1])


def adapted_to_plant(mill: MillSpec, table: pd.DataFrame, stand_count: int) -> MillSpec:
    """With the plant's stands, grades and spray flows. A shorter mill loses stands from the middle."""
    content = mill.model_dump()
    if stand_count > len(mill.stands):
        raise InputError(f"{mill.name}: has {len(mill.stands)} stands, and the coils {stand_count}. Add the others.")
    content["stands"] = content["stands"][: stand_count - 3] + content["stands"][-3:]
    known = {name.lower(): grade for name, grade in content["grades"].items()}
    content["grades"] |= {
        name: _grade(known.get(str(name), _USUAL_GRADE), coils) for name, coils in table.groupby("grade")
    }
    most_m3h = np.nan_to_num(by_stand(table, "isc{}_flow_m3h", stand_count - 1)).max()
    if most_m3h > 1.02 * mill.line.spray_flow_m3h:  # a reading at full flow is noisy
        content["line"]["spray_flow_m3h"] = most_m3h
    return MillSpec.model_validate(content)


def _grade(usual: dict[str, Any], coils: pd.DataFrame) -> dict[str, Any]:
    medians = coils.reindex(columns=["carbon_pct", "carbon_equivalent_pct", "fdt_c"]).median().dropna()
    grade: dict[str, Any] = usual | medians.to_dict()
    return grade | {"fdt_c": max(grade["fdt_c"], 750.0)}
