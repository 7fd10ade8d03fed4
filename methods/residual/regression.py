"""Fitting one relation's constants to healthy coils, for each product and for the mill as a whole."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from millbench.methods.residual.memory import smooth, weight
from millbench.methods.residual.relations.relation import Relation
from millbench.records.arrays import Floats

# Each coil has offsets of its own, such as its hardness. They are few draws, however many samples repeat them.
BETWEEN_COILS_WEIGHT = 0.02
BORROWED_COILS = 1.0  # a product's constants lean on the mill's by this many coils' worth
_RIDGE = 1e-7


def stacked(relation: Relation, used: NDArray[np.bool_] | None = None) -> Floats:
    """Stands x (the target and the terms) x samples, with zeros for those that are not used."""
    columns = [relation.target, *relation.terms]
    stack = np.empty((relation.target.shape[1], len(columns), max(map(len, columns))))
    for place, column in enumerate(columns):
        stack[:, place] = column.T
    if used is not None:
        stack[~used] = 0.0
    return stack


@dataclass(frozen=True)
class Scatter:
    """One coil's part in a least-squares fit."""

    count: Floats  # by stand
    mean: Floats  # stands x columns
    squares: Floats  # stands x columns x columns, about that mean
    peers: int


def scatter_of(relation: Relation, used: NDArray[np.bool_], period_s: float) -> Scatter:
    values = stacked(relation, used)
    valid = np.isfinite(values).all(axis=1, keepdims=True)
    if relation.fit_lag_s:
        flat = np.ascontiguousarray(np.where(valid, values, np.nan).reshape(used.size, -1).T)
        weights = np.full(flat.shape, weight(period_s, relation.fit_lag_s))
        values = smooth(flat, weights, *np.zeros((2, used.size))).T.reshape(values.shape)
    count = valid.sum(axis=2)
    mean = np.where(valid, values, 0.0).sum(axis=2) / np.maximum(count, 1)
    centred = np.where(valid, values - mean[..., None], 0.0)
    squares = centred @ centred.transpose(0, 2, 1)
    peers = np.arange(1, 1 + relation.peers)
    squares[:, peers, peers] += count * relation.resolution**2  # so that the fit leans on all of them alike
    return Scatter(count[:, 0].astype(float), mean, squares, relation.peers)


@dataclass(frozen=True)
class Law:
    """The residual is the columns times the weights, less the offset."""

    weights: Floats  # stands x columns
    offset: Floats  # by stand

    def residual(self, relation: Relation, used: NDArray[np.bool_]) -> Floats:
        """Samples x stands."""
        residual: Floats = (self.weights[:, None] @ stacked(relation, used))[:, 0].T - self.offset
        return residual


def fit_law(scatters: Sequence[Scatter], others: Sequence[Scatter] = ()) -> Law:
    """``others`` lend how the columns move together within a coil."""
    count, mean = np.array([each.count for each in scatters]), np.array([each.mean for each in scatters])
    centre = np.einsum("cs,csk->sk", count, mean) / np.maximum(count.sum(axis=0), 1)[:, None]
    between = np.einsum("cs,csk,csl->skl", count, mean - centre, mean - centre, optimize=True)
    squares = sum(each.squares for each in scatters) + BETWEEN_COILS_WEIGHT * between
    if others:
        squares += BORROWED_COILS * np.mean([each.squares for each in others], axis=0)
    # A term that moves by rounding alone, such as a fact that all of a product's coils share, explains nothing.
    size = np.sqrt(np.einsum("skk->sk", squares) + 1e-8 * count.sum(axis=0)[:, None] * centre**2 * BETWEEN_COILS_WEIGHT)
    size = np.where(size > 0, size, 1.0)
    scaled = squares / size[:, :, None] / size[:, None, :]
    ridge = _RIDGE * np.eye(size.shape[1] - 1)
    slopes = np.linalg.solve(scaled[:, 1:, 1:] + ridge, scaled[:, 1:, :1])[..., 0] * size[:, :1] / size[:, 1:]
    weights = np.column_stack([np.ones(len(size)), -slopes])
    # Among peers, an error in one then shows most in its own relation.
    weights /= np.linalg.norm(weights[:, : 1 + scatters[0].peers], axis=1, keepdims=True)
    return Law(weights, (weights * centre).sum(axis=1))
