"""A track's headline figure by method, by fault and by severity, laid out for the page."""

from collections.abc import Sequence
from math import ceil
from typing import TypeVar

import numpy as np

from millbench.benchmarks.output.charts import Curve, Option, Tone, trend
from millbench.benchmarks.output.charts.heat import shade
from millbench.benchmarks.reports.scorecard import Row, Scorecard
from millbench.benchmarks.reports.wording import featured, is_informed
from millbench.benchmarks.tracks import TRACKS
from millbench.benchmarks.tracks.track import ORACLE

_Item = TypeVar("_Item")


class Breakdown:
    shade = staticmethod(shade)

    def __init__(self, scorecard: Scorecard, track: str) -> None:
        self.track, self.metric, self.methods = track, scorecard.headline(track), scorecard.ranking(track)
        self.featured = featured(scorecard, track)
        others = [method for method in self.methods if method not in (ORACLE, *self.featured)]
        self.contenders = [*self.featured, *others]
        rows = [row for row in scorecard.rows if (row.track, row.metric) == (track, self.metric.name)]
        self._rows = {(row.method, row.group): row for row in rows}
        self.cases = {row.group: row.n for row in sorted(rows, key=lambda row: row.n)}  # by group
        self._groups = list(dict.fromkeys(row.group for row in rows))
        # One scale serves all the charts of a track.
        ends = [end for row in rows for end in (row.value, row.low, row.high) if end is not None]
        self.low, self.high = min([0.0, *ends]), 1.0 if self.metric.is_fraction else max([1.0, *ends])

    def row(self, method: str, group: str) -> Row | None:
        return self._rows.get((method, group))

    def groups(self, kind: str) -> list[str]:
        return [group for group in self._groups if group.startswith(f"{kind}:")]

    def totals(self) -> list[str]:
        """The mills, if there are several, and groups of the track's own such as ``harmful``."""
        mills = self.groups("mill")
        own = [group for group in self._groups if ":" not in group and group != "all"]
        return self.groups("shots") + own + mills * (len(mills) > 1)

    def faults(self) -> list[str]:
        """The hardest first."""

        def ease(group: str) -> float:
            rows = [row for method in self.methods if (row := self.row(method, group))]
            return -float(np.mean([self.badness(row.value) for row in rows]))

        return sorted(self.groups("fault"), key=ease)

    def severities(self) -> list[str]:
        return sorted(self.groups("severity"), key=_level)

    def share(self, value: float) -> float:
        """Of the way along the track's scale."""
        return (value - self.low) / (self.high - self.low)

    def badness(self, value: float) -> float:
        return 1 - self.share(value) if self.metric.higher_is_better else self.share(value)

    @staticmethod
    def in_tables(columns: Sequence[_Item], most: int) -> list[Sequence[_Item]]:
        """The columns, dealt evenly into as few tables as fit a sheet of A4."""
        width = ceil(len(columns) / ceil(len(columns) / most)) if columns else 1
        return [columns[start : start + width] for start in range(0, len(columns), width)]

    def severity_chart(self) -> Option:
        """Of the featured methods, the best of the others, and the baselines."""
        baselines = [name for name in self.contenders if name in TRACKS[self.track].baselines]
        others = [
            name for name in self.contenders if name not in (*self.featured, *baselines) and not is_informed(name)
        ]
        shown: dict[Tone, list[str]] = {"chosen": self.featured, "normal": others, "reference": baselines}
        curves = []
        for tone, names in shown.items():
            for place, name in enumerate(names[:2]):
                rows = [row for group in self.severities() if (row := self.row(name, group))]
                levels, values = [_level(row.group) for row in rows], [row.value for row in rows]
                curves.append(Curve(name, levels, values, tone, "dashed" if place else "line"))
        label = f"{self.metric.title} ({'higher' if self.metric.higher_is_better else 'lower'} is better)"
        return trend(curves, "severity", label, y_range=(self.low, self.high), zoom=False)


def _level(group: str) -> float:
    return float(group.removeprefix("severity:"))
