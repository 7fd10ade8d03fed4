"""What each stand's bending should read, and what its shift and force are worth in bending.

The crown of a loaded gap is linear in force, bending, shift and the rolls' contour. Set-up and controllers hold that
crown, and the rolls of all stands warm alike. So on sound strip, one stand's bending follows from the other readings.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from millbench.methods.prediction.labelled import LabelledSegments
from millbench.methods.residual.advice.regression import robust_fit
from millbench.records.arrays import Flags, Floats
from millbench.records.line import Line

CLEAR = 3.0  # standard deviations
_TRIMMED_STANDS = 3  # at most, from the last: their bending may carry the flatness trim, so it is no witness
_CONFOUNDING = 0.07  # of a shift's worth: the rolls' warmth is not recorded, and not quite independent of the shift
_AT_LIMIT = 0.02  # of the range
_LEAST_NOISE = 0.005  # of the range of bending
_LEAST_COILS = 8
_SIZE = ["ordered_width_mm", "ordered_thickness_mm"]


class Stands:
    """Arrays go by stand. ``kn_per_shift_mm`` is zero where the data do not show it; ``shift_doubt`` is relative."""

    def __init__(self, line: Line, training: LabelledSegments) -> None:
        self.count = line.stand_count
        tried = training.features.agg(["min", "max"])  # advice keeps to these where the line gives no limits
        self.bending_limits_kn, self.shift_limits_mm, self.force_limits_kn = (
            np.array([line.limits.get(name, tried[name]) for name in self.names(quantity)]).T
            for quantity in ("bending_kn", "shift_mm", "force_kn")
        )
        self.bending_range_kn = np.maximum(np.ptp(self.bending_limits_kn, axis=0), 1.0)
        coils = training.features[~training.defective].groupby(training.coils[~training.defective]).mean()
        self.usual_width_mm = float(coils["ordered_width_mm"].median())
        bending_kn = self.read(coils, "bending_kn")
        self._fits = [robust_fit(self._witnesses(coils, stand), bending_kn[:, stand]) for stand in range(self.count)]
        # A few coils can agree by chance.
        least_kn = self.bending_range_kn * (_LEAST_NOISE + 0.1 / len(coils))
        self.noise_kn = np.maximum([fit.noise for fit in self._fits], least_kn)
        # Set-points are taken to stray in the last stand as in the others, where no trim hides it.
        self.scatter_kn = np.median(self.noise_kn / self.bending_range_kn) * self.bending_range_kn[-1]
        self._fit_force_following(training)
        self._fit_shifts_worth(coils)

    def names(self, quantity: str) -> list[str]:
        return [f"f{number}_{quantity}" for number in range(1, self.count + 1)]

    def read(self, segments: pd.DataFrame, quantity: str) -> Floats:
        """Rows x stands."""
        return np.asarray(segments[self.names(quantity)], float)

    def expected_kn(self, segments: pd.DataFrame) -> Floats:
        """Rows x stands: the bending that sound strip has at such readings."""
        return np.column_stack([fit(self._witnesses(segments, stand)) for stand, fit in enumerate(self._fits)])

    def doubt_kn(self, segments: pd.DataFrame) -> Floats:
        """The error of ``expected_kn`` on this coil. It is large for a size or a force unlike any that were seen."""
        means = (self._witnesses(segments, stand).mean(axis=0) for stand in range(self.count))
        return np.asarray(self.noise_kn * [fit.widening(row) for fit, row in zip(self._fits, means, strict=True)])

    def following_kn(self, segments: pd.DataFrame) -> Floats:
        """Rows x stands: the bending that the controller would add for the whole of the force."""
        return np.asarray(self._kn_per_load * self._loads(segments))

    def _loads(self, segments: pd.DataFrame) -> Floats:
        """Force per width deflects the rolls. Bending takes that out with a gain that grows as the width squared."""
        width_mm = segments[["ordered_width_mm"]].to_numpy(float)
        return np.asarray(self.read(segments, "force_kn") / width_mm * (self.usual_width_mm / width_mm) ** 2)

    def _witnesses(self, segments: pd.DataFrame, stand: int) -> Floats:
        others = [each for each in range(max(self.count - _TRIMMED_STANDS, self.count // 2)) if each != stand]
        bending_kn = self.read(segments, "bending_kn")[:, others]
        order = np.log(segments[_SIZE]), segments["carbon_equivalent_pct"]
        return np.column_stack([bending_kn, self.read(segments, "shift_mm"), self._loads(segments), *order])

    def _fit_force_following(self, training: LabelledSegments) -> None:
        """Within a coil the set-up stands still, so only the controllers tie bending to force."""
        bending_kn = self.read(training.features, "bending_kn")
        usable = ~_at_limit(bending_kn, self.bending_limits_kn)
        pairs = np.stack([self._loads(training.features), bending_kn], axis=-1)
        slopes = [_slope_within_coils(pairs[rows, stand], training.coils[rows]) for stand, rows in enumerate(usable.T)]
        self._kn_per_load = np.maximum(slopes, 0.0)
        self._kn_per_load[-1] = np.median(self._kn_per_load[-_TRIMMED_STANDS:])  # its own is blurred by the trim

    def _fit_shifts_worth(self, coils: pd.DataFrame) -> None:
        """Shift is the response, as it also carries the rolls' warmth. The other way round, that would dilute it.

        So would trims, which the expected bending leaves out. Each size is compared with itself alone.
        """
        self.kn_per_shift_mm, self.shift_doubt = np.zeros((2, self.count))
        bending_kn, shift_mm = self.read(coils, "bending_kn"), self.read(coils, "shift_mm")
        readings = np.stack([bending_kn, self.expected_kn(coils), self._loads(coils), shift_mm], axis=-1)
        free, sizes = ~_at_limit(shift_mm, self.shift_limits_mm), coils.groupby(_SIZE).ngroup().to_numpy()
        for stand in np.flatnonzero(free.sum(axis=0) >= _LEAST_COILS):
            rows = _within(readings[free[:, stand], stand], sizes[free[:, stand]])
            measured, expected = (robust_fit(rows[:, [column, 2]], rows[:, 3], (0.01,)) for column in (0, 1))
            # Only the measured bending proves that there is a trade, as the expected one was fitted to the shift.
            if (error := measured.relative_error(0)) < 1.0 / CLEAR:
                self.kn_per_shift_mm[stand] = -1.0 / expected.coefficients[1]
                self.shift_doubt[stand] = np.hypot(error, _CONFOUNDING)


def _at_limit(values: Floats, limits: Floats) -> Flags:
    low, high = limits
    return np.asarray(np.minimum(values - low, high - values) < _AT_LIMIT * (high - low))


def _within(rows: Floats, groups: NDArray[np.intp]) -> Floats:
    return np.asarray(rows - pd.DataFrame(rows).groupby(groups).transform("mean").to_numpy())


def _slope_within_coils(pairs: Floats, coils: NDArray[np.intp]) -> float:
    """The median of the coils' own slopes, each weighed by how far the force varied in it."""
    force, bending = _within(pairs, coils).T
    squares, products = np.bincount(coils, force**2), np.bincount(coils, force * bending)
    if not (varied := squares > 1e-12).any():
        return 0.0
    slopes = products[varied] / squares[varied]
    return float(np.quantile(slopes, 0.5, weights=np.sqrt(squares[varied]), method="inverted_cdf"))
