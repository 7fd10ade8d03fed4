"""The residual monitor's fitted model: relations, and the time scales over which their residuals are watched."""

from collections.abc import Iterator, Sequence
from typing import TypeAlias

import numpy as np
from scipy import special

from millbench.methods.monitoring.arrays import Codes, Floats, squared_norms
from millbench.methods.monitoring.relations import LEAST_VARIANCE, QualityRelations, Relations
from millbench.methods.monitoring.series import Series
from millbench.methods.monitoring.time_scales import Averages, Signs, TimeScale

LARGEST_RESIDUAL = 6.0  # in the averages, so that one wild row is soon forgotten
STILLEST = 0.002  # the least chance that a healthy column is given of repeating its value
LEAST_STILLNESS_SPREAD = 0.1
LEAST_ROWS_FOR_A_LAG = 6

# By statistic: rows x columns, of which it is the largest, or one value a row.
Evidence: TypeAlias = dict[str, Floats]
Memory: TypeAlias = tuple[Averages | None, ...]


class ResidualModel:
    """Works on z-scored rows. A group's first rows, whose past is short, have relations of their own.

    `whole` is the model of all the rows, if this one is fitted on a part of them.
    """

    def __init__(
        self, series: Series, y: Floats, lags: int, scales: Sequence[int], whole: "ResidualModel | None" = None
    ) -> None:
        n_rows, n_columns = series.z.shape
        least_rows = max(LEAST_ROWS_FOR_A_LAG, n_rows / 10)
        depths = [0, *(lag for lag in range(1, lags + 1) if np.count_nonzero(series.ages >= lag) >= least_rows)]
        self.lags: int = depths[-1]
        self.reach = max(self.lags, 1)  # stillness needs the row before, even if the relations do not
        steps = np.abs(np.diff(series.z, axis=0))[series.ages[1:] > 0]
        self.steps = np.maximum(steps.sum(axis=0) / max(len(steps), 1), LEAST_VARIANCE)
        del steps

        # Slowest first: an order that the data set, so that the order of the user's columns has no effect.
        order = np.lexsort((series.z[0], self.steps))
        # A constant column keeps the tiny scale it has. One that moves only in the rows left out must not look
        # constant, or those rows would put the limits out of reach.
        constant = np.all(series.z == 0, axis=0).astype(np.float64)
        least = [constant if whole is None else whole.relations[depth].variances / 4 for depth in depths]
        self.relations: list[Relations] = [Relations.fit(series, depth, order, least[depth]) for depth in depths]
        self.quality = [QualityRelations.fit(series, y, depth) for depth in depths if y.size]
        self.n_free = max(int(np.sum((self.relations[0].variances > LEAST_VARIANCE) & (constant == 0))), 1)

        self.usual_sizes = np.ones(2 * n_columns + 1)
        sums = sum(np.array([each.sizes.sum(axis=0), squared_norms(each.sizes.T)]) for each in self._healthy(series))
        mean, mean_square = np.asarray(sums) / n_rows
        self.usual_sizes = np.maximum(mean, np.r_[np.ones(n_columns), np.full(n_columns, STILLEST), self.n_free])
        white = np.r_[np.full(n_columns, 2.0), np.full(n_columns, LEAST_STILLNESS_SPREAD**2), 2 / self.n_free]
        row_spreads = np.sqrt(np.maximum((mean_square - mean**2) / self.usual_sizes**2, white))
        self.scales = [TimeScale.fit(self._healthy(series), rows, row_spreads) for rows in scales]

    def fresh_memory(self) -> Memory:
        return (None,) * len(self.scales)

    def scan(self, series: Series) -> Iterator[tuple[Floats, Evidence]]:
        """The windows and the evidence of each block of rows."""
        memory = self.fresh_memory()
        for windows, ages in series.windows(self.reach):
            evidence, memory = self.examine(windows, ages, memory)
            yield windows, evidence

    def statistics(self, series: Series) -> Floats:
        return np.concatenate([summarise(evidence) for _, evidence in self.scan(series)])

    def examine(self, windows: Floats, ages: Codes, memory: Memory) -> tuple[Evidence, Memory]:
        levels = self._levels(windows, ages)
        residuals, onset, _ = np.hsplit(levels, 3)
        distance = squared_norms(self.relations[0].whiten(windows))
        evidence = {"t2": distance, "spe": squared_norms(residuals), "spike": np.square(onset)}
        if self.quality:
            evidence |= {"t2": self._quality(windows, ages)[1], "distance": distance}
        signs, after = self._signs(levels, windows, ages), []
        for scale, before in zip(self.scales, memory, strict=True):
            kinds, averages = scale.watch(signs, before)
            evidence |= {f"{kind}_{scale.rows}": values for kind, values in kinds.items()}
            after.append(averages)
        return evidence, tuple(after)

    def contributions(self, series: Series, limits: dict[str, float]) -> Floats:
        """The strongest case against each column alone, as a share of the limit for such a case."""
        static, parts = self.relations[0], []
        for windows, evidence in self.scan(series):
            # The value itself counts too, since twin columns that move together vouch for each other.
            far = np.maximum(np.square(static.whiten(windows) @ static.onset), np.square(windows[:, 0]))
            cases = [values / limits[name] for name, values in evidence.items() if values.ndim == 2]
            parts.append(np.max([far / limits["spike"], *cases], axis=0))
        return np.concatenate(parts)

    def predict(self, series: Series) -> Floats:
        return np.concatenate([self._quality(*block)[0] for block in series.windows(self.reach)])

    def _by_depth(self, ages: Codes) -> Iterator[tuple[int, Codes]]:
        depths = np.minimum(ages, self.lags)
        return ((depth, np.flatnonzero(depths == depth)) for depth in np.unique(depths))

    def _levels(self, windows: Floats, ages: Codes) -> Floats:
        levels = np.empty((len(ages), 3 * windows.shape[2]))
        for depth, rows in self._by_depth(ages):
            relations = self.relations[depth]
            residuals = relations.whiten(windows[rows])
            levels[rows] = np.hstack([residuals, residuals @ relations.onset, residuals @ relations.settled])
        return levels

    def _quality(self, windows: Floats, ages: Codes) -> tuple[Floats, Floats]:
        """Predicted quality, and Hotelling's T2 of it."""
        predicted, t2 = np.empty((len(ages), len(self.quality[0].mean))), np.empty(len(ages))
        for depth, rows in self._by_depth(ages):
            quality = self.quality[depth]
            departure = quality.predict(windows[rows])
            predicted[rows], t2[rows] = quality.mean + departure, squared_norms(departure @ quality.whitening)
        return predicted, t2

    def _signs(self, levels: Floats, windows: Floats, ages: Codes) -> Signs:
        # The whole row shrinks, so that it still points at the same column.
        levels = levels / np.maximum(np.abs(levels).max(axis=1, keepdims=True) / LARGEST_RESIDUAL, 1)
        residuals, onset, _ = np.hsplit(levels, 3)
        # Minus the log of the chance of so small a step, were steps normal: a unit exponential while healthy.
        chance = special.erf(np.abs(windows[:, 0] - windows[:, 1]) / (self.steps * np.sqrt(np.pi)))
        stillness = -np.log(np.maximum(chance, STILLEST))
        sizes = np.column_stack([np.square(onset), stillness, squared_norms(residuals)]) / self.usual_sizes
        sizes[ages == 0, len(self.steps) : -1] = 1  # a group's first row has taken no step
        return Signs(levels, sizes, ages)

    def _healthy(self, series: Series) -> Iterator[Signs]:
        for windows, ages in series.windows(self.reach):
            yield self._signs(self._levels(windows, ages), windows, ages)


def summarise(evidence: Evidence) -> Floats:
    """Rows x statistics."""
    return np.column_stack([values.max(axis=1) if values.ndim == 2 else values for values in evidence.values()])
