"""The residual monitor's model, and its fit: relations from all the rows, healthy spreads from held-out ones."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from millbench.methods.arrays import Codes
from millbench.methods.monitoring.multiscale.residuals import Evidence, Residuals
from millbench.methods.monitoring.multiscale.series import Series
from millbench.methods.monitoring.multiscale.time_scales import Averages, HealthySizes, Tally, TimeScale, average
from millbench.methods.monitoring.selection import assign_folds
from millbench.records.arrays import Floats

Memory: TypeAlias = dict[int, Averages | None]  # by time scale; empty before the first row


@dataclass(frozen=True)
class ResidualModel:
    residuals: Residuals
    usual: HealthySizes
    scales: list[TimeScale]

    def examine(self, windows: Floats, ages: Codes, before: Memory) -> tuple[Evidence, Memory]:
        evidence, signs = self.residuals.read(windows, ages)
        evidence["spike"] /= self.usual.tail_variances
        after: Memory = {}
        for scale in self.scales:
            found, after[scale.rows] = scale.watch(signs, before.get(scale.rows))
            evidence |= found
        return evidence, after

    def statistics(self, series: Series) -> Floats:
        return np.concatenate([summarise(evidence) for _, evidence in self._scan(series)])

    def contributions(self, series: Series, limits: dict[str, float]) -> Floats:
        """The strongest case against each column alone, as a share of the limit for such a case."""
        parts = []
        for windows, evidence in self._scan(series):
            cases = [values / limits[name] for name, values in evidence.items() if values.ndim == 2]
            parts.append(np.max([self.residuals.displacements(windows) / limits["spike"], *cases], axis=0))
        return np.concatenate(parts)

    def predict(self, series: Series) -> Floats:
        return np.concatenate([self.residuals.predict(*block)[0] for block in series.windows(self.residuals.reach)])

    def _scan(self, series: Series) -> Iterator[tuple[Floats, Evidence]]:
        memory: Memory = {}
        for windows, ages in series.windows(self.residuals.reach):
            evidence, memory = self.examine(windows, ages, memory)
            yield windows, evidence


def summarise(evidence: Evidence) -> Floats:
    """Rows x statistics."""
    return np.column_stack([values.max(axis=1) if values.ndim == 2 else values for values in evidence.values()])


@dataclass(frozen=True)
class HeldOut:
    """The training rows, as seen with each fold left out of the fit in turn."""

    names: list[str]
    statistics: Floats
    residuals: Floats  # rows x columns


def fit_model(series: Series, y: Floats, lags: int, scales: Sequence[int]) -> tuple[ResidualModel, HeldOut]:
    """The averages run on from one fold into the next, as they will through a long group in service."""
    whole, folds, n_columns = Residuals(series, y, lags), _folds(series), series.z.shape[1]
    kept = [np.flatnonzero(folds != fold) for fold in np.unique(folds)]
    parts = [Residuals(series.take(rows), y[rows], whole.lags, whole) for rows in kept]

    def held_out() -> Iterator[tuple[int, tuple[Floats, Codes]]]:
        for fold in range(len(parts)):
            for block in series.windows(whole.reach, np.flatnonzero(folds == fold)):
                yield fold, block

    usual = HealthySizes.fit((parts[fold].read(*block)[1] for fold, block in held_out()), n_columns, whole.n_free)
    tallies = {rows: [Tally(n_columns) for _ in parts] for rows in scales}
    memory: Memory = {}
    onsets = []
    for fold, block in held_out():
        _, signs = parts[fold].read(*block)
        onsets.append(signs.levels[:, n_columns : 2 * n_columns].copy())
        for rows in scales:
            averaged, memory[rows] = average(signs, rows, usual, memory.get(rows))
            tallies[rows][fold].add(averaged)

    def model(residuals: Residuals, left_out: int | None) -> ResidualModel:
        others = {rows: [each for fold, each in enumerate(tallies[rows]) if fold != left_out] for rows in scales}
        return ResidualModel(
            residuals, usual, [TimeScale.fit(others[rows], rows, usual, whole.n_free) for rows in scales]
        )

    models, statistics = [model(part, fold) for fold, part in enumerate(parts)], []
    for fold, block in held_out():
        evidence, memory = models[fold].examine(*block, memory)
        statistics.append(summarise(evidence))
    return model(whole, None), HeldOut(list(evidence), np.concatenate(statistics), np.concatenate(onsets))


def _folds(series: Series) -> Codes:
    """Whole groups, unless one fold would hold so many of the rows that the rest cannot stand in for it."""
    groups = series.groups()
    folds = assign_folds(groups)
    return folds if np.bincount(folds).max() <= 0.75 * len(folds) else assign_folds(np.zeros_like(groups))
