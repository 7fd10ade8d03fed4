"""The geometry of small line charts, which the page draws as SVG. Dozens of them take less time than one PNG."""

from dataclasses import dataclass

import numpy as np
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from millbench.records.arrays import Floats

WIDTH, HEIGHT = 280, 110  # of the plotting area


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    length: float
    upward: bool = False

    def place(self, values: ArrayLike) -> Floats:
        shares = (np.asarray(values, float) - self.low) / (self.high - self.low)
        return np.asarray(self.length * np.clip(1 - shares if self.upward else shares, -1, 2)).round(1)

    def ticks(self) -> list[tuple[float, str]]:
        values = [
            each
            for each in MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(self.low, self.high)
            if self.low <= each <= self.high
        ]
        return [(float(self.place(value)), f"{round(value, 9):z.7g}") for value in values]


def across(low: float, high: float) -> Axis:
    return Axis(*_widened(low, high), WIDTH)


def up(low: float, high: float) -> Axis:
    return Axis(*_widened(low, high), HEIGHT, upward=True)


def _widened(low: float, high: float) -> tuple[float, float]:
    if not np.isfinite([low, high]).all():
        return 0.0, 1.0
    return (low, high) if high > low else (low - 1, low + 1)


def path(x: Axis, y: Axis, xs: ArrayLike, ys: ArrayLike) -> str:
    """A line that breaks at gaps. Each unit of width keeps its lowest and highest point, so no spike is lost."""
    lefts, tops = x.place(xs), y.place(ys)
    known = np.flatnonzero(~np.isnan(tops))
    if len(known) > 2 * WIDTH:
        by_column = known[np.lexsort((tops[known], np.floor(lefts[known])))]
        starts = np.flatnonzero(np.diff(np.floor(lefts[by_column]), prepend=-np.inf))
        known = np.union1d(by_column[starts], by_column[starts - 1])
    after_gap = np.diff(np.cumsum(np.isnan(tops))[known], prepend=-1) > 0
    steps = zip(after_gap, lefts[known].tolist(), tops[known].tolist(), strict=True)
    return "".join(f"{'M' if starts_anew else ' '}{left:g},{top:g}" for starts_anew, left, top in steps)
