"""The good coils that a coil is held against: the same grade, and nearly the same size."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import nan
from typing import Self

import numpy as np
import pandas as pd

from millbench.methods.temperature.balances import balances, force_channels
from millbench.methods.temperature.curve_model import CurveModel
from millbench.records.arrays import Floats
from millbench.records.coil import Coil
from millbench.records.errors import InputError
from millbench.records.line import Line
from millbench.records.views.fdt_symptoms import fdt_errors, fdt_symptoms
from millbench.records.views.temperature import number_fact, temperature_view

WIDTH_MM, THICKNESS_MM = 20.0, 0.5
LEAST_REFERENCES, MOST_REFERENCES = 20, 200
_ROUNDING = 1e-6
_MOST_REMEMBERED = 32


class TooFewReferencesError(InputError):
    """No risk is given for a coil that has too few good coils like it."""


@dataclass(frozen=True)
class Profile:
    """All that the diagnosis keeps of one coil."""

    coil: str
    grade: str
    width_mm: float
    thickness_mm: float
    symptoms: list[str]
    values: dict[str, float]  # the head features and the balances
    curves: dict[str, Floats]


def profile_of(line: Line, coil: Coil, more_curves: Sequence[str] = ()) -> Profile:
    grade, sizes = coil.facts.get("grade"), {name: number_fact(coil, name) for name in ("width_mm", "thickness_mm")}
    if missing := [name for name, fact in {"grade": grade, **sizes}.items() if pd.isna(fact)]:
        raise InputError(f"Coil {coil.id!r}: has no {missing[0]}, so no coil is like it. Add it to the table of coils.")
    view = temperature_view(line, coil, [*force_channels(line), *more_curves])
    symptoms = fdt_symptoms(fdt_errors(line, coil, view.curves["fdt_c"]))
    values = view.head | balances(line, coil, view)
    return Profile(coil.id, str(grade), sizes["width_mm"], sizes["thickness_mm"], symptoms, values, view.curves)


class References:
    """A variable that too few of them recorded has no reference."""

    def __init__(self, profiles: Sequence[Profile]) -> None:
        self.profiles = profiles
        columns = {name: np.array([each.values[name] for each in profiles]) for name in profiles[0].values}
        known = {name: column[np.isfinite(column)] for name, column in columns.items()}
        self.values = {name: column for name, column in known.items() if len(column) >= LEAST_REFERENCES}
        self._scales = {name: (column.mean(), column.std(ddof=1)) for name, column in self.values.items()}
        self._models: dict[str, CurveModel | None] = {}

    def z_score(self, name: str, value: float) -> float:
        """Eq. 4. A feature that never varied is scaled by 1."""
        mean, deviation = self._scales.get(name, (nan, nan))
        return float((value - mean) / (deviation if deviation > _ROUNDING else 1.0))

    def curve_model(self, channel: str) -> CurveModel | None:
        if channel not in self._models:
            curves = [each.curves[channel] for each in self.profiles if channel in each.curves]
            self._models[channel] = CurveModel.learn(np.array(curves)) if len(curves) >= LEAST_REFERENCES else None
        return self._models[channel]


class ReferenceBank:
    """Of the coils that it is given, it keeps those whose FDT is within specification."""

    def __init__(self, profiles: Iterable[Profile]) -> None:
        self.good = [profile for profile in profiles if not profile.symptoms]
        self._grades = np.array([profile.grade for profile in self.good], dtype=object)
        self._sizes_mm = np.array([(each.width_mm, each.thickness_mm) for each in self.good]).reshape(-1, 2)
        self._gathered = lru_cache(_MOST_REMEMBERED)(self._gather)

    def like(self, profile: Profile) -> References:
        """Past ``MOST_REFERENCES``, those given last are used."""
        apart_mm = np.abs(self._sizes_mm - (profile.width_mm, profile.thickness_mm))
        near = (apart_mm <= np.array([WIDTH_MM, THICKNESS_MM]) + _ROUNDING).all(axis=1)
        chosen = np.flatnonzero(near & (self._grades == profile.grade))[-MOST_REFERENCES:]
        if len(chosen) < LEAST_REFERENCES:
            raise TooFewReferencesError(
                f"Coil {profile.coil!r}: only {len(chosen)} good coils of grade {profile.grade!r} are within "
                f"{WIDTH_MM:g} mm of its width ({profile.width_mm:g} mm) and {THICKNESS_MM:g} mm of its thickness "
                f"({profile.thickness_mm:g} mm). Give at least {LEAST_REFERENCES}."
            )
        return self._gathered(tuple(chosen.tolist()))

    def _gather(self, places: tuple[int, ...]) -> References:
        return References([self.good[place] for place in places])

    def __reduce__(self) -> tuple[type[Self], tuple[list[Profile]]]:
        """What is remembered does not pickle, and is soon worked out again."""
        return type(self), (self.good,)
