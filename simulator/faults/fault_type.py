"""A kind of fault, declared by where it pushes on the mill."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from millbench.records.errors import InputError, did_you_mean
from millbench.simulator.condition import BEFORE_BAR_POINTS, LINE_POINTS, STAND_POINTS
from millbench.simulator.faults.time_shapes import Shape
from millbench.simulator.recorder.corruptions import Corruption


@dataclass(frozen=True)
class FaultType:
    """``injections`` maps injection points (see ``millbench.simulator.condition``) to their change at severity 1.

    ``channels`` are those that the fault enters through. In them ``{n}`` is the fault's stand, ``{next}`` the one
    after it, ``{last}`` the mill's last, and ``{each}`` every stand that has such a channel.
    """

    name: str
    description: str
    site: Literal["line", "stand", "span"]  # a span is the looper and spray after a stand
    channels: tuple[str, ...]
    injections: Mapping[str, float] = field(default_factory=dict)
    family: str = "other"
    corruption: Corruption | None = None  # of a recorder fault, which has no injections
    two_sided: bool = False  # the opposite change is physical too
    whole_coil: bool = False  # it cannot start within a bar
    builds_up: bool = False  # it acts through wear, heat or adaptation, and needs a run of coils to show
    shape: Shape = "step"  # when it is given a start_s and no shape
    start_s: float | None = None  # when it is given none
    duration_s: float = 20.0

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[a-z][a-z0-9_]*", self.name):
            raise InputError(f"fault {self.name!r}: name it with lower-case letters, digits and underscores.")
        points = LINE_POINTS + STAND_POINTS
        for point in self.injections:
            if point not in points:
                raise InputError(f"fault {self.name!r}: no injection point {point!r}. {did_you_mean(point, points)}")
        if bool(self.injections) == (self.corruption is not None) or not self.channels:
            raise InputError(f"fault {self.name!r}: give it channels, and either injections or a corruption.")

    @property
    def in_bar(self) -> bool:
        return not self.whole_coil and not any(point in BEFORE_BAR_POINTS for point in self.injections)

    @property
    def travels(self) -> bool:
        """It is in the strip itself, and so stays in the mill until that piece has left."""
        return any(point.startswith("bar_") or point == "hardness" for point in self.injections)

    def last_stand(self, stand_count: int) -> int:
        return stand_count - (self.site == "span")
