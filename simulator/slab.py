"""One slab, with the circumstances in which it is rolled, and the set-points that a user may change."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from math import inf, isfinite
from typing import NamedTuple

from millbench.records.errors import InputError
from millbench.simulator.spec import RecordingKind

STANDARD_SLAB_MM = 230.0
COLD_CHARGE_C = 30.0


@dataclass(frozen=True)
class SetPoints:
    """Changes to what the set-up model chose. Mappings go by stand number, and the mill's limits still hold."""

    bending_kn: Mapping[int, float] = field(default_factory=dict)  # added
    shift_mm: Mapping[int, float] = field(default_factory=dict)  # added
    load: Mapping[int, float] = field(default_factory=dict)  # factor on the stand's share of the total strain
    speed: float = 1.0  # factor on the thread speed; the sprays make up for it as far as they can

    def check(self, stand_count: int) -> None:
        for name, by_stand in (("bending_kn", self.bending_kn), ("shift_mm", self.shift_mm), ("load", self.load)):
            for stand, value in by_stand.items():
                if stand not in range(1, stand_count + 1) or not isfinite(value):
                    raise InputError(
                        f"set-point {name}: give numbers for stands 1 to {stand_count}, not {stand}: {value}."
                    )
        if not all(0.0 < factor < inf for factor in (self.speed, *self.load.values())):
            raise InputError(
                "the set-points speed and load are factors: give numbers above 0, where 1 changes nothing."
            )

    def then(self, more: "SetPoints") -> "SetPoints":
        """These changes, and ``more`` on top of them."""

        def added(first: Mapping[int, float], second: Mapping[int, float]) -> dict[int, float]:
            return {stand: first.get(stand, 0.0) + second.get(stand, 0.0) for stand in {*first, *second}}

        load = {stand: self.load.get(stand, 1.0) * more.load.get(stand, 1.0) for stand in {*self.load, *more.load}}
        bending_kn, shift_mm = added(self.bending_kn, more.bending_kn), added(self.shift_mm, more.shift_mm)
        return SetPoints(bending_kn, shift_mm, load, self.speed * more.speed)


class Trim(NamedTuple):
    """A change of bending that someone makes while the bar is in the mill."""

    scan: int
    stand: int  # from 1
    bending_kn: float


@dataclass(frozen=True)
class Slab:
    product: str
    noise_key: int
    thickness_mm: float
    length_m: float
    carbon_pct: float
    charge_c: float
    stay_min: float
    transfer_s: float
    idle_s: float  # since the last tail left the mill
    coils_on_rolls: int  # 0 right after a roll change
    drift: tuple[float, ...] = ()  # healthy departures, as the values of a Condition; empty is none
    recording: RecordingKind = "ideal"
    set_points: SetPoints = field(default=SetPoints(), hash=False)  # those of a trial, which its twin keeps too
    trims: tuple[Trim, ...] = ()  # likewise

    @property
    def volume(self) -> float:
        """Per width, in mm x m."""
        return self.thickness_mm * self.length_m
