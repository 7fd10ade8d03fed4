"""Which figures are gated, and how much each may lose."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import isfinite

import pandas as pd

from millbench.benchmarks.scoring.estimates import Grouping
from millbench.benchmarks.scoring.metric import Metric
from millbench.benchmarks.tracks import TRACKS
from millbench.records.errors import InputError, did_you_mean

DEFAULT_MARGIN = 0.01


@dataclass(frozen=True)
class Gating:
    margin: float
    margins: Mapping[str, float | None]  # by the name of a metric; if there are any, only these are gated
    groups: Sequence[str]

    def __post_init__(self) -> None:
        known = dict.fromkeys(metric.name for track in TRACKS.values() for metric in track.metrics)
        for name in self.margins:
            if name not in known:
                raise InputError(f"{name}: is not a metric. {did_you_mean(name, known)}")
        if not 0 <= self.margin < 1:
            raise InputError(f"--margin {self.margin:g}: must be from 0 to below 1. It is a fraction: 2 % is 0.02.")
        for metric in (metric for track in TRACKS.values() for metric in track.metrics):
            margin = self.margins.get(metric.name) or 0
            if not (isfinite(margin) and margin >= 0 and (margin < 1 or not metric.is_fraction)):
                limit = "from 0 to below 1. It is a fraction: 2 % is 0.02" if metric.is_fraction else "0 or more"
                raise InputError(f"--metric {metric.name}={margin:g}: the margin must be {limit}.")

    def metrics(self, track: str) -> list[Metric]:
        metrics = TRACKS[track].metrics
        if self.margins:
            return [metric for metric in metrics if metric.name in self.margins]
        return [metric for metric in metrics if metric is metrics[0] or metric.gated]

    def margin_of(self, metric: Metric) -> tuple[float, bool]:
        """And whether it is a share of the base figure."""
        margin = self.margins.get(metric.name)
        return (self.margin, not metric.is_fraction) if margin is None else (margin, False)

    def groupings(self, track: str, cases: pd.DataFrame) -> Iterator[Grouping]:
        """By default ``all``, and any group that stands wholly apart from it, as nothing else would watch that."""
        total = TRACKS[track].total(cases).index
        for part, groups in TRACKS[track].groupings(cases):
            counted = part.index.isin(total)
            apart = [name for name, rows in groups.items() if rows.any() and not counted[rows].any()]
            yield part, {name: rows for name, rows in groups.items() if name in (self.groups or ["all", *apart])}
