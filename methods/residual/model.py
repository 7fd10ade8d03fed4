"""What is learned from a mill's healthy coils: laws, the spread of their residuals, and limits."""

from collections.abc import Hashable, Sequence

import numpy as np

from millbench.methods.catalogue import DoesNotApplyError
from millbench.methods.residual.charts import KINDS
from millbench.methods.residual.laws import Laws, evenly
from millbench.methods.residual.memory import Memory
from millbench.methods.residual.norms import Norms, Residuals, chart_limits
from millbench.methods.residual.products import Products, common_products
from millbench.methods.residual.readings import Readings, scans_of
from millbench.methods.residual.relations.relation import Link
from millbench.records.arrays import Floats
from millbench.records.coil import Coil
from millbench.records.line import Line
from millbench.records.views.alignment import LONGEST_LEAD_IN_S, no_strip_error

_LEAST_THRESHOLD = 1.2  # about one healthy coil in fifty gets this far, which a handful of limit coils may not show
_TELLING_COILS = 3  # with so many beyond the threshold, the limit coils alone set it
_STRANGER_COILS = 40
_STRANGER_MARGIN = 1.5  # a new product may lie further off than the known ones lie apart


class MillModel:
    """Laws come from the training coils, the threshold from the limit coils, and spreads from both.

    The threshold is found before the limit coils join the spreads, so that they are new to all that they meet.
    """

    def __init__(
        self,
        line: Line,
        training: Sequence[Coil],
        limits: Sequence[Coil],
        *,
        families: Sequence[str],
        kinds: Sequence[str],
        hold: bool,
        confidence: float,
    ) -> None:
        by_product = common_products(training)
        self._line, self._products, self._kinds, self.hold = line, Products(by_product), kinds, hold
        self._laws = Laws(line, by_product, families)
        self.watched = self._laws.watched
        if not self.watched:
            raise DoesNotApplyError(f"line {line.name!r} records none of the channels that these relations need")
        known = [coil for own in by_product.values() for coil in own]
        healthy = [self._residuals(coil, self._products.own(coil)) for coil in known]
        # Each known product, under the laws of the one nearest to it, shows what to expect of a new one.
        stand_ins = evenly(known, _STRANGER_COILS) if len(by_product) > 1 else []
        strangers = [self._residuals(coil, self._products.nearest_other(coil)) for coil in stand_ins]
        self._learn(healthy, strangers)
        tested = [(coil, self._residuals(coil, self._product_for(coil))) for coil in limits]
        self._thresholds = self._calibrated(tested, confidence)
        self._learn(healthy + [residuals for coil, residuals in tested if self.knows(coil)], strangers)

    def knows(self, coil: Coil) -> bool:
        return self._products.covers(coil)

    def ratios(self, coil: Coil) -> Floats:
        """Samples x watched relations, each over its limit."""
        return self.block_ratios(self._read(coil))[scans_of(coil, self._line)]

    def block_ratios(self, readings: Readings) -> Floats:
        residuals = self._laws.residuals(readings, self._product_for(readings.coil))
        gauged = any(name in readings.columns for name in self._line.gauges)
        return self._uncalibrated(readings.coil, residuals, readings.memory) / self._thresholds[gauged]

    def _product_for(self, coil: Coil) -> Hashable:
        own = self._products.own(coil)
        return self._products.nearest_other(coil) if own is None else own

    def _read(self, coil: Coil) -> Readings:
        readings = Readings.of(self._line, coil)
        if not readings.loaded.any() and len(coil.signals) * self._line.sample_period_s > LONGEST_LEAD_IN_S:
            raise no_strip_error(coil)
        return readings

    def _residuals(self, coil: Coil, product: Hashable) -> Residuals:
        return product, self._laws.residuals(self._read(coil), product).astype(np.float32)

    def _learn(self, healthy: Sequence[Residuals], strangers: Sequence[Residuals]) -> None:
        self._norms = Norms(self.watched, self._line.sample_period_s, healthy)
        self._limits = chart_limits(self.watched, self._norms, healthy)
        self._limits[..., ~np.isin(KINDS, self._kinds)] = np.inf
        # A new product's levels are unknown, so only what changes within its coil can be judged.
        wider = np.full_like(self._limits, np.inf)
        if strangers:
            within = np.isin(KINDS, ("step", "noise"))
            wider[..., within] = chart_limits(self.watched, self._norms, strangers)[..., within]
        any_product = np.array([each.any_product for each in self.watched])[:, None]
        self._stranger_limits = _STRANGER_MARGIN * np.maximum(self._limits, np.where(any_product, 0, wider))

    def _uncalibrated(self, coil: Coil, residuals: Floats, memory: Memory) -> Floats:
        limits = self._limits if self.knows(coil) else self._stranger_limits
        return self._norms.ratios(self._product_for(coil), residuals, memory, limits)

    def _calibrated(self, tested: Sequence[tuple[Coil, Residuals]], confidence: float) -> list[float]:
        """The threshold for coils without the exit gauges, and with them."""
        gauges = [each.link is Link.LEFTOVER and each.suspects[0] in self._line.gauges for each in self.watched]
        scores = []
        for coil, (_, residuals) in tested:
            ratios = self._uncalibrated(coil, residuals, Memory(self._line.sample_period_s))
            worst = np.column_stack([np.where(gauges, 0, ratios).max(axis=1), ratios.max(axis=1)])
            scores.append(np.maximum.accumulate(worst) if self.hold else worst)
        least = _LEAST_THRESHOLD if len(tested) * (1 - confidence) < _TELLING_COILS else np.finfo(float).eps
        thresholds: list[float] = np.quantile(np.concatenate(scores), confidence, axis=0).clip(least).tolist()
        return thresholds
