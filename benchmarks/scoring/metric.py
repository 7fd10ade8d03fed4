"""How a column of the table of cases becomes one figure."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Metric:
    """The mean of the column ``name`` over the cases where it is not null.

    If the values rest on something estimated from the test coils, such as a threshold, a column ``{name}_without``
    gives each case's value with each block of its mill left out in turn, or null if too few blocks inform it.
    """

    name: str
    title: str
    # A share lies between 0 and 1, a count is of events per 100 coils, and an amount is anything else above 0.
    # A correlation lies between -1 and 1.
    scale: Literal["share", "count", "amount", "correlation"] = "share"
    higher_is_better: bool = True
    # A column whose every value weighs alike in the mean, however many cases have it.
    classes: Literal["fault", "harmful"] | None = "fault"
    least_classes: int = 1
    weight: str | None = None  # a column; without one, the cases of a class weigh alike
    headline: bool = True  # whether the short tables show it
    gated: bool = False  # whether compare watches it by default, as it does every track's first metric

    @property
    def sign(self) -> int:
        """The factor that makes higher better."""
        return 1 if self.higher_is_better else -1

    @property
    def is_fraction(self) -> bool:
        """Or else it has a unit."""
        return self.scale in ("share", "correlation")
