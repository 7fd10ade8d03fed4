"""Who is best on a track, by how much, and whether that is beyond noise."""

from dataclasses import dataclass

import pandas as pd

from millbench.benchmarks.reports.scorecard import Row, Scorecard
from millbench.benchmarks.reports.wording import is_informed
from millbench.benchmarks.scoring.estimates import total_estimate
from millbench.benchmarks.scoring.intervals import TAIL
from millbench.benchmarks.scoring.paired import Paired
from millbench.benchmarks.tracks import TRACKS


@dataclass(frozen=True)
class Lead:
    """Of one method over another, on the same coils. Above 0 it is the better one, whichever way the metric runs."""

    figure: Row
    over: str

    @property
    def verdict(self) -> str:
        if self.figure.low is None or self.figure.high is None:
            return "too few campaigns to tell"
        return "clearly ahead" if self.figure.low > 0 else "clearly behind" if self.figure.high < 0 else "within noise"


class PairedRanking:
    """As on a leaderboard, intervals are widened for the number of rivals, by Bonferroni: the best was chosen among
    them. Methods that were told the truth, or that skipped some cases, have no place.
    """

    def __init__(self, scorecard: Scorecard, track: str, cases: pd.DataFrame) -> None:
        self.track, self.metric = track, scorecard.headline(track)
        fair = ((str(method), rows) for method, rows in cases.groupby("method") if not is_informed(str(method)))
        by_method = {method: TRACKS[track].total(rows) for method, rows in fair}
        most = max(map(len, by_method.values()), default=0)
        self.figures = {
            method: row
            for method in scorecard.ranking(track)
            if method in by_method
            and len(by_method[method]) == most
            and (row := scorecard.row(track, method, "all", self.metric.name))
        }
        self._estimates = {
            method: estimate for method in self.figures if (estimate := total_estimate(by_method[method], self.metric))
        }
        self.ranked = list(self._estimates)

    def place(self, method: str) -> int:
        """Equal figures share one."""
        return [self.figures[each].value for each in self.ranked].index(self.figures[method].value) + 1

    def lead(self, method: str, over: str) -> Lead:
        paired = Paired(self._estimates[method], self._estimates[over], self.metric)
        low, high = paired.loss_interval(TAIL / max(len(self.ranked) - 1, 1)) or (None, None)
        return Lead(self.figures[method].model_copy(update={"value": paired.loss, "low": low, "high": high}), over)

    def near_the_best(self) -> list[str]:
        """The others that the best is not clearly ahead of."""
        return [other for other in self.ranked[1:] if self.lead(self.ranked[0], other).verdict != "clearly ahead"]

    def best_baseline(self) -> str | None:
        return next((method for method in self.ranked if method in TRACKS[self.track].baselines), None)
