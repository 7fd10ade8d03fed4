"""What single rows say: their residuals under the relations, and the signs that are averaged over time."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from scipy import special

from millbench.methods.arrays import Codes, squared_norms
from millbench.methods.monitoring.multiscale.drift import drift_covariance, drift_factors
from millbench.methods.monitoring.multiscale.relations import LEAST_VARIANCE, QualityRelations, Relations
from millbench.methods.monitoring.multiscale.series import Series
from millbench.records.arrays import Floats

LARGEST_RESIDUAL = 6.0  # in the averages, so that one wild row is soon forgotten
STILLEST = 0.002  # the least chance that a healthy column is given of repeating its value
LEAST_ROWS_FOR_A_LAG = 6

# By statistic: rows x columns, of which it is the largest, or one value a row.
Evidence: TypeAlias = dict[str, Floats]


@dataclass(frozen=True)
class Signs:
    """What is averaged, for a block of rows."""

    levels: Floats  # rows x 3 columns: the residuals, then along each column's onset and settled direction
    sizes: Floats  # rows x (2 columns + 1): each column's noise, then its stillness or NaN, then all the noise
    ages: Codes


class Residuals:
    """Works on z-scored rows. A group's first rows, whose past is short, have relations of their own.

    `whole` is the fit to all the rows, if this one is to a part of them.
    """

    def __init__(self, series: Series, y: Floats, lags: int, whole: "Residuals | None" = None) -> None:
        least_rows = max(LEAST_ROWS_FOR_A_LAG, len(y) / 10)
        depths = [0, *(lag for lag in range(1, lags + 1) if np.count_nonzero(series.ages >= lag) >= least_rows)]
        self.lags: int = depths[-1]
        self.reach = max(self.lags, 1)  # stillness needs the row before, even if the relations do not
        steps = sum(np.abs(windows[:, 0] - windows[:, 1]).sum(axis=0) for windows, _ in series.windows(1))
        self.mean_steps = np.maximum(steps / np.maximum(np.count_nonzero(series.ages), 1), LEAST_VARIANCE)

        # Slowest first: an order that the data set, so that the order of the user's columns has no effect.
        self.order: Codes = np.lexsort((series.z[0], self.mean_steps)) if whole is None else whole.order
        self.drift_factors: Floats = drift_factors(series.z) if whole is None else whole.drift_factors
        drift = drift_covariance(series.z, self.drift_factors)
        # A constant column keeps the tiny scale it has. One that moves only in the rows left out must not look
        # constant, or those rows would put the limits out of reach.
        constant = np.count_nonzero(series.z, axis=0) == 0
        self.relations: list[Relations] = []
        for depth in depths:
            least = constant.astype(np.float64) if whole is None else whole.relations[depth].variances / 4
            self.relations.append(Relations.fit(series, self.relations, self.order, least, drift))
        self.quality = [QualityRelations.fit(series, y, depth) for depth in depths if y.size]
        self.n_free = max(int(np.sum((self.relations[0].variances > LEAST_VARIANCE) & ~constant)), 1)

    def read(self, windows: Floats, ages: Codes) -> tuple[Evidence, Signs]:
        levels = np.empty((len(ages), 3 * windows.shape[2]))
        for depth, rows in self._by_depth(ages):
            relations = self.relations[depth]
            residuals = relations.whiten(windows[rows])
            levels[rows] = np.hstack([residuals, residuals @ relations.onset, residuals @ relations.settled])
        residuals, onset, _ = np.hsplit(levels, 3)
        distance = squared_norms(self.relations[0].whiten(windows))
        evidence = {"t2": distance, "spe": squared_norms(residuals), "spike": np.square(onset)}
        if self.quality:
            evidence |= {"t2": self.predict(windows, ages)[1], "distance": distance}

        # The whole row shrinks, views included, so that it still points at the same column.
        levels /= np.maximum(np.abs(levels).max(axis=1, keepdims=True) / LARGEST_RESIDUAL, 1)
        sizes = np.column_stack([np.square(onset), self._stillness(windows, ages), squared_norms(residuals)])
        return evidence, Signs(levels, sizes, ages)

    def displacements(self, windows: Floats) -> Floats:
        """Rows x columns, squared: how far each is from what the others say, or from its own mean if that is further.

        The mean counts because twin columns that move together vouch for each other.
        """
        static = self.relations[0]
        squares: Floats = np.maximum(np.square(static.whiten(windows) @ static.onset), np.square(windows[:, 0]))
        return squares

    def predict(self, windows: Floats, ages: Codes) -> tuple[Floats, Floats]:
        """Z-scored quality, and Hotelling's T2 of it."""
        predicted, t2 = np.empty((len(ages), len(self.quality[0].mean))), np.empty(len(ages))
        for depth, rows in self._by_depth(ages):
            quality = self.quality[depth]
            departure = quality.predict(windows[rows])
            predicted[rows], t2[rows] = quality.mean + departure, squared_norms(departure @ quality.whitening)
        return predicted, t2

    def _by_depth(self, ages: Codes) -> Iterator[tuple[int, Codes]]:
        depths = np.minimum(ages, self.lags)
        return ((depth, np.flatnonzero(depths == depth)) for depth in np.unique(depths))

    def _stillness(self, windows: Floats, ages: Codes) -> Floats:
        """Minus the log of the chance of so small a step. It is a unit exponential if healthy steps are normal."""
        chance = special.erf(np.abs(windows[:, 0] - windows[:, 1]) / (self.mean_steps * np.sqrt(np.pi)))
        stillness: Floats = -np.log(np.maximum(chance, STILLEST))
        stillness[ages == 0] = np.nan  # a group's first row has taken no step
        return stillness
