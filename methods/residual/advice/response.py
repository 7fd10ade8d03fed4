"""The last stand with its flatness controller at work, in many versions of one coil."""

from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from millbench.records.arrays import Floats


@dataclass(frozen=True)
class Versions:
    """Arrays are versions x segments, or versions x 1. All forces are of bending."""

    planned_kn: Floats  # by the set-up and the force
    needed_kn: Floats  # for flat strip
    delivery: Floats  # the share of their command that the jacks give
    reach_kn: Floats  # of the controller's trim, either way
    tolerance_kn: Floats
    worth: Floats  # what a relief really does, as a share of what it is reckoned to do
    limits_kn: tuple[float, float]

    def taken(self, rows: NDArray[np.intp]) -> Self:
        return replace(self, **{each.name: getattr(self, each.name)[rows] for each in fields(self)[:-1]})

    def span_kn(self, change_kn: float = 0.0) -> tuple[Floats, Floats]:
        """The least and the most that the controller can get from the jacks, once the set-point is changed."""
        set_kn = self.planned_kn + change_kn
        least_kn, most_kn = (np.clip(set_kn + side * self.reach_kn, *self.limits_kn) for side in (-1.0, 1.0))
        return self.delivery * least_kn, self.delivery * most_kn

    def flat_shares(self, change_kn: float, reliefs_kn: Floats) -> Floats:
        """For each relief: the kN of bending that other set-points take over.

        A segment is flat if the controller can bring the jacks within a tolerance of its need. That holds over one
        interval of reliefs for each version and segment, so sorting the intervals' ends counts them all at once.
        """
        least_kn, most_kn = self.span_kn(change_kn)
        opened, closed = (
            np.searchsorted(np.sort((self.needed_kn - end_kn) / self.worth, axis=None), reliefs_kn)
            for end_kn in (most_kn + self.tolerance_kn, least_kn - self.tolerance_kn)
        )
        return np.asarray((opened - closed) / self.needed_kn.size)
