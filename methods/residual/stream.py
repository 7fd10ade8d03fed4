"""Watching a coil while it rolls."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from millbench.methods.residual.model import MillModel
from millbench.methods.residual.readings import Readings
from millbench.records.coil import Coil
from millbench.records.errors import InputError
from millbench.records.line import Line


@dataclass(frozen=True)
class Scan:
    """What `detect` gives for one sample."""

    score: float
    alarm: bool
    relation: str  # the one behind the score
    quality_related: bool | None


class CoilStream:
    """Takes one sample every `line.sample_period_s`. The first sample decides whether the exit gauges are watched."""

    def __init__(self, model: MillModel, line: Line, facts: Mapping[str, Any], needed: Sequence[str]) -> None:
        model.warm_up()
        self._model, self._line, self._needed = model, line, needed
        self._coil = Coil("in the mill", dict(facts), pd.DataFrame())
        self._readings: Readings | None = None

    def update(self, sample: Mapping[str, float]) -> Scan:
        """Readings by channel, with NaN for one that is missing. A refused sample changes nothing."""
        channels = [name for name in self._line.channels if name in self._needed or name in sample]
        readings = self._readings or Readings(self._line, self._coil, channels)
        try:
            values = np.array([[sample[name] for name in readings.columns]], float)
        except KeyError as error:
            raise InputError(f"The sample has no channel {error}. Give NaN for a reading that is missing.") from None
        except (TypeError, ValueError) as error:
            raise InputError(f"The sample must hold a number for each channel: {error}.") from None
        self._readings = readings
        readings.advance(values)
        judged = self._model.judge_block(readings)
        score, related = float(judged.score[0]), judged.quality_related
        relation = str(self._model.watched[judged.behind[0]]) if score else ""
        return Scan(score, score > 1, relation, None if related is None else bool(related[0]))
