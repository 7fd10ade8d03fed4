"""The monitor of residuals over several time scales."""

from collections.abc import Sequence
from copy import copy
from numbers import Integral
from typing import Self, TypeAlias

import numpy as np
from sklearn.utils.validation import check_is_fitted

from millbench.methods.monitoring import inputs
from millbench.methods.monitoring.arrays import Codes, Floats, Table
from millbench.methods.monitoring.base import BaseMonitor
from millbench.methods.monitoring.residual_limits import Ideal, cautious_limits, exact_limits, independent_states
from millbench.methods.monitoring.residual_model import Memory, fit_model, summarise
from millbench.methods.monitoring.series import Series
from millbench.methods.monitoring.stream import Stream
from millbench.records.errors import InputError

MOST_WINDOW_VALUES = 3_000  # columns x (1 + lags)
MOST_LAGS = 50
ROWS_PER_SCALE_ROW = 6  # a time scale is used only if the healthy rows span it this many times

Past: TypeAlias = tuple[Floats, int, Memory]  # a group's latest window, its count of rows, and its averages


class ResidualMonitor(BaseMonitor):
    """Learns what each column should read from the others and the past, and watches what is left over.

    Rows are in time order within each group. `lags` is how many earlier rows the relations may use. `scales` are the
    time constants, in rows, of the moving averages. `confidence` is the share of healthy rows that raise no alarm
    from any statistic. With a y, `t2` watches predicted quality; without, the row's distance from the healthy mean.
    """

    def __init__(self, *, confidence: float = 0.99, lags: int = 2, scales: Sequence[int] = (4, 16, 64)) -> None:
        self.confidence = confidence
        self.lags = lags
        self.scales = scales

    def calibrate(self, X: Table, groups: Table = None) -> Self:
        """Sets the limits from separate healthy rows, so that `confidence` of those rows raise no alarm."""
        self._check_settings()
        healthy = self._statistics(X, groups)
        self._check_calibration_rows(len(healthy))
        limits = exact_limits(healthy, self._ideals, self.confidence)
        self.limits_ = dict(zip(self.limits_, limits.tolist(), strict=True))
        return self

    def contributions(self, X: Table, groups: Table = None) -> Table:
        """Rows x inputs, none negative, largest for the input most to blame. A frame if X is one."""
        series, places = self._series(X, groups)
        return self._like_inputs(self.model_.contributions(series, self.limits_)[places], X)

    def predict(self, X: Table, groups: Table = None) -> Floats:
        """Quality in y's units and shape, from each row's inputs and those before it in its group."""
        series, places = self._series(X, groups)
        if not self.model_.residuals.quality:
            raise InputError("This monitor was fitted without quality measurements: call fit(X, y) to predict.")
        return self._like_quality(self.model_.predict(series)[places])

    def stream(self) -> Stream[Past]:
        """A fresh sample-by-sample view of the monitor as it is now."""
        check_is_fitted(self)
        window = np.zeros((1 + self.model_.residuals.reach, self.n_features_in_))
        return Stream(copy(self)._step, self.limits_, (window, 0, {}))

    def _check_settings(self) -> None:
        inputs.check_between("confidence", self.confidence, 0.5, 1)
        if not (isinstance(self.lags, Integral) and 0 <= self.lags <= MOST_LAGS):
            raise InputError(f"lags must be a whole number from 0 to {MOST_LAGS}, not {self.lags!r}.")
        if not (
            isinstance(self.scales, Sequence | np.ndarray)
            and all(isinstance(rows, Integral) and rows >= 2 for rows in self.scales)
        ):
            raise InputError(f"scales must be a list of whole numbers of rows, each 2 or more, not {self.scales!r}.")

    def _fit(self, X: Table, y: Table, groups: Table) -> None:
        self._check_settings()
        values = self._read_training(X, MOST_WINDOW_VALUES // (1 + max(self.lags, 2)))
        codes = inputs.as_group_codes(groups, len(values))
        quality = np.empty((len(values), 0)) if y is None else self._read_quality(y, len(values))
        self.scaling_ = inputs.Scaling.fit(values, "X")
        series, source = Series.gather(self.scaling_.apply(values), codes)
        self.scales_ = sorted({int(rows) for rows in self.scales if rows * ROWS_PER_SCALE_ROW <= len(values)})
        self.model_, held_out = fit_model(series, quality[source], self.lags, self.scales_)
        self._ideals = [Ideal.of(name, self.model_.residuals.n_free, quality.shape[1]) for name in held_out.names]
        n_states = independent_states(series.z, held_out.residuals)
        limits = cautious_limits(held_out.statistics, self._ideals, self.confidence, n_states)
        self.limits_ = dict(zip(held_out.names, limits.tolist(), strict=True))

    def _series(self, X: Table, groups: Table) -> tuple[Series, Codes]:
        """The rows by group, and where each of X's went."""
        values = self._read(X)
        series, source = Series.gather(self.scaling_.apply(values), inputs.as_group_codes(groups, len(values)))
        return series, np.argsort(source)

    def _statistics(self, X: Table, groups: Table) -> Floats:
        series, places = self._series(X, groups)
        return self.model_.statistics(series)[places]

    def _step(self, row: Table, past: Past) -> tuple[Floats, Past]:
        window, age, memory = past
        window = np.vstack([self.scaling_.apply(self._read(row)), window[:-1]])
        evidence, memory = self.model_.examine(window[None], np.array([age]), memory)
        return summarise(evidence), (window, age + 1, memory)
