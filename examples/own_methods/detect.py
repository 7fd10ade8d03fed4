"""millbench run --method examples/own_methods/detect.py:ForceSpread --param window=20"""

import numpy as np

from millbench import Detection, hold_readings


class ForceSpread:
    """Alarms when a stand's force is more restless than on healthy coils."""

    def __init__(self, window=10):
        self.window = window

    def fit(self, line, training, limits):
        self.forces = [channel for channel in line.channels if channel.endswith("_force_kn")]
        self.limit = np.quantile(np.concatenate([self.score(coil) for coil in limits or training]), 0.99)

    def score(self, coil):
        steps = hold_readings(coil).signals[self.forces].diff().abs()
        return steps.rolling(self.window).median().max(axis=1).fillna(0).to_numpy()

    def detect(self, coil):
        score = self.score(coil)
        return Detection(score, alarm=score > self.limit)
