"""Two estimates of one figure on the same cases."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from millbench.benchmarks.scoring.intervals import RANGES, Interval
from millbench.benchmarks.scoring.jackknife import Estimate
from millbench.benchmarks.scoring.metric import Metric


@dataclass(frozen=True)
class Paired:
    base: Estimate
    new: Estimate
    metric: Metric

    @cached_property
    def difference(self) -> Estimate:
        return self.new.minus(self.base)

    @property
    def loss(self) -> float:
        return -self.metric.sign * self.difference.value

    def interval(self, tail: float) -> Interval:
        low, high = self.difference.interval("difference", tail)
        if low is None or high is None:
            return None, None
        if low == high:
            # Every campaign gave the same difference. Clopper and Pearson's bound says how many of all campaigns must
            # do so, and the others may give the opposite. This is the sign test.
            low, high = sorted((low, low * (2 * tail ** (1 / self.difference.blocks) - 1)))
        least, most = RANGES[self.metric.scale]
        return max(low, least - most), min(high, most - least)

    def loss_interval(self, tail: float) -> tuple[float, float] | None:
        low, high = self.interval(tail)
        if low is None or high is None:
            return None
        return (-high, -low) if self.metric.higher_is_better else (low, high)

    def fields(self, tail: float) -> dict[str, Any]:
        low, high = self.interval(tail)
        values = {"base": self.base.value, "new": self.new.value, "difference": self.difference.value}
        return values | {"low": low, "high": high, "n": self.new.cases}
