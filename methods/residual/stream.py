"""Watching a coil while it rolls."""

from collections.abc import Mapping, Sequence

from millbench.methods.answers import Scan
from millbench.methods.inputs import as_row
from millbench.methods.residual.model import MillModel
from millbench.methods.residual.readings import Readings
from millbench.records.coil import Coil
from millbench.records.line import Line


class RelationStream:
    """Takes one sample every `line.sample_period_s`. The first sample decides whether the exit gauges are watched."""

    def __init__(self, model: MillModel, line: Line, coil: Coil, needed: Sequence[str]) -> None:
        model.warm_up()
        self._model, self._line, self._coil, self._needed = model, line, coil, needed
        self._readings: Readings | None = None

    def update(self, sample: Mapping[str, float]) -> Scan:
        """Readings by channel, with NaN for one that is missing. A refused sample changes nothing."""
        channels = [name for name in self._line.channels if name in self._needed or name in sample]
        readings = self._readings or Readings(self._line, self._coil, channels)
        values = as_row(sample, readings.columns)
        self._readings = readings
        readings.advance(values)
        judged = self._model.judge_block(readings)
        score, related = float(judged.score[0]), judged.quality_related
        relation = str(self._model.watched[judged.behind[0]]) if score else ""
        return Scan(score, score > 1, None if related is None else bool(related[0]), relation)
