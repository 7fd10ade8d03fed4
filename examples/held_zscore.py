"""The smoothed z-score with its score held to the coil's end, as `residual` does with `hold=true`.

millbench run --track detect --method examples/held_zscore.py:HeldZScore
"""

import numpy as np

from millbench import Coil, Detection
from millbench.methods import LineMonitor


class HeldZScore(LineMonitor):
    def __init__(self) -> None:
        super().__init__("zscore", inputs="all", smoothing=0.1, training_rows=20_000)

    def detect(self, coil: Coil) -> Detection:
        score = np.maximum.accumulate(super().detect(coil).score)
        return Detection(score, score > 1)
