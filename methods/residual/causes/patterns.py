"""From a coil to its pattern: how far each relation is from what good coils show."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from millbench.methods.residual.causes.indicators import indicators_of, summed_up
from millbench.methods.residual.causes.pooling import STATISTICS, Pattern, Pooling
from millbench.methods.residual.charts import Charts
from millbench.methods.residual.laws import Laws
from millbench.methods.residual.norms import Norms, odd_coils, student_factors
from millbench.methods.residual.products import STRANGER_MARGIN, common_products
from millbench.methods.residual.relations.relation import Link
from millbench.records.arrays import Floats, Singles
from millbench.records.coil import Coil
from millbench.records.errors import InputError
from millbench.records.line import Line

LEAST_COILS = 5  # beyond one for each product, to say how much an indicator varies
MOST_COILS, MOST_COILS_FOR_LAWS = 100, 20  # of each product
_TAIL_SHARE, _TAIL_Z = 0.97, 2.17  # as for a normal indicator, so one with a longer tail gets a wider spread


class Patterns:
    """Fitted on good coils. What the plant does not record is left out."""

    def __init__(self, line: Line, good: Iterable[Coil], families: Sequence[str], pooled: bool) -> None:
        if not line.stand_count:
            raise InputError(f"Line {line.name!r} has no stands. Map their channels, or give stand_count.")
        groups = common_products(list(good), MOST_COILS)
        if len(coils := [coil for group in groups for coil in group]) < len(groups) + LEAST_COILS:
            raise InputError(
                f"{len(coils)} good coils say too little about what is usual. "
                f"Give at least {LEAST_COILS + 1} of one product."
            )
        self._laws = laws = Laws(line, groups, families, MOST_COILS_FOR_LAWS)
        places = list(map(laws.products.place_of, coils))
        summaries, own = list(map(self._summary, coils, places)), np.arange(len(groups))[:, None] == places
        self._norms = Norms(laws.watched, summaries, own & ~odd_coils(laws.watched, summaries, own))
        values = pd.DataFrame(map(self._values, summaries, places))
        self._usual, spreads = values.median().to_numpy(), _spreads(values - values.median())
        strangers = [self._values(self._summary(*each), each[1]) for each in laws.products.as_strangers(coils)]
        wider = STRANGER_MARGIN * _spreads(pd.DataFrame(strangers) - self._usual) if strangers else np.nan
        holds = [each.any_product and (len(groups) > 2 or each.link is Link.DIRECT) for each in laws.watched]
        self._spreads = np.where(np.repeat(holds, len(STATISTICS)), np.fmax(spreads, wider), np.nan), spreads
        used = {place: each for place, each in enumerate(indicators_of(laws.watched)) if each and spreads[place] > 0}
        if not used:
            raise InputError("The good coils record nothing to judge by. Give them fet_c, or the stands' forces.")
        self._used, self.pooling = list(used), Pooling(list(used.values()), pooled)

    def of(self, coil: Coil) -> Pattern:
        """A new product is judged by the relations that hold for any. Loose ones need three to show how they differ."""
        place, is_known = self._laws.products.place_of(coil), self._laws.products.has(coil)
        z = (self._values(self._summary(coil, place), place) - self._usual) / self._spreads[is_known]
        return self.pooling.pattern(z[self._used])

    def _summary(self, coil: Coil, place: int) -> Singles:
        laws = self._laws
        return Charts(len(laws.watched), laws.sample.line.sample_period_s).summary(laws.rows(coil, place))

    def _values(self, summary: Singles, place: int) -> Floats:
        return summed_up(summary, self._norms.centre[place], self._norms.spread[place])


def _spreads(departures: pd.DataFrame) -> Floats:
    """Of each column. A few coils may agree by chance."""
    counts, spreads = departures.count().to_numpy(), departures.abs().quantile(_TAIL_SHARE).to_numpy() / _TAIL_Z
    return np.where(counts > LEAST_COILS, np.sqrt(spreads**2 + 1 / counts.clip(1)) * student_factors(counts), np.nan)
