"""How far the flatness controller can trim the last stand's bending, and how much error the gauge lets pass."""

import numpy as np
import pandas as pd
from scipy.special import ndtr

from millbench.methods.prediction.labelled import LabelledSegments
from millbench.methods.residual.advice.stands import CLEAR, Stands
from millbench.records.arrays import Floats

# Two guesses stand where the data are silent: the trim reaches a tenth of the bending's range, and for the median order
# the tolerance is worth as much as that reach. Their doubts are standard deviations of the logarithm.
_GUESSED_REACH = 0.1
_REACH_DOUBT, _TOLERANCE_DOUBT = 0.5, 0.35
_LOG_GRID = np.linspace(-2.0, 2.0, 401)
_WRONG_LABELS = 0.2  # such as a segment that was rejected for its crown, or whose bending had another reason


class FlatnessLoop:
    """All is in kN of the last stand's bending."""

    def __init__(self, stands: Stands, training: LabelledSegments) -> None:
        bending_kn = stands.read(training.features, "bending_kn")[:, -1]
        surplus_kn = bending_kn - stands.expected_kn(training.features)[:, -1]
        rows = pd.DataFrame({"surplus_kn": surplus_kn, "leniency": _leniency(training.features)})
        parts = rows.groupby([training.coils, training.defective]).median()
        rejected = parts.index.get_level_values(1).to_numpy(bool)
        surplus_kn, leniency = parts.to_numpy().T
        self._noise_kn = float(stands.noise_kn[-1])
        self._fit_reach(np.abs(surplus_kn[rejected]), _GUESSED_REACH * stands.bending_range_kn[-1])

        # Where the bending is further off than the controller can take it, the error is known. The verdict bounds it.
        known = np.abs(surplus_kn) > self.reach_kn + CLEAR * self._noise_kn
        self._tolerances = self.reach_kn / np.median(leniency) * np.exp(_LOG_GRID)
        beyond = ndtr((np.abs(surplus_kn[known]) - self._tolerances[:, None] * leniency[known]) / self._noise_kn)
        agreement = np.where(rejected[known], beyond, 1.0 - beyond)
        log_weights = np.log(agreement + _WRONG_LABELS).sum(axis=1) - 0.5 * (_LOG_GRID / _TOLERANCE_DOUBT) ** 2
        weights = np.exp(log_weights - log_weights.max())
        self._cumulative = np.cumsum(weights) / weights.sum()

    def tolerance_kn(self, segments: pd.DataFrame, quantiles: Floats) -> Floats:
        """These quantiles of what is believed, for the segments' order."""
        return np.asarray(np.interp(quantiles, self._cumulative, self._tolerances) * _leniency(segments).mean())

    def _fit_reach(self, plateaus_kn: Floats, guess_kn: float) -> None:
        """Coils with errors of all sizes pile up at the controller's limit."""
        reaches_kn = guess_kn * np.exp(_LOG_GRID)
        pile = np.exp(-0.5 * ((reaches_kn[:, None] - plateaus_kn) / self._noise_kn) ** 2).sum(axis=1)
        self.reach_kn = float(reaches_kn[np.argmax((1.0 + pile) * np.exp(-0.5 * (_LOG_GRID / _REACH_DOUBT) ** 2))])


def _leniency(segments: pd.DataFrame) -> Floats:
    """Flatness follows crown over thickness, and bent rolls are parabolas, whose crown grows with the width squared."""
    return np.asarray(segments["ordered_thickness_mm"] / segments["ordered_width_mm"] ** 2, float)
