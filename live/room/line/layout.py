"""Where the line's equipment stands: from its mill file, or else from what its channels show."""

import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import ValidationError

from millbench.live.sources.source import Source
from millbench.records import truth
from millbench.records.channels import ENTRY_CHANNELS, stand_of
from millbench.records.views.alignment import place_of
from millbench.simulator.spec import LineSpec, MillSpec

_USUAL = LineSpec(width_limit_mm=1600)
_USUAL_WORK_ROLL_MM, _USUAL_BACKUP_ROLL_MM = 750.0, 1550.0


@dataclass(frozen=True)
class Station:
    id: str
    name: str
    kind: Literal["entry", "stand", "exit", "stage"]  # a stage belongs to a process that has no stands
    place: int  # as in the alignment of strip
    x_m: float
    channels: tuple[str, ...]
    work_roll_mm: float | None = None
    backup_roll_mm: float | None = None
    has_looper: bool = False
    has_spray: bool = False


class Layout:
    def __init__(self, source: Source) -> None:
        self.line, self.mill = source.line, _mill_of(source)
        self._sizes = self.mill.line if self.mill else _USUAL
        self._spacing_m = self.line.stand_spacing_m or self._sizes.stand_spacing_m
        self.stations = self._of_a_mill() if self.line.stand_count else self._of_a_process()

    def station(self, name: str | None) -> Station | None:
        return next((each for each in self.stations if each.id == name), None)

    def station_of(self, channel: str | None) -> Station | None:
        return next((each for each in self.stations if channel in each.channels), None)

    def drawn(self) -> dict[str, Any]:
        work_mm, backup_mm = self._sizes.barrels_mm
        return {
            "stations": self.stations,
            "has_stands": bool(self.line.stand_count),
            "stand_spacing_m": self._spacing_m,
            "looper_arm_m": self._sizes.looper_arm_m,
            "bearing_span_mm": self._sizes.bearing_span_mm,
            "work_barrel_mm": work_mm,
            "backup_barrel_mm": backup_mm,
        }

    def _of_a_mill(self) -> list[Station]:
        line, count = self.line, self.line.stand_count
        loose = [name for name in line.channels if not stand_of(name)]
        at_exit = tuple(name for name in loose if place_of(line, name) > count)
        at_entry = tuple(sorted(set(loose) - set(at_exit), key=lambda name: (name not in ENTRY_CHANNELS, name)))
        stations = [Station("entry", "Entry", "entry", 1, -max(self._sizes.entry_pyrometer_m, 3.0), at_entry)]
        for number in range(1, count + 1):
            channels = tuple(name for name in line.channels if stand_of(name) == number)
            rolls = _USUAL_WORK_ROLL_MM, _USUAL_BACKUP_ROLL_MM
            if self.mill:
                rolls = self.mill.stands[number - 1].work_roll_mm, self.mill.stands[number - 1].backup_roll_mm
            spray = any(name.startswith("isc") for name in channels)
            x_m = (number - 1) * self._spacing_m
            stations.append(
                Station(f"f{number}", f"F{number}", "stand", number, x_m, channels, *rolls, number < count, spray)
            )
        exit_m = stations[-1].x_m + max(line.exit_gauge_m or self._sizes.exit_gauge_m, 3.0)
        return [*stations, Station("exit", "Exit", "exit", count + 1, exit_m, at_exit)]

    def _of_a_process(self) -> list[Station]:
        stages = enumerate(self.line.stages)
        return [Station(stage.name, stage.name, "stage", 1, float(index), stage.channels) for index, stage in stages]


def _mill_of(source: Source) -> MillSpec | None:
    """The simulated mill has its file, and so has a data set that was simulated."""
    with suppress(KeyError, json.JSONDecodeError, ValidationError):
        mill = MillSpec.model_validate(json.loads(source.truth_files[truth.SCENARIO])["mill"])
        return mill if len(mill.stands) == source.line.stand_count else None
    return None
