"""From a coil to its pattern: how far each relation is from what good coils show."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from millbench.methods.residual.causes.indicators import indicators_of, summed_up
from millbench.methods.residual.causes.pooling import STATISTICS, Pattern, Pooling
from millbench.methods.residual.charts import BODY, Charts
from millbench.methods.residual.laws import Laws
from millbench.methods.residual.norms import Norms, odd_coils, student_factors
from millbench.methods.residual.products import STRANGER_MARGIN, common_products
from millbench.methods.residual.relations.relation import Link
from millbench.records.arrays import Floats, Singles
from millbench.records.coil import Coil
from millbench.records.errors import InputError
from millbench.records.line import Line

LEAST_COILS = 5  # beyond one for each product, to say how much an indicator varies
MOST_COILS, MOST_COILS_FOR_LAWS = 100, 20  # of each product; the laws see at most half, and the rest show their errors
_TAIL_SHARE, _TAIL_Z = 0.97, 2.17  # as for a normal indicator, so one with a longer tail gets a wider spread


class Patterns:
    """Fitted on good coils. What the plant does not record is left out."""

    def __init__(self, line: Line, good: Iterable[Coil], families: Sequence[str], pooled: bool) -> None:
        if not line.stand_count:
            raise InputError(f"Line {line.name!r} has no stands. Map their channels, or give stand_count.")
        groups = common_products(list(good), MOST_COILS)
        if len(coils := [coil for group in groups for coil in group]) < len(groups) + LEAST_COILS:
            raise InputError(f"{len(coils)} good coils are too few. Give at least {LEAST_COILS + 1} of one product.")
        self._laws = laws = Laws(line, groups, families, min(MOST_COILS_FOR_LAWS, (max(map(len, groups)) + 1) // 2))
        places = list(map(laws.products.place_of, coils))
        summaries, own = list(map(self._summary, coils, places)), np.arange(len(groups))[:, None] == places
        self._norms = Norms(laws.watched, summaries, own & ~odd_coils(laws.watched, summaries, own))
        values = pd.DataFrame(map(self._values, summaries, places))
        self._usual = values.median().to_numpy()
        self._spreads = _spreads_of(values - self._usual)
        used = {at: each for at, each in enumerate(indicators_of(laws.watched)) if each and self._spreads[at] > 0}
        if not used:
            raise InputError("The good coils have nothing to judge by. Give them fet_c or forces, and check `figures`.")
        self._used, self.pooling = list(used), Pooling(list(used.values()), pooled)

        # A new product is judged by the relations that hold for any. A loose one needs two to show how products differ.
        strangers = [self._values(self._summary(*each), each[1]) for each in laws.products.as_strangers(coils)]
        wider = STRANGER_MARGIN * _spreads_of(pd.DataFrame(strangers) - self._usual) if strangers else np.nan
        holds = [each.any_product and (bool(strangers) or each.link is Link.DIRECT) for each in laws.watched]
        self._new_spreads = np.where(np.repeat(holds, len(STATISTICS)), np.fmax(self._spreads, wider), np.nan)

    def of(self, coil: Coil) -> Pattern:
        values = self._values(self._summary(coil, place := self._laws.products.place_of(coil)), place)
        spreads = self._spreads if self._laws.products.has(coil) else self._new_spreads
        return self.pooling.pattern(((values - self._usual) / spreads)[self._used])

    def _summary(self, coil: Coil, place: int) -> Singles:
        head_stages = BODY * (rows := self._laws.rows(coil, place))[:, -1].any()
        summary = Charts(len(self._laws.watched), self._laws.sample.line.sample_period_s).summary(rows)
        summary[:, :, :head_stages] = np.nan  # of a record that starts late
        return summary

    def _values(self, summary: Singles, place: int) -> Floats:
        return summed_up(summary, self._norms.centre[place], self._norms.spread[place])


def _spreads_of(departures: pd.DataFrame) -> Floats:
    """By column. A few coils may agree by chance."""
    counts, spreads = departures.count().to_numpy(), departures.abs().quantile(_TAIL_SHARE).to_numpy() / _TAIL_Z
    return np.where(counts > LEAST_COILS, np.sqrt(spreads**2 + 1 / counts.clip(1)) * student_factors(counts), np.nan)
