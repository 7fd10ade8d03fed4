"""What each stand's bending should read, and what its shift and force are worth in bending.

The crown of a loaded gap is linear in force per width, bending, shift and the rolls' contour. Set-up and controllers
hold that crown, so wherever one of these moves for another reason, they show the rate at which the others make up.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import t as student

from millbench.methods.prediction.labelled import LabelledSegments
from millbench.methods.residual.advice.regression import robust_fit, spread
from millbench.records.arrays import Flags, Floats
from millbench.records.line import Line

CLEAR = 3.0  # standard deviations
_CONFOUNDING = 0.05  # of a shift's worth: the rolls' warmth is not recorded, and not quite independent of the shift
_AT_LIMIT = 0.02  # of the range
_LEAST_NOISE_KN = 1.0
_LEAST_REJECTED_ROWS = 30
_LOW_SHARE = 0.05  # of sound strip has less bending than jacks that count as working
_SHRINKING_COILS = 2  # what a size with this many coils shows is half believed
_NEW_SIZE_QUANTILE = 0.975


def by_stand(quantity: str, stand_count: int) -> list[str]:
    return [f"f{number}_{quantity}" for number in range(1, stand_count + 1)]


@dataclass(frozen=True)
class StandValues:
    bending_kn: Floats  # rows x stands, as are the next two
    shift_mm: Floats
    force_kn_per_mm: Floats
    order: Floats  # rows x (log width, log thickness, carbon equivalent)

    @classmethod
    def of(cls, segments: pd.DataFrame, stand_count: int) -> Self:
        size_mm = segments[["ordered_width_mm", "ordered_thickness_mm"]].to_numpy(float)
        bending_kn, shift_mm, force_kn = (
            segments[by_stand(quantity, stand_count)].to_numpy(float)
            for quantity in ("bending_kn", "shift_mm", "force_kn")
        )
        order = np.column_stack([np.log(size_mm), segments["carbon_equivalent_pct"]])
        return cls(bending_kn, shift_mm, force_kn / size_mm[:, :1], order)

    @cached_property
    def sizes(self) -> pd.MultiIndex:
        """Rounded, as a mean over a coil's rows may differ from them in the last digit."""
        return pd.MultiIndex.from_arrays(self.order[:, :2].round(6).T)


class _ByOrder:
    """A smooth function of size and grade for each stand, corrected for the sizes that have been seen."""

    def __init__(self, coils: StandValues, values: Floats) -> None:
        self._fits = [robust_fit(coils.order, each) for each in values.T]
        by_size = pd.DataFrame(values - self._smooth(coils), coils.sizes).groupby(level=[0, 1])
        self._corrections = by_size.median().mul(by_size.size() / (by_size.size() + _SHRINKING_COILS), axis="index")

    def __call__(self, readings: StandValues) -> Floats:
        return np.asarray(self._smooth(readings) + self._corrections.reindex(readings.sizes, fill_value=0.0))

    def _smooth(self, readings: StandValues) -> Floats:
        return np.column_stack([fit(readings.order) for fit in self._fits])


