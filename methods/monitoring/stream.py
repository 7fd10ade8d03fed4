"""Monitoring one sample at a time."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np
import pandas as pd

from millbench.methods.arrays import ArrayOrFrame
from millbench.methods.monitoring.verdicts import judge
from millbench.records.arrays import Floats
from millbench.records.errors import InputError

REMEMBERED_GROUPS = 1000

Memory = TypeVar("Memory")


@dataclass(frozen=True)
class Reading:
    """What the batch methods give for one row."""

    statistics: dict[str, float]
    anomaly_score: float
    alarm: bool
    verdict: str


class Stream(Generic[Memory]):
    """Holds what each group remembers between samples. Made by a monitor's `stream()`."""

    def __init__(
        self,
        step: Callable[[ArrayOrFrame, Memory], tuple[Floats, Memory]],
        limits: Mapping[str, float],
        start: Memory,
        knows_quality: bool,
    ) -> None:
        self._knows_quality = knows_quality
        self._step = step
        self._names = list(limits)
        self._limits = np.array(list(limits.values()))
        self._start = start
        self._memories: dict[Hashable, Memory] = {}

    def update(self, sample: ArrayOrFrame, group: Hashable = None) -> Reading:
        """Takes one row: a sequence, or a mapping or series by column name. A refused sample changes nothing."""
        if isinstance(sample, Mapping):
            sample = pd.Series(sample)
        if isinstance(sample, pd.Series):
            sample = sample.to_frame().T
        rows = [sample] if np.ndim(sample) == 1 else sample
        if np.ndim(rows) == 2 and len(rows) != 1:
            raise InputError(f"update takes one sample, not {len(rows)}.")
        values, memory = self._step(rows, self._memories.get(group, self._start))
        self._memories.pop(group, None)  # so that the group seen longest ago comes first
        self._memories[group] = memory
        if len(self._memories) > REMEMBERED_GROUPS:
            del self._memories[next(iter(self._memories))]
        ratios = values / self._limits
        score = float(ratios.max())
        verdict = str(judge(ratios, self._knows_quality)[0])
        return Reading(dict(zip(self._names, values[0].tolist(), strict=True)), score, score > 1, verdict)
