"""The monitor of residuals over several time scales."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Self

import numpy as np
from sklearn.utils import Tags

from millbench.methods import inputs
from millbench.methods.arrays import ArrayOrFrame, Codes
from millbench.methods.monitoring.base import BaseMonitor
from millbench.methods.monitoring.multiscale.group_baseline import from_baseline, within_groups
from millbench.methods.monitoring.multiscale.limits import Ideal, cautious_limits, exact_limits, independent_states
from millbench.methods.monitoring.multiscale.model import Memory, ResidualModel, fit_model, summarise
from millbench.methods.monitoring.multiscale.series import Series, wild_rows
from millbench.records.arrays import Floats
from millbench.records.errors import InputError

MOST_WINDOW_VALUES = 3_000  # columns x (1 + lags)
MOST_LAGS = 50
ROWS_PER_SCALE_ROW = 6  # a time scale is used only if the healthy rows span it this many times
FILLED_SCALES = 4  # an average has forgotten its start after so many time constants

MOST_BASELINE_ROWS = 10_000
WITHIN = "within_"  # begins the names of the statistics of rows measured from their group's baseline


@dataclass(frozen=True)
class Past:
    """What a stream keeps of one group."""

    age: int
    baseline_totals: Floats
    views: dict[str, tuple[Floats, Memory]]  # the latest window, and the averages


@dataclass(eq=False, repr=False, kw_only=True)
class ResidualMonitor(BaseMonitor):
    """Learns what each column should read from the others and the past, and watches what is left over.

    Rows are in time order within each group. `lags` is how many earlier rows the relations may use. `scales` are the
    time constants, in rows, of the moving averages. `confidence` is the share of healthy rows that raise no alarm
    from any statistic. With a y, `t2` watches predicted quality; without, the row's distance from the healthy mean.
    Fitted on several groups, it also watches each row's departure from its group's first `baseline_rows` rows.
    """

    confidence: float = 0.99
    lags: int = 2
    scales: Sequence[int] = (4, 16, 64)
    baseline_rows: int = 32

    def calibrate(self, X: ArrayOrFrame, groups: ArrayOrFrame = None) -> Self:
        """Sets the limits from separate healthy rows, so that `confidence` of those rows raise no alarm."""
        self._check_settings()
        healthy = self._statistics(X, groups)
        self._check_calibration_rows(len(healthy))
        limits = exact_limits(healthy, self._ideals, self.confidence)
        self.limits_ = dict(zip(self.limits_, limits.tolist(), strict=True))
        return self

    def contributions(self, X: ArrayOrFrame, groups: ArrayOrFrame = None) -> ArrayOrFrame:
        """Rows x inputs, none negative, largest for the input most to blame. A frame if X is one."""
        series, places = self._series(X, groups)
        cases = []
        for view, model in self.models_.items():
            limits = {name.removeprefix(view): limit for name, limit in self.limits_.items() if name.startswith(view)}
            cases.append(model.contributions(self._view(series, view), limits))
        return self._like_inputs(np.max(cases, axis=0)[places], X)

    def predict(self, X: ArrayOrFrame, groups: ArrayOrFrame = None) -> Floats:
        """Quality in y's units and shape, from each row's inputs and those before it in its group."""
        series, places = self._series(X, groups)
        if not self.models_[""].residuals.quality:
            raise InputError("This monitor was fitted without quality measurements: call fit(X, y) to predict.")
        return self._like_quality(self.models_[""].predict(series)[places])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        # The fit is repeatable, but this is the only tag that says a row's answer may change with the rows before it.
        tags.non_deterministic = True
        return tags

    def _no_past(self) -> Past:
        zeros = np.zeros(self.n_features_in_)
        views: dict[str, tuple[Floats, Memory]] = {
            view: (np.tile(zeros, (1 + model.residuals.reach, 1)), {}) for view, model in self.models_.items()
        }
        return Past(0, zeros, views)

    def _check_settings(self) -> None:
        inputs.check_between("confidence", self.confidence, 0.5, 1)
        for name, most in (("lags", MOST_LAGS), ("baseline_rows", MOST_BASELINE_ROWS)):
            if not (isinstance(count := getattr(self, name), Integral) and 0 <= int(count) <= most):
                raise InputError(f"{name} must be a whole number from 0 to {most}, not {count!r}.")
        if not (
            isinstance(self.scales, Sequence | np.ndarray)
            and all(isinstance(rows, Integral) and rows >= 2 for rows in self.scales)
        ):
            raise InputError(f"scales must be a list of whole numbers of rows, each 2 or more, not {self.scales!r}.")

    def _fit(self, X: ArrayOrFrame, y: ArrayOrFrame, groups: ArrayOrFrame) -> None:
        self._check_settings()
        values = self._read_training(X, MOST_WINDOW_VALUES // (1 + max(self.lags, 2)))
        codes = inputs.as_group_codes(groups, len(values))
        quality = np.empty((len(values), 0)) if y is None else self._read_quality(y, len(values))
        if 0 < (wild := wild_rows(values)).mean() <= 1 - self.confidence:  # more of them are the process's own way
            values, codes, quality = values[~wild], codes[~wild], quality[~wild]
        self.scaling_ = inputs.Scaling.fit(values, "X")
        series, source = Series.gather(self.scaling_.apply(values), codes)
        self.scales_ = sorted({int(rows) for rows in self.scales if rows * ROWS_PER_SCALE_ROW <= len(values)})
        self._baseline_rows = self.baseline_rows
        # Limits from short groups hold for no older row: its averages are fuller, and its baseline further away.
        longest = int(series.ages.max()) + 1
        short = codes.any() and longest < FILLED_SCALES * max([self.baseline_rows, *self.scales_])
        self._piece_rows = longest if short else None
        has_baselines = self.baseline_rows > 0 and 1 < codes.max() + 1 <= len(codes) / 2
        targets = {"": quality[source]} | ({WITHIN: quality[:, :0]} if has_baselines else {})

        self.models_: dict[str, ResidualModel] = {}
        ideals: dict[str, Ideal] = {}
        held_out = {}
        for view, target in targets.items():
            self.models_[view], held_out[view] = fit_model(self._view(series, view), target, self.lags, self.scales_)
            n_free = self.models_[view].residuals.n_free
            ideals |= {view + name: Ideal.of(name, n_free, target.shape[1], view) for name in held_out[view].names}
        self._ideals = list(ideals.values())
        statistics = np.hstack([each.statistics for each in held_out.values()])
        n_states = independent_states(series.z, held_out[""].residuals)
        limits = cautious_limits(statistics, self._ideals, self.confidence, n_states)
        self.limits_ = dict(zip(ideals, limits.tolist(), strict=True))

    def _view(self, series: Series, view: str) -> Series:
        return within_groups(series, self._baseline_rows) if view == WITHIN else series

    def _series(self, X: ArrayOrFrame, groups: ArrayOrFrame) -> tuple[Series, Codes]:
        """The rows by group, and where each of X's went."""
        values = self._read(X)
        series, source = Series.gather(self.scaling_.apply(values), inputs.as_group_codes(groups, len(values)))
        return series.in_pieces(self._piece_rows), np.argsort(source)

    def _statistics(self, X: ArrayOrFrame, groups: ArrayOrFrame) -> Floats:
        series, places = self._series(X, groups)
        return np.hstack([model.statistics(self._view(series, view)) for view, model in self.models_.items()])[places]

    def _step(self, row: ArrayOrFrame, past: Past | None) -> tuple[Floats, Past | None]:
        past = past or self._no_past()
        z = self.scaling_.apply(self._read(row))
        contrast, totals = from_baseline(z, past.baseline_totals, past.age, self._baseline_rows)
        statistics, views = [], {}
        for view, (window, memory) in past.views.items():
            window = np.vstack([contrast if view == WITHIN else z, window[:-1]])
            evidence, memory = self.models_[view].examine(window[None], np.array([past.age]), memory)
            statistics.append(summarise(evidence))
            views[view] = window, memory
        after = None if past.age + 1 == self._piece_rows else Past(past.age + 1, totals, views)
        return np.hstack(statistics), after
