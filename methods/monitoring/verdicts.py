"""The three-way reading of statistics against their limits."""

import numpy as np
from numpy.typing import NDArray

from millbench.records.arrays import Floats

STABLE = "stable"
QUALITY_RELATED = "quality-related"
QUALITY_UNRELATED = "quality-unrelated"


def judge(ratios: Floats) -> NDArray[np.str_]:
    """A verdict per row of statistics over their limits. The first column is the quality-related T2."""
    over = ratios > 1
    return np.where(over[:, 0], QUALITY_RELATED, np.where(over.any(axis=1), QUALITY_UNRELATED, STABLE))
