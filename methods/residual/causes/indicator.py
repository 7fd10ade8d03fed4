"""The name of one number that sums up a whole coil."""

from typing import NamedTuple

# The others measure how much a residual moves, which a fault raises or lowers whichever way it pushes.
SIGNED_STATISTICS = ("level", "step")


class Indicator(NamedTuple):
    relation: str
    stand: int | None = None
    statistic: str = "level"


Indicators = dict[Indicator, float]
