"""Monitoring one sample at a time."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from millbench.methods.monitoring.arrays import Floats, Table
from millbench.methods.monitoring.smoothing import advance
from millbench.methods.monitoring.verdicts import judge
from millbench.records.errors import InputError

REMEMBERED_GROUPS = 1000


@dataclass(frozen=True)
class Reading:
    """What the batch methods give for one row."""

    statistics: dict[str, float]
    anomaly_score: float
    alarm: bool
    verdict: str


class Stream:
    """Holds the moving averages between samples. Made by a monitor's `stream()`."""

    def __init__(
        self, statistics: Callable[[Table], Floats], limits: Mapping[str, float], smoothing: float | None, start: Floats
    ) -> None:
        self._statistics = statistics
        self._names = list(limits)
        self._limits = np.array(list(limits.values()))
        self._smoothing = smoothing
        self._start = start
        self._averages: dict[Hashable, Floats] = {}

    def update(self, sample: Table, group: Hashable = None) -> Reading:
        """Takes one row: a sequence, or a mapping or series by column name. A refused sample changes nothing."""
        if isinstance(sample, Mapping):
            sample = pd.Series(sample)
        if isinstance(sample, pd.Series):
            sample = sample.to_frame().T
        values = self._statistics([sample] if np.ndim(sample) == 1 else sample)
        if len(values) != 1:
            raise InputError(f"update takes one sample, not {len(values)}.")
        if self._smoothing is not None:
            values = advance(values, self._smoothing, self._averages.pop(group, self._start))
            self._averages[group] = values[0]
            if len(self._averages) > REMEMBERED_GROUPS:
                del self._averages[next(iter(self._averages))]
        ratios = values / self._limits
        score = float(ratios.max())
        return Reading(dict(zip(self._names, values[0].tolist(), strict=True)), score, score > 1, str(judge(ratios)[0]))
