"""The core that all monitors share: scaling, limits, smoothing, alarms and verdicts around a fitted model."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from copy import copy
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from millbench.methods.monitoring import inputs
from millbench.methods.monitoring.arrays import Codes, Floats, Table, map_blocks
from millbench.methods.monitoring.limits import SMALLEST_LIMIT, matched_limit
from millbench.methods.monitoring.model import Fitter
from millbench.methods.monitoring.selection import assign_folds
from millbench.methods.monitoring.smoothing import smooth
from millbench.methods.monitoring.stream import Stream
from millbench.methods.monitoring.verdicts import judge
from millbench.records.errors import InputError

LEAST_ROWS = 10
MOST_INPUTS = 5_000
# With fewer rows per input than this, a model fits its own rows so well that limits from them are too tight.
ROWS_PER_INPUT = 15
FLEXIBLE_ROWS_PER_INPUT = 100
BLOCK_ROWS = 2048


class Monitor(BaseEstimator, ABC):  # type: ignore[misc]
    """Learns healthy rows, then says of new rows whether they depart from them, and through which inputs.

    `n_components=None` chooses by cross-validation over groups. `confidence` is the share of healthy rows under
    each statistic's limit. `smoothing` is the newest row's weight in a moving average of the statistics.
    """

    def __init__(
        self, n_components: int | None = None, *, confidence: float = 0.99, smoothing: float | None = None
    ) -> None:
        self.n_components = n_components
        self.confidence = confidence
        self.smoothing = smoothing

    def fit(self, X: Table, y: Table = None, groups: Table = None) -> Self:
        """Fits healthy rows. `groups` labels each row's coil; without it the rows are one series in time order."""
        fitted = copy(self)  # a refused fit leaves the monitor as it was
        fitted._fit(X, y, groups)
        self.__dict__ = fitted.__dict__
        return self

    def calibrate(self, X: Table, groups: Table = None) -> Self:
        """Sets the limits to quantiles of separate healthy rows, sampled at the period that will be monitored."""
        self._check_settings()
        raw = self._raw_statistics(X)
        if len(raw) < (needed := math.ceil(round(1 / (1 - self.confidence), 6))):
            raise InputError(f"Limits at {self.confidence} need at least {needed} healthy rows, not {len(raw)}.")
        # The (n + 1) p plotting position is exceeded by new rows at the nominal rate, on average.
        self._set_limits(
            raw,
            inputs.as_group_codes(groups, len(raw)),
            lambda healthy: np.quantile(healthy, self.confidence, axis=0, method="weibull"),
        )
        return self

    def statistics(self, X: Table, groups: Table = None) -> pd.DataFrame:
        """A row for each of X's, a column for each key of `limits_`."""
        values = self._statistics(X, groups)
        return pd.DataFrame(values, columns=list(self.limits_), index=X.index if isinstance(X, pd.DataFrame) else None)

    def ratios(self, X: Table, groups: Table = None) -> Floats:
        """Rows x statistics, each over its limit."""
        return self._statistics(X, groups) / self._limits()

    def anomaly_score(self, X: Table, groups: Table = None) -> Floats:
        """The largest of the statistics over their limits."""
        score: Floats = self.ratios(X, groups).max(axis=1)
        return score

    def alarms(self, X: Table, groups: Table = None) -> NDArray[np.bool_]:
        return self.anomaly_score(X, groups) > 1

    def verdicts(self, X: Table, groups: Table = None) -> NDArray[np.str_]:
        """Quality-related if `t2` is over its limit, else quality-unrelated if another statistic is, else stable."""
        return judge(self.ratios(X, groups))

    def contributions(self, X: Table, groups: Table = None) -> Table:
        """Rows x inputs, none negative, largest for the input most to blame. A frame if X is one."""
        raw = self._map_scaled(lambda z: self.model_.contributions(z, self._limits()), X)
        codes = inputs.as_group_codes(groups, len(raw))
        return self._like_inputs(smooth(raw, codes, self._smoothing, np.zeros(raw.shape[1])), X)

    def stream(self) -> Stream:
        """A fresh sample-by-sample view of the monitor as it is now."""
        check_is_fitted(self)
        return Stream(copy(self)._raw_statistics, self.limits_, self._smoothing, self._healthy_mean)

    @abstractmethod
    def _choose(self, z: Floats, y: Floats, folds: Codes) -> Fitter:
        """Settles whatever the user left open, and gives the function that fits with those settings."""

    def _input_weights(self) -> Floats | None:
        return None

    def _rows_per_input(self) -> int:
        return ROWS_PER_INPUT

    def _fit_quality(self, y: Table, n_rows: int) -> Floats:
        return np.empty((n_rows, 0))

    def _check_settings(self) -> None:
        inputs.check_count("n_components", self.n_components, 1)
        inputs.check_between("confidence", self.confidence, 0, 1)
        if self.smoothing is not None and self.smoothing != 1:
            inputs.check_between("smoothing, the newest row's weight,", self.smoothing, 0, 1)

    def _fit(self, X: Table, y: Table, groups: Table) -> None:
        self._check_settings()
        values = inputs.as_matrix(X, "X")
        n_rows, self.n_features_in_ = values.shape
        if n_rows < LEAST_ROWS or self.n_features_in_ > MOST_INPUTS:
            raise InputError(
                f"X is {n_rows} rows x {self.n_features_in_} columns, but a monitor needs at least {LEAST_ROWS} "
                f"rows and at most {MOST_INPUTS} columns."
            )
        self.columns_: list[Hashable] | None = list(X.columns) if isinstance(X, pd.DataFrame) else None
        codes = inputs.as_group_codes(groups, n_rows)
        quality = self._fit_quality(y, n_rows)
        self.scaling_ = inputs.Scaling.fit(values, "X", self._input_weights())
        z, folds = self.scaling_.apply(values), assign_folds(codes)

        fitter = self._choose(z, quality, folds)
        self.model_, training = fitter(z, quality)
        self.n_components_ = self.model_.n_components
        if self.n_components_ == 0:
            raise InputError("y has no covariance with any input, so there is nothing to model.")
        if self.smoothing in (None, 1) and n_rows >= self._rows_per_input() * self.n_features_in_:
            self._set_limits(training, codes, lambda healthy: self.model_.limits(healthy, self.confidence))
        else:
            # Smoothed limits lie so close to the mean that the optimism of training rows always matters.
            self._set_limits(
                _cautious_statistics(fitter, z, quality, folds, training),
                codes,
                lambda healthy: np.array([matched_limit(each, self.confidence) for each in healthy.T]),
            )

    def _set_limits(self, raw: Floats, groups: Codes, rule: Callable[[Floats], Floats]) -> None:
        self._smoothing, self._healthy_mean = self.smoothing, raw.mean(axis=0)
        limits = np.maximum(rule(smooth(raw, groups, self._smoothing, self._healthy_mean)), SMALLEST_LIMIT)
        self.limits_: dict[str, float] = dict(zip(self.model_.names, limits.tolist(), strict=True))

    def _limits(self) -> Floats:
        return np.array([self.limits_[name] for name in self.model_.names])

    def _map_scaled(self, function: Callable[[Floats], Floats], X: Table) -> Floats:
        check_is_fitted(self)
        values = inputs.as_inputs(X, self.columns_, self.n_features_in_)
        return map_blocks(lambda rows: function(self.scaling_.apply(rows)), values, BLOCK_ROWS)

    def _raw_statistics(self, X: Table) -> Floats:
        return self._map_scaled(lambda z: self.model_.statistics(z), X)

    def _statistics(self, X: Table, groups: Table) -> Floats:
        raw = self._raw_statistics(X)
        return smooth(raw, inputs.as_group_codes(groups, len(raw)), self._smoothing, self._healthy_mean)

    def _like_inputs(self, values: Floats, X: Table) -> Table:
        if not isinstance(X, pd.DataFrame):
            return values
        return pd.DataFrame(values, index=X.index, columns=X.columns if self.columns_ is None else self.columns_)


