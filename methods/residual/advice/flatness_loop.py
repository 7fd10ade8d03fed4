"""How far the flatness controller can trim the last stand's bending, and how much error the gauge lets pass."""

import numpy as np
import pandas as pd
from scipy.stats import norm

from millbench.methods.prediction.labelled import LabelledSegments
from millbench.methods.residual.advice.stands import CLEAR, Stands, StandValues
from millbench.records.arrays import Floats

# Two guesses stand where the data are silent: the trim reaches a tenth of the bending's range, and for the median order
# the tolerance is worth as much as that reach. Their doubts are standard deviations of the logarithm.
_GUESSED_REACH = 0.1
_REACH_DOUBT, _TOLERANCE_DOUBT = 0.7, 0.35
_LOG_GRID = np.linspace(-2.0, 2.0, 601)
_SAME_PLATEAU = 2.0  # standard deviations
_WRONG_LABELS = 0.03  # such as a segment that was rejected for its crown


class FlatnessLoop:
    """All is in kN of the last stand's bending. The trim is counted from its usual value, so its limits differ."""

    def __init__(self, stands: Stands, training: LabelledSegments) -> None:
        readings = StandValues.of(training.features, stands.count)
        trim_kn, self.noise_kn = stands.surplus_kn(readings)[:, -1], float(stands.noise_kn[-1])
        self.margin_kn = CLEAR * self.noise_kn
        commanded = readings.bending_kn[:, -1] >= stands.bending_limits_kn[0, -1]
        far = training.defective & commanded & (np.abs(trim_kn) > self.margin_kn)
        plateaus_kn = pd.Series(trim_kn[far]).groupby(training.coils[far]).median().to_numpy()
        self._fit_reach(plateaus_kn, max(_GUESSED_REACH * stands.bending_range_kn[-1], self.margin_kn))
        self._fit_tolerance(training, trim_kn)

    def tolerance_kn(self, segments: pd.DataFrame, quantiles: Floats) -> Floats:
        """These quantiles of what is believed, for the segments' order."""
        return np.asarray(np.interp(quantiles, self._cumulative, self._tolerances) * _leniency(segments).mean())

    def _fit_reach(self, plateaus_kn: Floats, guess_kn: float) -> None:
        """Coils with errors of all sizes pile up at the controller's limit."""
        reaches_kn = guess_kn * np.exp(_LOG_GRID)
        pile = np.exp(-0.5 * ((reaches_kn[:, None] - np.abs(plateaus_kn)) / self.noise_kn) ** 2).sum(axis=1)
        reach_kn = reaches_kn[np.argmax((1.0 + pile) * norm.pdf(_LOG_GRID, scale=_REACH_DOUBT))]
        self.low_kn, self.high_kn = (
            float(np.median([side, *plateaus_kn[np.abs(plateaus_kn - side) < _SAME_PLATEAU * self.noise_kn]]))
            for side in (-reach_kn, reach_kn)
        )
        self.reach_kn = (self.high_kn - self.low_kn) / 2.0

    def _fit_tolerance(self, training: LabelledSegments, trim_kn: Floats) -> None:
        """Where jacks gave less than the controller can ask, the error is known, and the gauge's verdict bounds it."""
        leniency = _leniency(training.features)
        self._tolerances = self.reach_kn / np.median(leniency) * np.exp(_LOG_GRID)
        short = trim_kn < self.low_kn - self.margin_kn
        verdicts = pd.DataFrame({"error_kn": -trim_kn[short], "leniency": leniency[short]})
        verdicts = verdicts.groupby([training.coils[short], training.defective[short]]).median()
        error_kn, leniency = verdicts.to_numpy().T
        rejected = norm.cdf(error_kn, self._tolerances[:, None] * leniency, self.noise_kn)
        agreement = np.where(verdicts.index.get_level_values(1), rejected, 1.0 - rejected)
        log_weights = np.log(agreement + _WRONG_LABELS).sum(axis=1) + norm.logpdf(_LOG_GRID, scale=_TOLERANCE_DOUBT)
        weights = np.exp(log_weights - log_weights.max())
        self._cumulative = np.cumsum(weights) / weights.sum()


def _leniency(segments: pd.DataFrame) -> Floats:
    """Flatness follows crown over thickness, and bent rolls are parabolas, whose crown grows with the width squared."""
    return np.asarray(segments["ordered_thickness_mm"] / segments["ordered_width_mm"] ** 2, float)
