"""What a model makes of some samples."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from millbench.records.arrays import Flags, Floats


@dataclass(frozen=True)
class Judgement:
    ratios: Floats  # samples x watched relations, each over its limit
    score: Floats  # an alarm above 1
    behind: NDArray[np.intp]  # the relation behind the score
    quality_related: Flags | None

    def at(self, rows: NDArray[np.intp]) -> "Judgement":
        related = None if self.quality_related is None else self.quality_related[rows]
        return Judgement(self.ratios[rows], self.score[rows], self.behind[rows], related)