class QualityMonitor(Monitor):
    """A monitor that learns from quality measurements y, of one or several columns, and can predict them."""

    def predict(self, X: Table, groups: Table = None) -> Floats:
        """Quality in y's units and shape. Each row stands alone, so smoothing and groups have no effect."""
        scaled = self._map_scaled(lambda z: self.model_.predict(z), X)
        predicted = scaled * self.quality_scaling_.scale + self.quality_scaling_.mean
        return predicted[:, 0] if self._flat_quality else predicted

    def _fit_quality(self, y: Table, n_rows: int) -> Floats:
        values = inputs.as_quality(y, n_rows)
        self._flat_quality = np.ndim(y) == 1
        self.quality_scaling_ = inputs.Scaling.fit(values, "y")
        return self.quality_scaling_.apply(values)


def _cautious_statistics(fitter: Fitter, z: Floats, y: Floats, folds: Codes, training: Floats) -> Floats:
    """Each statistic on held-out folds, or on the training rows if it is larger there, as T2 can be on wide data."""
    statistics = training.copy()
    for fold in np.unique(folds):
        held_out = folds == fold
        kept_z, kept_y = z[~held_out], y[~held_out]
        if len(kept_z) < len(z) / 4:  # one group holds nearly all the rows, and the rest cannot stand in for it
            continue
        centre = kept_z.mean(axis=0)
        kept_z -= centre
        model, _ = fitter(kept_z, kept_y - kept_y.mean(axis=0))
        statistics[held_out] = model.statistics(z[held_out] - centre)
    return np.where(statistics.mean(axis=0) > training.mean(axis=0), statistics, training)