class Stands:
    """Every array has an entry for each stand, and limits are lowest and highest by stand.

    ``kn_per_force`` is the bending that the controller adds for a kN per mm of width. ``kn_per_shift_mm`` is zero where
    the data do not show it, and ``shift_doubt`` is its relative error.
    """

    def __init__(self, line: Line, training: LabelledSegments) -> None:
        self.count = line.stand_count
        self.bending_limits_kn, self.shift_limits_mm, self.force_limits_kn = (
            np.array([_limits(line, training.features[name]) for name in by_stand(quantity, self.count)]).T
            for quantity in ("bending_kn", "shift_mm", "force_kn")
        )
        self.bending_range_kn = self.bending_limits_kn[1] - self.bending_limits_kn[0]
        sound = training.features[~training.defective]
        self.usual_width_mm = float(sound["ordered_width_mm"].median())
        coils = StandValues.of(sound.groupby(training.coils[~training.defective]).mean(), self.count)
        self._fit_force_following(training)
        self._sizes, self._any_size_kn = coils.sizes.unique(), np.median(coils.bending_kn, axis=0)
        self._fit_set_up(coils)
        self._fit_new_sizes(coils)
        self._fit_shifts_worth(coils)
        surplus_kn = self.surplus_kn(StandValues.of(sound, self.count))
        self.noise_kn = np.maximum([spread(each) for each in surplus_kn.T], _LEAST_NOISE_KN)

    def surplus_kn(self, readings: StandValues) -> Floats:
        """Bending beyond what the order, the force and the other stands explain. In the last stand, it is the trim."""
        return self._without_swing_kn(readings, self._departures_kn(readings))

    def doubt_kn(self, readings: StandValues) -> Floats:
        """How far one coil's surplus may be off because no sound strip of its size has been seen."""
        return np.zeros(self.count) if readings.sizes.isin(self._sizes).all() else self._new_size_doubt_kn

    def standing_in(self, readings: StandValues) -> Flags:
        """Where the shift has run out and the bending has not, unusual bending is the set-up's own choice."""
        bending_free = ~_at_limit(readings.bending_kn, self.bending_limits_kn)
        return _at_limit(readings.shift_mm, self.shift_limits_mm) & bending_free

    def _fit_force_following(self, training: LabelledSegments) -> None:
        """Within a coil the set-up stands still, so only the controller ties bending to force.

        The last stand's trim drifts as the rolls warm, while the force drifts as the bar cools. So that stand is judged
        on coils that were rejected throughout, in most of which the trim rests at its limit.
        """
        readings = StandValues.of(training.features, self.count)
        usable = ~_at_limit(readings.bending_kn, self.bending_limits_kn)
        resting = usable[:, -1] & ~np.isin(training.coils, training.coils[~training.defective])
        # Weak jacks follow the force weakly.
        resting &= readings.bending_kn[:, -1] >= np.quantile(readings.bending_kn[~training.defective, -1], _LOW_SHARE)
        if resting.sum() >= _LEAST_REJECTED_ROWS:
            usable[:, -1] = resting
        pairs = np.stack([readings.force_kn_per_mm, readings.bending_kn], axis=-1)
        self.kn_per_force = np.array(
            [_slope_within_coils(pairs[rows, stand], training.coils[rows]) for stand, rows in enumerate(usable.T)]
        )

    def _fit_set_up(self, coils: StandValues) -> None:
        """The rest of the bending is the order's, and a swing that all stands share, as when shifts spread the wear."""
        self._usual = _ByOrder(coils, self._set_kn(coils))
        departures_kn = self._departures_kn(coils)
        self._swing_kn = np.array([spread(each) for each in departures_kn.T])
        swing = self._swing(coils, departures_kn)
        self._swing_kn = np.array([robust_fit(swing, each).slopes[0] for each in departures_kn.T])
        # With the swing out of the way, the order's part can be told far more exactly.
        self._usual = _ByOrder(coils, self._set_kn(coils) - swing * self._swing_kn)

    def _fit_new_sizes(self, coils: StandValues) -> None:
        """Each size is judged as if it were new. One size alone says nothing of how the set-up treats another."""
        errors_kn = self._without_swing_kn(coils, self._as_new_size_kn(coils))
        by_size = pd.DataFrame(errors_kn, coils.sizes).groupby(level=[0, 1]).median()
        self._any_size_kn += by_size.mean().to_numpy()
        width = student.ppf(_NEW_SIZE_QUANTILE, len(by_size) - 1) * np.sqrt(1.0 + 1.0 / len(by_size))
        self._new_size_doubt_kn: Floats = (width * by_size.std()).fillna(np.inf).to_numpy()

    def _fit_shifts_worth(self, coils: StandValues) -> None:
        """Shift is the response, as it also carries the rolls' warmth. The other way round, that would dilute it."""
        self.kn_per_shift_mm, self.shift_doubt = np.zeros((2, self.count))
        planned_kn = coils.bending_kn - self.surplus_kn(coils)
        for stand in range(self.count):
            inputs = np.column_stack([planned_kn[:, stand], coils.force_kn_per_mm[:, stand], coils.order])
            fit = robust_fit(inputs, coils.shift_mm[:, stand])
            if abs(fit.slopes[0]) > CLEAR * fit.standard_errors[0] > 0.0:
                self.kn_per_shift_mm[stand] = -1.0 / fit.slopes[0]
                self.shift_doubt[stand] = np.hypot(fit.standard_errors[0] / fit.slopes[0], _CONFOUNDING)

    def _set_kn(self, readings: StandValues) -> Floats:
        return np.asarray(readings.bending_kn - self.kn_per_force * readings.force_kn_per_mm)

    def _departures_kn(self, readings: StandValues) -> Floats:
        seen = readings.sizes.isin(self._sizes)[:, None]
        return np.where(seen, self._set_kn(readings) - self._usual(readings), self._as_new_size_kn(readings))

    def _as_new_size_kn(self, readings: StandValues) -> Floats:
        """The set-up has answered a size's own force, mostly with the shift. Only what departs from it is followed."""
        force = pd.DataFrame(readings.force_kn_per_mm, readings.sizes).groupby(level=[0, 1]).transform("mean")
        return np.asarray(self._set_kn(readings) + self.kn_per_force * force.to_numpy() - self._any_size_kn)

    def _without_swing_kn(self, readings: StandValues, departures_kn: Floats) -> Floats:
        return np.asarray(departures_kn - self._swing(readings, departures_kn) * self._swing_kn)

    def _swing(self, readings: StandValues, departures_kn: Floats) -> Floats:
        """Rows x 1: the median of the stands before the last, so that one faulty stand does not carry it."""
        silent = _at_limit(readings.bending_kn, self.bending_limits_kn) | (np.abs(self._swing_kn) < _LEAST_NOISE_KN)
        silent[:, -1] = True
        votes = departures_kn / np.where(silent, np.nan, self._swing_kn)
        votes[silent.all(axis=1)] = 0.0
        return np.asarray(np.nanmedian(votes, axis=1, keepdims=True))


def _at_limit(values: Floats, limits: Floats) -> Flags:
    low, high = limits
    return np.asarray(np.minimum(values - low, high - values) < _AT_LIMIT * (high - low))


def _slope_within_coils(pairs: Floats, coils: NDArray[np.intp]) -> float:
    """The median of the coils' own slopes, each weighed by how far the force varied in it."""
    force, bending = (pairs - pd.DataFrame(pairs).groupby(coils).transform("mean").to_numpy()).T
    squares, products = np.bincount(coils, force**2), np.bincount(coils, force * bending)
    if not (varied := squares > 1e-12).any():
        return 0.0
    slopes = products[varied] / squares[varied]
    return float(np.quantile(slopes, 0.5, weights=np.sqrt(squares[varied]), method="inverted_cdf"))


def _limits(line: Line, seen: pd.Series) -> tuple[float, float]:
    """Where the line gives none, advice keeps to what has been tried."""
    return line.limits.get(str(seen.name), (seen.min(), seen.max()))
