"""What every monitor offers: checked inputs, and scores, alarms and verdicts from statistics and their limits."""

import math
from abc import ABC, abstractmethod
from collections.abc import Hashable
from copy import copy
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from millbench.methods import inputs
from millbench.methods.arrays import ArrayOrFrame
from millbench.methods.monitoring.stream import RowStream, judge
from millbench.records.arrays import Floats
from millbench.records.errors import InputError

LEAST_ROWS = 10
BLOCK_ROWS = 2048


class BaseMonitor(BaseEstimator, ABC):  # type: ignore[misc]
    confidence: float
    limits_: dict[str, float]
    _knows_quality = False

    def fit(self, X: ArrayOrFrame, y: ArrayOrFrame = None, groups: ArrayOrFrame = None) -> Self:
        """Fits healthy rows. `groups` labels each row's coil; without it the rows are one series in time order."""
        fitted = copy(self)  # a refused fit leaves the monitor as it was
        fitted._knows_quality = False  # until the fit reads a y
        fitted._fit(X, y, groups)
        self.__dict__ = fitted.__dict__
        return self

    def statistics(self, X: ArrayOrFrame, groups: ArrayOrFrame = None) -> pd.DataFrame:
        """A row for each of X's, a column for each key of `limits_`."""
        values = self._statistics(X, groups)
        return pd.DataFrame(values, columns=list(self.limits_), index=X.index if isinstance(X, pd.DataFrame) else None)

    def ratios(self, X: ArrayOrFrame, groups: ArrayOrFrame = None) -> Floats:
        """Rows x statistics, each over its limit."""
        return self._statistics(X, groups) / self._limits()

    def anomaly_score(self, X: ArrayOrFrame, groups: ArrayOrFrame = None) -> Floats:
        """The largest of the statistics over their limits."""
        score: Floats = self.ratios(X, groups).max(axis=1)
        return score

    def alarms(self, X: ArrayOrFrame, groups: ArrayOrFrame = None) -> NDArray[np.bool_]:
        return self.anomaly_score(X, groups) > 1

    def score_samples(self, X: ArrayOrFrame, groups: ArrayOrFrame = None) -> Floats:
        """Higher is more usual."""
        return -self.anomaly_score(X, groups)

    def decision_function(self, X: ArrayOrFrame, groups: ArrayOrFrame = None) -> Floats:
        """Negative is an alarm."""
        return 1 - self.anomaly_score(X, groups)

    def stream(self, facts: object = None, coil_id: str = "") -> RowStream:
        """A fresh sample-by-sample view of the monitor as it is now. It needs to know nothing of the coil."""
        check_is_fitted(self)
        return RowStream(copy(self)._step, self.limits_, self._knows_quality)

    def verdicts(self, X: ArrayOrFrame, groups: ArrayOrFrame = None) -> NDArray[np.str_]:
        """Quality-related if `t2` is over its limit, else quality-unrelated if another statistic is, else stable.

        A monitor that learned no y cannot tell, and says abnormal for both.
        """
        return judge(self.ratios(X, groups), self._knows_quality)

    @abstractmethod
    def _fit(self, X: ArrayOrFrame, y: ArrayOrFrame, groups: ArrayOrFrame) -> None: ...

    @abstractmethod
    def _statistics(self, X: ArrayOrFrame, groups: ArrayOrFrame) -> Floats:
        """Rows x statistics, in the order of `limits_`."""

    @abstractmethod
    def _step(self, row: ArrayOrFrame, memory: Any) -> tuple[Floats, Any]:
        """One row's statistics, and what its group remembers afterwards. A group's first row has None for a memory."""

    def _limits(self) -> Floats:
        return np.array(list(self.limits_.values()))

    def _check_calibration_rows(self, n_rows: int) -> None:
        if n_rows < (needed := math.ceil(round(1 / (1 - self.confidence), 6))):
            raise InputError(f"Limits at {self.confidence} need at least {needed} healthy rows, not {n_rows}.")

    def _read_training(self, X: ArrayOrFrame, most_inputs: int) -> Floats:
        values = inputs.as_matrix(X, "X")
        n_rows, n_inputs = values.shape
        if n_rows < LEAST_ROWS or n_inputs > most_inputs:
            raise InputError(
                f"X has {n_rows} sample(s) of {n_inputs} columns, but a monitor needs at least {LEAST_ROWS} "
                f"rows and at most {most_inputs} columns."
            )
        # Frames are matched by any labels, though scikit-learn takes only distinct texts for names.
        self.columns_: list[Hashable] | None = list(X.columns) if isinstance(X, pd.DataFrame) else None
        named = self.columns_ and X.columns.is_unique and all(type(name) is str for name in self.columns_)
        validate_data(self, X if named else values, skip_check_array=True)
        return values

    def _read_quality(self, y: ArrayOrFrame, n_rows: int) -> Floats:
        if y is None:
            raise InputError("This monitor requires y to be passed, but the target y is None. Call fit(X, y).")
        self._knows_quality, self._flat_quality = True, np.asarray(y).ndim == 1
        values = inputs.as_matrix(
            pd.DataFrame(y if hasattr(y, "dtype") else np.asarray(y)) if self._flat_quality else y, "y"
        )
        if len(values) != n_rows:
            raise InputError(f"y has {len(values)} rows, but X has {n_rows}.")
        self.quality_scaling_ = inputs.Scaling.fit(values, "y")
        return self.quality_scaling_.apply(values)

    def _read(self, X: ArrayOrFrame) -> Floats:
        """New rows in the training layout. Frames are matched by column name, arrays by position."""
        if not hasattr(self, "limits_"):  # scikit-learn's own check takes as long as scoring a coil
            check_is_fitted(self)
        if self.columns_ is not None and isinstance(X, pd.DataFrame) and list(X.columns) != self.columns_:
            if missing := [column for column in self.columns_ if column not in X.columns]:
                raise InputError(f"X lacks the columns {missing}, which the monitor was fitted on.")
            X = X[self.columns_]
        values = inputs.as_matrix(X, "X")
        if (count := values.shape[1]) != self.n_features_in_:
            name = type(self).__name__
            raise InputError(
                f"X has {count} features, but {name} is expecting {self.n_features_in_} features as input."
            )
        return values

    def _like_inputs(self, values: Floats, X: ArrayOrFrame) -> ArrayOrFrame:
        if not isinstance(X, pd.DataFrame):
            return values
        return pd.DataFrame(values, index=X.index, columns=X.columns if self.columns_ is None else self.columns_)

    def _like_quality(self, scaled: Floats) -> Floats:
        predicted = scaled * self.quality_scaling_.scale + self.quality_scaling_.mean
        return predicted[:, 0] if self._flat_quality else predicted
