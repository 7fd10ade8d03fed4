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


class CoilStream:
    """Takes one sample every `line.sample_period_s`. The first sample decides whether the exit gauges are watched."""

    def __init__(self, model: MillModel, line: Line, facts: Mapping[str, Any], needed: Sequence[str]) -> None:
        self._model, self._line, self._needed = model, line, needed
        self._coil = Coil("in the mill", dict(facts), pd.DataFrame())
        self._readings: Readings | None = None
        self._last = Scan(0.0, False, "")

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
        ratios = self._model.block_ratios(readings)[0]
        if ratios.max() > self._last.score or not self._model.hold:
            self._last = Scan(float(ratios.max()), bool(ratios.max() > 1), str(self._model.watched[ratios.argmax()]))
        return self._last
