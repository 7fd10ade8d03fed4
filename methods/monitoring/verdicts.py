"""The reading of statistics against their limits."""

import numpy as np
from numpy.typing import NDArray

from millbench.records.arrays import Floats

STABLE = "stable"
QUALITY_RELATED = "quality-related"
QUALITY_UNRELATED = "quality-unrelated"
ABNORMAL = "abnormal"


def judge(ratios: Floats, knows_quality: bool) -> NDArray[np.str_]:
    """A verdict per row of statistics over their limits. With quality, the first column is the T2 that bears on it."""
    over = ratios > 1
    if not knows_quality:
        return np.where(over.any(axis=1), ABNORMAL, STABLE)
    return np.where(over[:, 0], QUALITY_RELATED, np.where(over.any(axis=1), QUALITY_UNRELATED, STABLE))
