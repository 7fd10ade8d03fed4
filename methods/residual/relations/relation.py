"""What a relation says: this target is a straight-line function of these terms."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum

from millbench.methods.residual.signals import Signal

SLOW = ("level", "step")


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
    resolution: float = 0.0  # a residual this small means nothing, however exactly healthy coils obey the relation
    peers: int = 0  # this many of the first terms are like the target, and may as well be the one at fault
    then: Callable[[Signal], Signal] | None = None  # from the residual to what is watched
