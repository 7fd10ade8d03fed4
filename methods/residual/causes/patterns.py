"""From a coil to its pattern: how far each relation is from what good coils show."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np

from millbench.methods.residual.causes.bar import OF_THE_SLAB, bar_indicators, bar_pyrometer
from millbench.methods.residual.causes.norms import LEAST_COILS, IndicatorNorms
from millbench.methods.residual.causes.pooling import SIGNED_STATISTICS, Indicators, Pattern, Pooling
from millbench.methods.residual.causes.summaries import relation_indicators, stand_indicators
from millbench.methods.residual.laws import EVERY_FAMILY, Laws, evenly
from millbench.methods.residual.products import Products, common_products
from millbench.methods.residual.readings import Readings
from millbench.records.arrays import Floats
from millbench.records.coil import Coil
from millbench.records.errors import InputError
from millbench.records.line import Line
from millbench.records.views.temperature import NoStripError, number_fact

BAR, STANDS = "bar", "stands"
SOURCES = (*EVERY_FAMILY, BAR, STANDS)
MOST_COILS, MOST_COILS_FOR_LAWS = 100, 20  # of each product
_FINEST = 0.02  # for indicators that are logarithms, or depths in kelvin


class Patterns:
    """Fitted on good coils. What the plant does not record is left out."""

    def __init__(self, line: Line, good: Iterable[Coil], sources: Sequence[str], pooled: bool) -> None:
        if not line.stand_count:
            raise InputError(f"Line {line.name!r} has no stands. Map their channels, or give stand_count.")
        by_product = {product: group[-MOST_COILS:] for product, group in common_products(list(good)).items()}
        coils = [coil for group in by_product.values() for coil in group]
        if len(coils) < len(by_product) + LEAST_COILS:
            raise InputError(
                f"{len(coils)} good coils say too little about what is usual. "
                f"Give at least {LEAST_COILS + 1} of one product."
            )
        self._line, self._products, self._sources = line, Products(by_product), sources
        self._pyrometer = bar_pyrometer(coils)
        self._laws = Laws(
            line, {name: evenly(group, MOST_COILS_FOR_LAWS) for name, group in by_product.items()}, sources
        )
        rows = [self._indicators(coil) for coil in coils]
        self._names = list(dict.fromkeys(name for row in rows for name, value in row.items() if np.isfinite(value)))
        if not self._names:
            raise InputError("The good coils record nothing to judge by. Give them fdt_c, or the stands' forces.")
        resolution = {each.name: each.resolution for each in self._laws.watched}
        any_product = {each.name for each in self._laws.watched if each.any_product}
        finest = [
            resolution.get(each.relation, 0) if each.statistic in SIGNED_STATISTICS else _FINEST for each in self._names
        ]
        self._usual = IndicatorNorms(
            np.array([self._ordered(row) for row in rows]),
            [self._products.product_of(coil) for coil in coils],
            np.array([_slab(coil) for coil in coils]),
            [column for column, indicator in enumerate(self._names) if indicator in OF_THE_SLAB],
            np.array(finest),
            np.array([each.relation in any_product for each in self._names]),
        )
        self.pooling = Pooling(self._names, pooled)

    def of(self, coil: Coil) -> Pattern:
        values = self._ordered(self._indicators(coil))
        return self.pooling.pattern(self._usual.z_scores(values, self._products.product_of(coil), _slab(coil)))

    def _indicators(self, coil: Coil) -> Indicators:
        """A new product is judged by the relations that hold for any."""
        indicators: Indicators = {}
        if coil.signals.empty:
            return indicators
        if watched := self._laws.watched:
            product = self._products.product_of(coil)
            holds = [product is not None or each.any_product for each in watched]
            stand_in = self._products.nearest_other(coil) if product is None else product
            residuals = self._laws.residuals(Readings.of(self._line, coil), stand_in)
            indicators |= relation_indicators(np.where(holds, residuals, np.nan), watched)
        if STANDS in self._sources:
            indicators |= stand_indicators(coil, self._line.stand_count)
        if BAR in self._sources and "fdt_c" in coil.signals:
            with suppress(NoStripError):  # a cobble is judged by the relations alone
                indicators |= bar_indicators(self._line, coil, self._pyrometer)
        return indicators

    def _ordered(self, indicators: Indicators) -> Floats:
        values = np.array([indicators.get(name, np.nan) for name in self._names])
        return np.where(np.isfinite(values), values, np.nan)


def _slab(coil: Coil) -> Floats:
    return np.array([number_fact(coil, name) for name in ("slab_thickness_mm", "charge_c")])
