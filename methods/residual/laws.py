"""All relations that a line's channels allow, fitted to its healthy coils."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import TypeVar

import numpy as np

from millbench.methods.residual.program import MULTIPLY_ADD, Program
from millbench.methods.residual.readings import Readings
from millbench.methods.residual.regression import fit_laws, scatter_of
from millbench.methods.residual.relations import FAMILIES
from millbench.methods.residual.relations.controllers import monitored_stands
from millbench.methods.residual.relations.leftovers import leftover_relations
from millbench.methods.residual.relations.relation import Relation
from millbench.methods.residual.sample import Sample, settings_of
from millbench.methods.residual.signals import Signal, only
from millbench.methods.residual.watched import Watched
from millbench.records.arrays import Floats
from millbench.records.coil import Coil
from millbench.records.line import Line

_Coil = TypeVar("_Coil")
SENSORS, LEFTOVERS = "sensors", "leftovers"
EVERY_FAMILY = (*FAMILIES, SENSORS, LEFTOVERS)
_SURVEYED_COILS = 8
_USUALLY_KNOWN = 0.7  # a term that is known for less of a relation's samples is left out of it


class Laws:
    """`signal` has the residual of each of `watched`, once a program is started with a product's `settings`."""

    def __init__(self, line: Line, by_product: Mapping[Hashable, Sequence[Coil]], families: Sequence[str]) -> None:
        self.sample = sample = Sample(line)
        coils = [coil for group in by_product.values() for coil in group]
        surveyed = [Readings.of(line, coil) for coil in evenly(coils, _SURVEYED_COILS)]
        sample.monitored = monitored_stands(sample, surveyed)
        self.watched: list[Watched] = []
        found = self._survey(
            (each for name in FAMILIES if name in families for each in FAMILIES[name](sample)), surveyed
        )
        if LEFTOVERS in families:
            suspected = {name for each in self.watched for name in each.suspects} - set(line.gauges)
            found += self._survey(
                leftover_relations(sample, [n for n in line.channels if n not in suspected]), surveyed
            )

        scatters = self._scatters([_for_fitting(columns, each.fit_lag_s) for each, columns, _ in found], coils)
        products = np.repeat(np.eye(len(by_product), dtype=bool), list(map(len, by_product.values())), axis=1)
        self.settings: dict[Hashable, dict[int, float]] = {product: {} for product in by_product}
        self.signal = sample.loaded[:0]
        for (relation, columns, peers), of_coils in zip(found, scatters, strict=True):
            weights = Signal.given(sample.trace, 1 + len(columns))
            laws = fit_laws(of_coils, products, peers, relation.resolution)
            for settings, law in zip(self.settings.values(), laws, strict=True):
                settings |= settings_of(weights, law)
            residual = weights[0]
            for column, weight in zip(columns, weights[1:], strict=True):
                residual = column.apply(MULTIPLY_ADD, weight, residual)
            self.signal = self.signal.joined(relation.then(residual) if relation.then else residual)
        self._program = Program(sample.trace, self.signal.cells)

    def residuals(self, readings: Readings, product: Hashable) -> Floats:
        """Samples x watched relations, NaN where one does not hold."""
        return self.sample.run(self._program, readings, self.settings[product])

    def _survey(self, relations: Iterable[Relation], coils: Sequence[Readings]) -> list[tuple[Relation, Signal, int]]:
        """Each relation at each stand for which the plant records enough: its target and terms, and their peers."""
        candidates = [
            (each, stand, target.joined(*(term[stand % len(term)] for term in each.terms)))
            for each in relations
            for stand, target in enumerate(each.target)
        ]
        known = [np.isfinite(each) for each in self._run([columns for *_, columns in candidates], coils)]
        found, start = [], 0
        for relation, stand, columns in candidates:
            together = sum((each[start : start + len(columns)] & each[start]).sum(axis=1) for each in known)
            used, start = np.greater(together, _USUALLY_KNOWN * np.max(together)), start + len(columns)
            if used[0]:
                found.append((relation, columns[used], int(used[1 : 1 + relation.peers].sum())))
                self.watched.append(Watched.of(relation, stand, self.sample.line))
        return found

    def _scatters(self, relations: Sequence[Signal], coils: Sequence[Coil]) -> list[Floats]:
        ends = np.cumsum(list(map(len, relations)))
        tables = self._run(relations, (Readings.of(self.sample.line, coil) for coil in coils))
        by_coil = [list(map(scatter_of, np.split(table, ends)[:-1])) for table in tables]
        return list(map(np.array, zip(*by_coil, strict=True)))

    def _run(self, signals: Sequence[Signal], coils: Iterable[Readings]) -> Iterable[Floats]:
        """For each coil, cells x samples."""
        program = Program(self.sample.trace, self.sample.loaded[:0].joined(*signals).cells)
        return (self.sample.run(program, readings, {}).T for readings in coils)


def evenly(coils: Sequence[_Coil], at_most: int) -> Sequence[_Coil]:
    return coils[:: -(-len(coils) // at_most)]


def _for_fitting(columns: Signal, lag_s: float) -> Signal:
    """All columns are smoothed over the same samples."""
    return only(sum(columns[1:], columns[0]).known(), columns).smoothed(lag_s) if lag_s else columns
