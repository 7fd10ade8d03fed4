"""millbench run --method examples/own_methods/isolate.py:LargestShift"""

import pandas as pd

from millbench import Isolation, stand_of


class LargestShift:
    """Blames the channels that move most unusually from a coil's first half to its second."""

    def fit(self, line, training, limits):
        self.healthy = pd.DataFrame([self.shifts(coil) for coil in [*training, *limits]])

    def shifts(self, coil):
        signals, half = coil.signals.drop(columns="time_s"), len(coil.signals) // 2
        return signals[half:].median() - signals[:half].median()

    def isolate(self, coil):
        oddness = ((self.shifts(coil) - self.healthy.mean()) / self.healthy.std()).abs().dropna()
        channels = oddness.sort_values(ascending=False).index.tolist()
        return Isolation(channels, stands=list(dict.fromkeys(filter(None, map(stand_of, channels)))))
