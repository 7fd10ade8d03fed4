"""The share of a coil that a move is expected to leave flat, with the controller at work."""

from dataclasses import dataclass

import numpy as np

from millbench.methods.residual.advice.belief import Belief
from millbench.records.arrays import Floats


@dataclass(frozen=True)
class Response:
    planned_kn: Floats  # by segment
    belief: Belief
    tolerance_kn: Floats  # by draw
    worth: Floats  # by draw: what a relief really does, as a share of what it is reckoned to do
    trim_limits_kn: tuple[float, float]
    bending_limits_kn: tuple[float, float]

    def flat_shares(self, bending_change_kn: float, reliefs_kn: Floats) -> Floats:
        """For each relief: the kN of bending that other set-points take over.

        A segment is flat if the controller can bring the jacks within a tolerance of its need. That holds over one
        interval of reliefs for each draw and segment, so sorting the intervals' ends counts them all at once.
        """
        set_kn = np.clip(self.planned_kn + bending_change_kn, *self.bending_limits_kn)
        least_kn, most_kn = (
            self.belief.delivery * np.clip(set_kn + trim_kn, *self.bending_limits_kn) for trim_kn in self.trim_limits_kn
        )
        tolerance_kn = self.tolerance_kn[:, None]
        opened, closed = (
            np.searchsorted(np.sort((self.belief.needed_kn - end_kn) / self.worth[:, None], axis=None), reliefs_kn)
            for end_kn in (most_kn + tolerance_kn, least_kn - tolerance_kn)
        )
        return np.asarray((opened - closed) / self.belief.needed_kn.size)
