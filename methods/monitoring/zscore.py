"""The plainest monitor: each input against its own mean and spread."""

from dataclasses import dataclass

import numpy as np

from millbench.methods.arrays import Codes
from millbench.methods.monitoring.model import Fitter, Model
from millbench.methods.monitoring.monitor import Monitor
from millbench.records.arrays import Floats


@dataclass(frozen=True)
class LargestDeviation:
    n_components: int
    names: tuple[str, ...] = ("z2",)

    def statistics(self, z: Floats) -> Floats:
        largest: Floats = np.square(z).max(axis=1, keepdims=True)
        return largest

    def limits(self, training_statistics: Floats, confidence: float) -> Floats:
        limits: Floats = np.quantile(training_statistics, confidence, axis=0)
        return limits

    def contributions(self, z: Floats, limits: Floats) -> Floats:
        return np.square(z) / limits

    def predict(self, z: Floats) -> Floats:
        return np.empty((len(z), 0))


class ZScoreMonitor(Monitor):
    """Its one statistic, `z2`, is the largest squared z-score of a row. It ignores y and `n_components`."""

    def _choose(self, z: Floats, y: Floats, folds: Codes) -> Fitter:
        def fit(z: Floats, y: Floats) -> tuple[Model, Floats]:
            model = LargestDeviation(z.shape[1])
            return model, model.statistics(z)

        return fit
