"""Random nonlinear systems whose graph is known, after Zheng, Dan, Aragam, Ravikumar and Xing (AISTATS 2020)."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit

from millbench.records.arrays import Flags, Floats

Mechanism = Callable[[Floats, np.random.Generator], Floats]  # rows x parents -> rows

_HIDDEN_UNITS = 100


def _weights(rng: np.random.Generator, *shape: int) -> Floats:
    weights: Floats = rng.uniform(0.5, 2.0, shape) * rng.choice([-1.0, 1.0], shape)
    return weights


def network(parents: Floats, rng: np.random.Generator) -> Floats:
    hidden: Floats = expit(parents @ _weights(rng, parents.shape[1], _HIDDEN_UNITS))
    return hidden @ _weights(rng, _HIDDEN_UNITS)


def index_model(parents: Floats, rng: np.random.Generator) -> Floats:
    first, second, third = (parents @ _weights(rng, parents.shape[1], 3)).T
    effect: Floats = np.tanh(first) + np.cos(second) + np.sin(third)
    return effect


def generate(
    row_count: int, column_count: int, edge_count: int, mechanism: Mechanism, seed: int
) -> tuple[Floats, Flags]:
    """Rows with unit Gaussian noise on every column, and their graph: ``[i, j]`` is true for i -> j."""
    rng = np.random.default_rng(seed)
    graph = np.zeros((column_count, column_count), bool)
    pairs = np.transpose(np.triu_indices(column_count, 1))
    graph[tuple(rng.choice(pairs, edge_count, replace=False).T)] = True
    rows = rng.normal(size=(row_count, column_count))
    for column in np.flatnonzero(graph.any(axis=0)):
        rows[:, column] += mechanism(rows[:, graph[:, column]], rng)
    shuffled = rng.permutation(column_count)
    return rows[:, shuffled], graph[np.ix_(shuffled, shuffled)]
