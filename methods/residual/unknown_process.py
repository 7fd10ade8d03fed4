"""A process of which no physics is known, such as one without stands: every channel is predicted from the others."""

from collections.abc import Mapping, Sequence

import numpy as np

from millbench.methods.answers import Scan
from millbench.methods.catalogue import DoesNotApplyError
from millbench.methods.imputer import Imputer
from millbench.methods.inputs import as_row
from millbench.methods.monitoring.multiscale.monitor import ResidualMonitor
from millbench.methods.residual.relations.relation import Watched
from millbench.methods.residual.report import Judgement
from millbench.records.arrays import Floats
from millbench.records.coil import Coil
from millbench.records.gaps import never_read
from millbench.records.line import Line


class UnknownProcess:
    """It holds no alarm, as a continuous process has no coil's end at which to release one.

    What stands in for a missing reading is drawn to suit the other channels and the sample before.
    """

    def __init__(self, line: Line, training: Sequence[Coil], limits: Sequence[Coil], confidence: float) -> None:
        self.channels = [name for name in line.process_channels if not never_read(name, training)]
        if not self.channels:
            raise DoesNotApplyError(f"line {line.name!r} records no process variables")
        self.watched = [Watched(f"{name} follows the others", (name,)) for name in self.channels]
        recorded = [coil.signals[self.channels].to_numpy(float) for coil in training]
        self._imputer = Imputer(np.vstack([np.hstack([rows[:-1], rows[1:]]) for rows in recorded]))
        rows, coils = self._rows(training)
        self.monitor = ResidualMonitor(confidence=confidence).fit(rows, groups=coils)
        if sum(len(coil.signals) for coil in limits) * (1 - confidence) > 1:  # fewer rows hold no such quantile
            self.monitor.calibrate(*self._rows(limits))

    def knows(self, coil: Coil) -> bool:
        return True

    def judge(self, coil: Coil) -> Judgement:
        """The most blamed channel gets the whole score, and the others their share of it."""
        rows = self._rows([coil])[0]
        blame = self.monitor.contributions(rows) + np.finfo(float).tiny
        ratios = blame / blame.max(axis=1, keepdims=True) * self.monitor.anomaly_score(rows)[:, None]
        return Judgement(ratios, ratios.max(axis=1), ratios.argmax(axis=1), None)

    def completed(self, rows: Floats, rng: np.random.Generator, before: Floats | float = np.nan) -> Floats:
        """Samples x channels with none missing, which follow the sample `before`."""
        rows = np.vstack([np.full(len(self.channels), before), rows])
        for now in 1 + np.flatnonzero(~np.isfinite(rows[1:]).all(axis=1)):
            rows[now] = self._imputer.completed(rows[now - 1 : now + 1].reshape(1, -1), rng)[0, len(self.channels) :]
        return rows[1:]

    def _rows(self, coils: Sequence[Coil]) -> tuple[Floats, np.ndarray]:
        recorded = (coil.signals[self.channels].to_numpy(float) for coil in coils)
        rows = np.vstack([self.completed(each, np.random.default_rng(0)) for each in recorded])
        return rows, np.repeat(np.arange(len(coils)), [len(coil.signals) for coil in coils])


class UnknownProcessStream:
    def __init__(self, process: UnknownProcess) -> None:
        self._process, self._stream = process, process.monitor.stream()
        self._rng = np.random.default_rng(0)
        self._before: Floats | float = np.nan

    def update(self, sample: Mapping[str, float]) -> Scan:
        row = self._process.completed(as_row(sample, self._process.channels), self._rng, self._before)[0]
        scan, self._before = self._stream.update(row), row
        return scan
