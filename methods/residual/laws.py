"""All relations that a line's channels allow, fitted to its healthy coils."""

from collections.abc import Hashable, Mapping, Sequence

import numpy as np

from millbench.methods.residual.readings import Readings
from millbench.methods.residual.regression import Scatter, fit_law, scatter_of, stacked
from millbench.methods.residual.relations import FAMILIES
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
        surveyed = evenly([coil for own in by_product.values() for coil in own], _SURVEYED_COILS)
        self._survey(surveyed)
        if LEFTOVERS in families:
            suspected = {name for each in self.watched for name in each.suspects} - set(line.gauges)
            self._leftovers = [name for name in line.channels if name not in suspected]
            self._survey(surveyed)
        scatters = {product: list(map(self._scatters, own)) for product, own in by_product.items()}
        every = list(zip(*(each for own in scatters.values() for each in own), strict=True))
        self._laws = {
            product: [fit_law(*pair) for pair in zip(zip(*own, strict=True), every, strict=True)]
            for product, own in scatters.items()
        }

    def residuals(self, readings: Readings, product: Hashable) -> Floats:
        """Samples x watched relations, NaN where one does not hold."""
        parts = zip(self._laws[product], self._relations(readings), self._used, strict=True)
        return np.column_stack([law.residual(relation, used) for law, relation, used in parts])[:, self._kept]

    def _survey(self, coils: Sequence[Coil]) -> None:
        """Finds the relations and terms for which the plant records enough."""
        surveyed = [self._relations(Readings.of(self._line, coil)) for coil in coils]
        self._used = [_usual_columns(own) for own in zip(*surveyed, strict=True)]
        self._kept = np.array([kept for used in self._used for kept in used[:, 0]], bool)
        self.watched = [
            Watched.of(relation, column, self._line)
            for relation, used in zip(surveyed[0], self._used, strict=True)
            for column in np.flatnonzero(used[:, 0]).tolist()
        ]

    def _scatters(self, coil: Coil) -> list[Scatter]:
        pairs = zip(self._relations(Readings.of(self._line, coil)), self._used, strict=True)
        return [scatter_of(relation, used, self._line.sample_period_s) for relation, used in pairs]

    def _relations(self, readings: Readings) -> list[Relation]:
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
