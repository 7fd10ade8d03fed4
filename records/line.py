"""What ``line.json`` holds: all that a plant knows about its line without running it."""

from collections.abc import Container
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict


class _Frozen(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Stage(_Frozen):
    """One place on the line, such as ``entry``, ``f1`` or ``exit``, with the channels recorded there."""

    name: str
    channels: tuple[str, ...]


class StandInfluence(_Frozen):
    """How one stand's exit thickness answers to its inputs, for one product on the nominal mill."""

    modulus_kn_per_mm: float
    equivalent_modulus_kn_per_mm: float
    plasticity_kn_per_mm: float
    phi_mm_per_kn: float
    coefficients: dict[str, float]  # by channel: mm of this stand's exit thickness per unit of the channel


class Line(_Frozen):
    """A process that is no rolling mill has no stands, and leaves the fields after ``stand_count`` empty."""

    format: Literal[1]
    name: str
    origin: Literal["simulated", "imported"]
    sample_period_s: float
    units: dict[str, str]
    stages: tuple[Stage, ...]  # in the order that the strip meets them
    quality_channel: str
    gauges: tuple[str, ...]  # measurements of the product, which a suite may hide from detectors
    stand_count: int = 0
    stand_spacing_m: float | None = None
    exit_gauge_m: float | None = None
    limits: dict[str, tuple[float, float]] = {}
    tolerances: dict[str, float] = {}
    influence: dict[str, tuple[StandInfluence, ...]] = {}  # by product

    @property
    def channels(self) -> list[str]:
        return [channel for stage in self.stages for channel in stage.channels]

    @property
    def process_channels(self) -> list[str]:
        """All but the measurements of the product."""
        return [channel for channel in self.channels if channel not in (*self.gauges, self.quality_channel)]

    def with_only(self, channels: Container[str], **changes: object) -> Self:
        """With only these channels in its stages, and with any other fields replaced."""
        stages = tuple(
            Stage(name=stage.name, channels=tuple(name for name in stage.channels if name in channels))
            for stage in self.stages
        )
        return self.model_copy(update={"stages": stages, **changes})
