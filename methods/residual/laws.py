"""All relations that a line's channels allow, fitted to its healthy coils."""

from collections.abc import Hashable, Mapping, Sequence

import numpy as np

from millbench.methods.residual.readings import Readings
from millbench.methods.residual.regression import Scatter, fit_law, scatter_of, stacked
from millbench.methods.residual.relations import FAMILIES
from millbench.methods.residual.relations.controllers import monitored_stands
from millbench.methods.residual.relations.leftovers import leftover_relations
from millbench.methods.residual.relations.relation import Relation
from millbench.methods.residual.watched import Watched
from millbench.records.arrays import Flags, Floats
from millbench.records.coil import Coil
from millbench.records.line import Line

LEFTOVERS = "leftovers"
EVERY_FAMILY = (*FAMILIES, LEFTOVERS)
_SURVEYED_COILS = 8
_USUALLY_KNOWN = 0.7  # a term that is known for less of a relation's samples is left out of it


class Laws:
    def __init__(self, line: Line, by_product: Mapping[Hashable, Sequence[Coil]], families: Sequence[str]) -> None:
        self._line, self._families = line, [name for name in FAMILIES if name in families]
        self._leftovers: list[str] = []
        coils = [coil for group in by_product.values() for coil in group]
        surveyed = [Readings.of(line, coil) for coil in evenly(coils, _SURVEYED_COILS)]
        self.monitored = monitored_stands(surveyed)
        self._used: list[Flags] = []
        self.watched: list[Watched] = []
        self._survey(list(map(self._relations, surveyed)))
        if LEFTOVERS in families:
            suspected = {name for each in self.watched for name in each.suspects} - set(line.gauges)
            self._leftovers = [name for name in line.channels if name not in suspected]
            self._survey([list(leftover_relations(readings, self._leftovers)) for readings in surveyed])
        self._kept = np.array([kept for used in self._used for kept in used[:, 0]], bool)
        scatters = {product: list(map(self._scatters, group)) for product, group in by_product.items()}
        every = list(zip(*(each for group in scatters.values() for each in group), strict=True))
        self._laws = {
            product: [fit_law(*pair) for pair in zip(zip(*group, strict=True), every, strict=True)]
            for product, group in scatters.items()
        }

    def residuals(self, readings: Readings, product: Hashable) -> Floats:
        """Samples x watched relations, NaN where one does not hold."""
        parts = zip(self._laws[product], self._relations(readings), self._used, strict=True)
        return np.column_stack([law.residual(relation, used) for law, relation, used in parts])[:, self._kept]

    def _survey(self, by_coil: Sequence[Sequence[Relation]]) -> None:
        """Adds the relations and terms for which the plant records enough."""
        for copies in zip(*by_coil, strict=True):
            self._used.append(used := _usual_columns(copies))
            self.watched += [
                Watched.of(copies[0], column, self._line) for column in np.flatnonzero(used[:, 0]).tolist()
            ]

    def _scatters(self, coil: Coil) -> list[Scatter]:
        pairs = zip(self._relations(Readings.of(self._line, coil)), self._used, strict=True)
        return [scatter_of(relation, used, self._line.sample_period_s) for relation, used in pairs]

    def _relations(self, readings: Readings) -> list[Relation]:
        readings.monitored = self.monitored
        with np.errstate(all="ignore"):  # an empty stand divides by zero, and is not watched
            relations = [relation for name in self._families for relation in FAMILIES[name](readings)]
            return [*relations, *leftover_relations(readings, self._leftovers)]


def evenly(coils: Sequence[Coil], at_most: int) -> Sequence[Coil]:
    return coils[:: -(-len(coils) // at_most)]


def _usual_columns(surveyed: Sequence[Relation]) -> Flags:
    """Stands x (the target and the terms)."""
    known = np.concatenate([np.isfinite(stacked(relation)) for relation in surveyed], axis=2)
    together = (known & known[:, :1]).sum(axis=2)
    usual: Flags = (together >= _USUALLY_KNOWN * together[:, :1]) & (together > 0)
    return usual
