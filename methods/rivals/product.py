"""All that a rival learns of one product."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np

from millbench.methods.inputs import CONSTANT_SCALE
from millbench.methods.rivals.charts import LARGEST, Charts
from millbench.methods.rivals.watching import Record
from millbench.records.arrays import Floats, Singles


class Model(Protocol):
    """Of one product. It is given z-scored records."""

    @property
    def reach(self) -> int:
        """How many earlier rows a row's residuals depend on."""

    @property
    def views(self) -> int:
        """How many residuals each channel has."""

    def residuals(self, record: Record) -> Floats:
        """Rows x residuals: each view of all channels, then any others. NaN is one that cannot be judged."""


@dataclass(frozen=True)
class Scales:
    mean: Floats
    spread: Floats

    @classmethod
    def of(cls, values: Floats) -> "Scales":
        """A column that was never read gives NaN ever after."""
        known = np.isfinite(values)
        counts = np.where(known.any(axis=0), known.sum(axis=0), np.nan)
        mean = np.where(known, values, 0.0).sum(axis=0) / counts
        spread = np.sqrt((np.where(known, values - mean, 0.0) ** 2).sum(axis=0) / counts)
        return cls(mean, np.maximum(spread, CONSTANT_SCALE * (1 + np.abs(mean))))

    def apply(self, values: Floats) -> Floats:
        return ((values - self.mean) / self.spread).clip(-LARGEST, LARGEST)


class Product:
    model: Model
    charts: Charts

    def __init__(self, facts: Mapping[str, Any], training: Sequence[Record]) -> None:
        self.facts = facts
        self._channels = Scales.of(np.concatenate([record.values for record in training]))
        self._facts = Scales.of(np.array([record.facts for record in training]))

    def scaled(self, record: Record) -> Record:
        """A channel that this product's coils never had counts as never reached."""
        reached = record.reached & np.isfinite(self._channels.mean)
        values, facts = self._channels.apply(record.values), self._facts.apply(record.facts)
        return replace(record, values=values, reached=reached, facts=facts)

    def residuals(self, record: Record) -> tuple[Singles, Floats]:
        """With the rows' ages. The first view is the z-scores themselves, as a model may explain a fault away."""
        if not len(record.age_s):  # the coil has only just begun; this gives the width
            shape = (1, record.values.shape[1])
            blank = Record(np.full(shape, np.nan), np.zeros(shape, bool), np.zeros(1), record.facts)
            return self.residuals(blank)[0][:0], record.age_s
        record = self.scaled(record)
        parts = [record.values, self.model.residuals(record)]
        residuals = np.empty((len(record.age_s), sum(part.shape[1] for part in parts)), np.float32)
        return np.concatenate(parts, axis=1, out=residuals), record.age_s
