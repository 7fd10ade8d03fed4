"""Algorithm 1: from attributions to a step for each influential input."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Literal, Self

import numpy as np
import pandas as pd

from millbench.methods.advice.piecewise import fit_piecewise
from millbench.methods.arrays import ArrayOrFrame
from millbench.methods.inputs import as_matrix, check_between, check_count
from millbench.records.arrays import Floats
from millbench.records.errors import InputError

Reading = Literal["bounded", "printed"]
TOP, ALPHA = 20, 0.2
KINDS = {1: "positive", 0: "plain", -1: "negative"}


@dataclass(eq=False, repr=False)
class PiecewiseSteps:
    """Fits each input's attribution against its value, and steps the most influential inputs downhill.

    A step is ``alpha`` of the value's size. In the ``bounded`` reading it stops at the end of its interval; as
    ``printed``, it goes at least that far. An interval is plain, and gets no step, if its slope would change the
    attribution by less than ``slope_threshold`` over the input's whole range, so units do not matter.

    The ``top`` inputs are chosen anew for each of ``draws`` draws of ``draw_size`` defective rows, and an input's step
    is the mean over the draws. ``limits`` gives inputs a lowest and a highest value.
    """

    reading: Reading = "bounded"
    _: KW_ONLY
    top: int = TOP
    alpha: float = ALPHA
    slope_threshold: float = 0.05
    draws: int = 30
    draw_size: int = 100
    limits: Mapping[str, tuple[float, float]] | None = None
    random_state: int = 0

    def fit(self, X: pd.DataFrame, attributions: ArrayOrFrame, defective: ArrayOrFrame) -> Self:
        """``attributions`` are to the probability of a defect, for sound and defective rows alike."""
        self._check_settings()
        if not isinstance(X, pd.DataFrame) or not X.columns.is_unique:
            raise InputError("X must be a data frame in which each column has a name of its own.")
        values, credits, flags = as_matrix(X, "X"), as_matrix(attributions, "attributions"), np.asarray(defective, bool)
        if credits.shape != values.shape or flags.shape != (len(values),):
            raise InputError(
                f"X has shape {values.shape}, so attributions must have the same and defective one flag a row. "
                f"They have {credits.shape} and {flags.shape}."
            )
        if not flags.any():
            raise InputError("No row is defective, so there is nothing to advise against. Add defective rows.")
        self.values_, self.attributions_ = (pd.DataFrame(table, columns=X.columns) for table in (values, credits))
        self.lines_ = {name: fit_piecewise(self.values_[name], self.attributions_[name]) for name in X}

        rng, sizes = np.random.default_rng(self.random_state), np.abs(credits[flags])
        chosen = np.zeros(len(self.lines_))
        for _ in range(self.draws):
            drawn = rng.choice(len(sizes), self.draw_size, replace=len(sizes) < self.draw_size)
            chosen[np.argsort(-sizes[drawn].mean(axis=0), kind="stable")[: self.top]] += 1
        self.chosen_ = pd.Series(chosen / self.draws, X.columns)  # share of the draws
        self.importance_ = pd.Series(sizes.mean(axis=0), X.columns)
        return self

    def intervals(self) -> pd.DataFrame:
        """A row for each piece of each input, the most influential input first. Pieces meet at change points."""
        rows = []
        for name in self.importance_.sort_values(ascending=False, kind="stable").index:
            line = self.lines_[name]
            pieces = zip(line.knots[:-1], line.knots[1:], line.slopes, self._signs(name), strict=True)
            rows += [(name, low, high, slope, KINDS[sign]) for low, high, slope, sign in pieces]
        return pd.DataFrame(rows, columns=["feature", "low", "high", "slope", "kind"])

    def changes(self, X: pd.DataFrame) -> pd.DataFrame:
        """What to add to each row."""
        if missing := [name for name in self.lines_ if name not in X]:
            raise InputError(f"X lacks the columns {missing}, which the steps were fitted on.")
        values = as_matrix(X[list(self.lines_)], "X")
        steps = np.column_stack([self._step(name, column) for name, column in zip(self.lines_, values.T, strict=True)])
        return pd.DataFrame(steps * self.chosen_.to_numpy(), X.index, list(self.lines_))

    def _signs(self, name: str) -> np.ndarray:
        line = self.lines_[name]
        steep = np.abs(line.slopes) * np.ptp(line.knots) > self.slope_threshold
        return np.where(steep, np.sign(line.slopes), 0).astype(int)

    def _step(self, name: str, values: Floats) -> Floats:
        line, signs = self.lines_[name], self._signs(name)
        # Neighbouring pieces of one kind are one interval.
        first = np.flatnonzero(np.diff(signs, prepend=2))
        interval = np.searchsorted(first, line.piece_of(values), side="right") - 1
        ends, sign = line.knots[[*first, -1]], signs[first][interval]
        room = np.maximum(np.where(sign > 0, values - ends[interval], ends[interval + 1] - values), 0.0)
        size = (np.minimum if self.reading == "bounded" else np.maximum)(self.alpha * np.abs(values), room)
        low, high = (self.limits or {}).get(name, (-np.inf, np.inf))
        return np.asarray(np.clip(-sign * size, np.minimum(low - values, 0.0), np.maximum(high - values, 0.0)))

    def _check_settings(self) -> None:
        if self.reading not in ("bounded", "printed"):
            raise InputError(f"reading must be 'bounded' or 'printed', not {self.reading!r}.")
        for name in ("top", "draws", "draw_size"):
            check_count(name, getattr(self, name) or 0, 1)
        check_between("alpha", self.alpha, 0.0, 1.0)
        check_between("slope_threshold", self.slope_threshold, 0.0, np.inf)
