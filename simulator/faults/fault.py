"""One fault on one coil: its kind, place, severity and course in time."""

from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from millbench.records.arrays import Floats
from millbench.records.channels import stand_of
from millbench.records.errors import InputError, did_you_mean
from millbench.simulator.faults.fault_type import FaultType
from millbench.simulator.faults.registry import fault_types
from millbench.simulator.faults.time_shapes import Shape, shaped_levels
from millbench.simulator.noise import stream_key
from millbench.simulator.samples import channel_names
from millbench.simulator.spec import Section

MOST_SEVERITY = 10.0
_USUAL_PERIOD_S = 6.0
Seconds = Annotated[float, Field(ge=0.1, le=3600)]


class Fault(Section):
    """What is left out comes from the fault's type. With no ``start_s`` at all it is steady over the whole coil."""

    name: str
    severity: Annotated[float, Field(ge=0, le=MOST_SEVERITY)] = 1.0
    stand: Annotated[int, Field(ge=1)] | None = None  # by default the last that can have this fault
    channel: str | None = None  # of a recorder fault, in place of the stand
    reverse: bool = False
    start_s: Annotated[float, Field(ge=0, le=3600)] | None = None
    shape: Shape | None = None
    duration_s: Seconds | None = None
    period_s: Seconds | None = None

    @model_validator(mode="after")
    def _fits_its_type(self) -> Self:
        if self.name not in fault_types():
            raise ValueError(f"there is no fault {self.name!r}. {did_you_mean(self.name, fault_types())}")
        kind = self.kind
        if self.stand is not None and kind.site == "line":
            raise ValueError(f"{self.name} belongs to no stand. Remove its stand")
        if self.channel is not None and (kind.corruption is None or self.stand is not None):
            raise ValueError("channel is for recorder faults, in place of stand. Remove it")
        if self.reverse and not kind.two_sided:
            raise ValueError(f"{self.name} has no opposite. Remove reverse")
        if self.start_s is not None and not kind.in_bar:
            raise ValueError(f"{self.name} acts on whole coils. Remove its start_s")
        if self.onset_s is None and (self.duration_s or self.period_s):
            raise ValueError("duration_s and period_s describe a fault within a bar. Give a start_s or remove them")
        if self.period_s and self.time_shape not in ("periodic", "intermittent"):
            raise ValueError(f"a {self.time_shape} has no period. Remove period_s, or choose a shape that repeats")
        return self

    @property
    def kind(self) -> FaultType:
        return fault_types()[self.name]

    @property
    def onset_s(self) -> float | None:
        return self.kind.start_s if self.start_s is None else self.start_s

    @property
    def time_shape(self) -> Shape:
        return "step" if self.onset_s is None else self.shape or self.kind.shape

    def stand_on(self, stand_count: int) -> int | None:
        """Where it is on a mill of this many stands. Raises ``InputError`` if that mill has no such place."""
        if self.channel is not None:
            if self.channel not in (known := channel_names(stand_count)):
                raise InputError(
                    f"{self.name}: there is no channel {self.channel!r}. {did_you_mean(self.channel, known)}"
                )
            return stand_of(self.channel)
        last = self.kind.last_stand(stand_count)
        if self.stand is not None and self.stand > last:
            raise InputError(f"{self.name}: this mill can have it at stands 1 to {last}, not at stand {self.stand}.")
        return None if self.kind.site == "line" else self.stand or last

    def entry_channels(self, stand_count: int) -> list[str]:
        if self.channel is not None:
            return [self.channel]
        stand = self.stand_on(stand_count) or 0
        named = (
            template.format(n=stand, next=stand + 1, last=stand_count, each=each)
            for template in self.kind.channels
            for each in range(1, stand_count + 1)
        )
        return [channel for channel in dict.fromkeys(named) if channel in channel_names(stand_count)]

    def noise_key(self, coil_key: int) -> int:
        return stream_key(coil_key, self.name, self.stand, self.channel)

    def strengths(self, scan_count: int, scan_s: float, coil_key: int) -> Floats:
        """Signed severity times level, for each scan from the onset on."""
        since_onset_s = scan_s * np.arange(1, scan_count + 1, dtype=np.float64)
        levels = shaped_levels(
            self.time_shape,
            since_onset_s,
            self.duration_s or self.kind.duration_s,
            self.period_s or _USUAL_PERIOD_S,
            self.kind.two_sided,
            self.noise_key(coil_key),
        )
        if self.duration_s and self.time_shape != "drift":  # a drift takes that long to arrive, and then stays
            levels[round(self.duration_s / scan_s) :] = 0.0
        return levels * (-self.severity if self.reverse else self.severity)
