"""A process of which no physics is known, such as one without stands: every channel is predicted from the others."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from millbench.methods.catalogue import DoesNotApplyError
from millbench.methods.monitoring.multiscale.monitor import ResidualMonitor
from millbench.methods.residual.report import Judgement
from millbench.methods.residual.watched import Watched
from millbench.records.coil import Coil
from millbench.records.line import Line


class UnknownProcess:
    """It holds no alarm, as a continuous process has no coil's end at which to release one."""

    def __init__(self, line: Line, training: Sequence[Coil], limits: Sequence[Coil], confidence: float) -> None:
        self._channels = line.process_channels
        if not self._channels:
            raise DoesNotApplyError(f"line {line.name!r} records no process variables")
        self.watched = [Watched(f"{name} follows the others", (name,)) for name in self._channels]
        rows, coils = self._rows(training)
        self.monitor = ResidualMonitor(confidence=confidence).fit(rows, groups=coils)
        if sum(len(coil.signals) for coil in limits) * (1 - confidence) > 1:  # fewer rows hold no such quantile
            self.monitor.calibrate(*self._rows(limits))

    def knows(self, coil: Coil) -> bool:
        return True

    def judge(self, coil: Coil) -> Judgement:
        """The most blamed channel gets the whole score, and the others their share of it."""
        rows = coil.signals[self._channels]
        blame = self.monitor.contributions(rows).to_numpy() + np.finfo(float).tiny
        ratios = blame / blame.max(axis=1, keepdims=True) * self.monitor.anomaly_score(rows)[:, None]
        return Judgement(ratios, ratios.max(axis=1), ratios.argmax(axis=1), None)

    def _rows(self, coils: Sequence[Coil]) -> tuple[pd.DataFrame, np.ndarray]:
        rows = pd.concat([coil.signals[self._channels] for coil in coils], ignore_index=True)
        return rows, np.repeat(np.arange(len(coils)), [len(coil.signals) for coil in coils])
