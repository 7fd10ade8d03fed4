"""What good coils' curves look like: their mean, and how far from it a point may lie and still match."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from millbench.methods.temperature.hausdorff import hausdorff_distance
from millbench.methods.temperature.lcss import lcss_lengths, lcss_risk
from millbench.records.arrays import Flags, Floats

LENGTH_IN_DEVIATIONS = 10.0  # for the Hausdorff distance, a tenth of the strip counts as one standard deviation
THRESHOLD_STEPS = 25
_TUKEY_FENCE = 1.5
_LEAST_SPREAD = 1e-9  # as a share of the level: what rounding leaves of a constant signal


@dataclass(frozen=True)
class CurveModel:
    references: Floats  # coils x points
    kept: Flags  # by the Hausdorff screening
    mean: Floats  # of those kept
    spread: float  # the standard deviation of all points, which is the unit of the thresholds
    thresholds: Floats  # those tried
    f1_scores: Floats  # kept coils x thresholds

    @classmethod
    def learn(cls, references: Floats) -> Self:
        """A reference is dropped if its distance from the median curve is beyond Tukey's fence."""
        spread = max(float(references.std()), _LEAST_SPREAD * (1 + float(np.abs(references).max())))
        median, spacing = np.median(references, axis=0) / spread, LENGTH_IN_DEVIATIONS / references.shape[1]
        distances = np.array([hausdorff_distance(curve, median, spacing) for curve in references / spread])
        lower, upper = np.quantile(distances, [0.25, 0.75])
        kept = distances <= upper + _TUKEY_FENCE * (upper - lower)
        mean = references[kept].mean(axis=0)
        widest = max(float(np.abs(references[kept] - mean).max()) / spread, 1.0)
        thresholds = np.linspace(0, widest, THRESHOLD_STEPS + 1)
        # The curves are equally long, so precision, recall and F1 are all the share of points in the subsequence.
        lengths = [lcss_lengths(curve, mean, spread * thresholds) for curve in references[kept]]
        return cls(references, kept, mean, spread, thresholds, np.array(lengths) / len(mean))

    @property
    def knees(self) -> Floats:
        """For each kept coil, the threshold at which F1 lies farthest above the chord between its ends."""
        above_chord = self.f1_scores - self.f1_scores[:, -1:] * self.thresholds / self.thresholds[-1]
        knees: Floats = self.thresholds[above_chord.argmax(axis=1)]
        return knees

    @property
    def threshold(self) -> float:
        """The paper's k."""
        return float(self.knees.mean())

    def risk(self, curve: Floats) -> float:
        return lcss_risk(curve, self.mean, self.threshold * self.spread)
