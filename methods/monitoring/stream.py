"""Verdicts from statistics and their limits, for many rows or one sample at a time."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from millbench.methods.answers import Scan
from millbench.methods.arrays import ArrayOrFrame
from millbench.records.arrays import Floats
from millbench.records.errors import InputError

REMEMBERED_GROUPS = 1000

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


@dataclass(frozen=True, kw_only=True)
class RowScan(Scan):
    statistics: dict[str, float]
    verdict: str


class RowStream:
    """Holds what each group remembers between samples. Made by a monitor's `stream()`."""

    def __init__(
        self, step: Callable[[ArrayOrFrame, Any], tuple[Floats, Any]], limits: Mapping[str, float], knows_quality: bool
    ) -> None:
        self._step, self._knows_quality = step, knows_quality
        self._names, self._limits = list(limits), np.array(list(limits.values()))
        self._memories: dict[Hashable, Any] = {}

    def update(self, sample: ArrayOrFrame, group: Hashable = None) -> RowScan:
        """Takes one row: a sequence, or a mapping or series by column name. A refused sample changes nothing."""
        if isinstance(sample, Mapping):
            sample = pd.Series(sample)
        if isinstance(sample, pd.Series):
            sample = sample.to_frame().T
        rows = np.asanyarray(sample)[None] if np.ndim(sample) == 1 else sample
        if np.ndim(rows) == 2 and len(rows) != 1:
            raise InputError(f"update takes one sample, not {len(rows)}.")
        values, memory = self._step(rows, self._memories.get(group))
        self._memories.pop(group, None)  # so that the group seen longest ago comes first
        self._memories[group] = memory
        if len(self._memories) > REMEMBERED_GROUPS:
            del self._memories[next(iter(self._memories))]
        ratios = values / self._limits
        score, verdict = float(ratios.max()), str(judge(ratios, self._knows_quality)[0])
        related = verdict == QUALITY_RELATED if self._knows_quality else None
        statistics = dict(zip(self._names, values[0].tolist(), strict=True))
        return RowScan(score, score > 1, related, statistics=statistics, verdict=verdict)
