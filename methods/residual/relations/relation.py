"""What a relation says: this target is a straight-line function of these terms."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum

from millbench.methods.residual.signals import Signal
from millbench.records.line import Line

SLOW = ("level", "step")
PROFILE = "profile"  # no chart that alarms: the shape along the bar, which tells causes apart


class Link(Enum):
    """How closely a broken relation points to its suspects. The value weighs it when several break together."""

    STALL = 100.0  # no relation, but a channel that has stopped moving; it is ranked apart
    RECORD = 30.0  # the recording is wrong, which breaks whatever else reads it
    DIRECT = 3.0  # little else can break it
    PHYSICAL = 1.0  # a fault upstream breaks it too
    SYMPTOM = 0.3  # almost any fault may
    LEFTOVER = 0.2  # no more than a channel that is off its usual value


@dataclass(frozen=True)
class Relation:
    """One relation for each column of the target, so one for each stand or one for the line."""

    name: str
    # The channels through which a fault that breaks it enters, most likely first. {} is the stand's number.
    suspects: tuple[str, ...]
    target: Signal  # NaN wherever the relation does not hold
    terms: Sequence[Signal] = ()
    charts: tuple[str, ...] = SLOW  # the kinds that a fault could move
    link: Link = Link.PHYSICAL
    fit_lag_s: float = 0.0  # noise in a term shrinks its coefficient, unless both sides are smoothed for the fit
    any_product: bool = False  # it holds as it is for a product that was never seen
    one_law: bool = False  # its constants are the same for all products
    resolution: float = 0.0  # a residual this small means nothing, however exactly healthy coils obey the relation
    peers: int = 0  # this many of the first terms are like the target, and may as well be the one at fault
    then: Callable[[Signal], Signal] | None = None  # from the residual to what is watched

    def at(self, column: int, line: Line) -> "Watched":
        stand = column + 1 if "{}" in self.suspects[0] and self.link is not Link.LEFTOVER else None
        names = [name.format(stand) if stand else name for name in self.suspects]
        suspects = tuple(name for name in names if name in line.channels)
        return Watched(self.name, suspects, stand, self.charts, self.link, self.any_product, self.resolution)


@dataclass(frozen=True)
class Watched:
    """One relation at one place on the line."""

    name: str
    suspects: tuple[str, ...]  # those that the line records
    stand: int | None = None  # None for a relation that the line has once
    charts: tuple[str, ...] = ()
    link: Link = Link.PHYSICAL
    any_product: bool = False
    resolution: float = 0.0

    def __str__(self) -> str:
        return self.name if self.stand is None else f"F{self.stand}: {self.name}"
