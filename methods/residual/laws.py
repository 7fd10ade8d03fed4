"""All relations that a line's channels allow, fitted to its healthy coils."""

from collections.abc import Iterable, Sequence

import numpy as np

from millbench.methods.arrays import evenly
from millbench.methods.residual.products import Products
from millbench.methods.residual.program import MULTIPLY_ADD, Program
from millbench.methods.residual.regression import fit_laws, scatter_of
from millbench.methods.residual.relations import FAMILIES, TELLING
from millbench.methods.residual.relations.controllers import monitored_stands
from millbench.methods.residual.relations.leftovers import leftover_relations
from millbench.methods.residual.relations.relation import Relation, Watched
from millbench.methods.residual.sample import Sample, settings_of
from millbench.methods.residual.signals import Signal, only
from millbench.records.arrays import Floats
from millbench.records.coil import Coil
from millbench.records.line import Line

SENSORS, LEFTOVERS = "sensors", "leftovers"
EVERY_FAMILY = (*FAMILIES, SENSORS, LEFTOVERS)
_SURVEYED_COILS = 8
_USUALLY_KNOWN = 0.7  # a term that is known for less of a relation's samples is left out of it


class Laws:
    """`signal` has the residual of each of `watched`, once a program is started with a product's `settings`.

    `groups` are the coils of each product. The laws are fitted to at most `most` of each.
    """

    def __init__(self, line: Line, groups: Sequence[Sequence[Coil]], families: Sequence[str], most: int) -> None:
        self.sample = sample = Sample(line)
        self.products, groups = Products(groups), [evenly(group, most) for group in groups]
        surveyed = evenly(coils := [coil for group in groups for coil in group], _SURVEYED_COILS)
        sample.monitored = monitored_stands(sample, surveyed)
        self.watched: list[Watched] = []
        chosen = (family(sample) for name, family in (FAMILIES | TELLING).items() if name in families)
        found = self._survey((each for relations in chosen for each in relations), surveyed)
        if LEFTOVERS in families:
            suspected = {name for each in self.watched for name in each.suspects} - set(line.gauges)
            leftovers = leftover_relations(sample, [name for name in line.channels if name not in suspected])
            found += self._survey(leftovers, surveyed)

        scatters = self._scatters([_for_fitting(columns, each.fit_lag_s) for each, columns, _ in found], coils)
        products = np.repeat(np.eye(len(groups), dtype=bool), list(map(len, groups)), axis=1)
        self.settings: list[dict[int, float]] = [{} for _ in groups]
        self.signal = sample.loaded[:0]
        for (relation, columns, peers), of_coils in zip(found, scatters, strict=True):
            weights = Signal.given(sample.trace, 1 + len(columns))
            laws = fit_laws(of_coils, products | relation.one_law, peers, relation.resolution)
            for settings, law in zip(self.settings, laws, strict=True):
                settings |= settings_of(weights, law)
            residual = weights[0]
            for column, weight in zip(columns, weights[1:], strict=True):
                residual = column.apply(MULTIPLY_ADD, weight, residual)
            self.signal = self.signal.joined(relation.then(residual) if relation.then else residual)
        self._program = Program(sample.trace, self.signal.joined(sample.in_tail, sample.headless).cells)

    def rows(self, coil: Coil, place: int) -> Floats:
        """Samples x (residuals under one product's laws, whether the tail is in, and whether the head was missed)."""
        return self.sample.run(self._program, coil, self.settings[place])

    def _survey(self, relations: Iterable[Relation], coils: Sequence[Coil]) -> list[tuple[Relation, Signal, int]]:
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
                self.watched.append(relation.at(stand, self.sample.line))
        return found

    def _scatters(self, relations: Sequence[Signal], coils: Sequence[Coil]) -> list[Floats]:
        ends = np.cumsum(list(map(len, relations)))
        by_coil = [list(map(scatter_of, np.split(table, ends)[:-1])) for table in self._run(relations, coils)]
        return list(map(np.array, zip(*by_coil, strict=True)))

    def _run(self, signals: Sequence[Signal], coils: Iterable[Coil]) -> Iterable[Floats]:
        """For each coil, cells x samples."""
        program = Program(self.sample.trace, self.sample.loaded[:0].joined(*signals).cells)
        return (self.sample.run(program, coil, {}).T for coil in coils)


def _for_fitting(columns: Signal, lag_s: float) -> Signal:
    """All columns are smoothed over the same samples."""
    return only(sum(columns[1:], columns[0]).known(), columns).smoothed(lag_s) if lag_s else columns
