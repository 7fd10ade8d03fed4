"""NOTEARS-MLP (Zheng, Dan, Aragam, Ravikumar and Xing, AISTATS 2020): a DAG from continuous optimisation."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass
from functools import partial
from math import inf
from typing import Literal, Self

import networkx as nx
import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from threadpoolctl import threadpool_limits

from millbench.methods.arrays import ArrayOrFrame
from millbench.methods.graph.acyclicity import cyclicity, strongest_dag
from millbench.methods.graph.copies import without_copies
from millbench.methods.graph.networks import Mask, Networks
from millbench.methods.inputs import ROUNDING, as_matrix, check_between, check_count
from millbench.records.arrays import Floats
from millbench.records.errors import InputError, did_you_mean

Edges = Collection[tuple[Hashable, Hashable]]  # (cause, effect): a frame's column names, or an array's column numbers

MOST_COLUMNS, LEAST_ROWS = 200, 10
SCALINGS = ("noise", "spread", "none")
_ACYCLIC = 1e-8  # the value of h at which Zheng et al. stop
_ACYCLIC_IN_NOISE = 1e-4  # with columns in units of their noise, a cycle of true effects costs more than this
_MOST_RHO, _RHO_GROWTH, _ENOUGH_PROGRESS = 1e16, 10.0, 0.25
_NOISE_PENALTY = 1e-4  # light, so that the residual is the noise and not the bias of a shrunken fit
_LEAST_NOISE = 0.15  # of a column's spread: one that others fix, such as a sum, would grow until its effects look weak
# With fewer rows, the penalties grow, or the networks would fit the noise with edges.
_ENOUGH_ROWS, _ENOUGH_ROWS_PER_COLUMN = 600, 50
_ROUGH_ROWS = 1_000
_GRID = 2.0**-14  # z-scores are rounded to this, so that the rounding left by a change of units changes no bit


@dataclass(eq=False, repr=False, kw_only=True)
class NotearsMLP(BaseEstimator):  # type: ignore[misc]
    """Finds a directed acyclic graph among the columns of a table.

    Least squares finds the right arrows only if all columns have equally large noise. ``scaling`` says how to get
    there: ``noise`` divides each column by an estimate of its noise, ``spread`` by its standard deviation, and ``none``
    takes the numbers as they are, which alone depends on their units. ``steps`` bounds each inner optimisation.

    After ``fit``, ``adjacency_[i, j]`` is the strength of i -> j, or 0 for no edge, and ``graph_`` is the same DAG over
    the column names. ``strengths_`` holds all strengths before the threshold. A constant column gets no learned edge.
    With ``noise``, a column that copies another is its effect, with a strength of at least 1.
    """

    hidden_units: int = 10
    l1: float = 0.01
    l2: float = 0.01
    threshold: float = 0.3
    steps: int = 100
    scaling: Literal["noise", "spread", "none"] = "noise"
    forbidden: Edges = ()
    required: Edges = ()
    random_state: int | None = 0

    def fit(self, X: ArrayOrFrame, y: None = None) -> Self:
        values = as_matrix(X, "X")
        names: list[Hashable] = X.columns.tolist() if isinstance(X, pd.DataFrame) else list(range(values.shape[1]))
        self._check(len(values), names)
        forbidden, required = _knowledge(self.forbidden, self.required, names)
        varies = np.ptp(values, axis=0) > ROUNDING * np.abs(values.mean(axis=0))
        allowed = ~forbidden & np.outer(varies, varies)
        spreads = np.where(varies, values.std(axis=0), inf)
        rows = np.rint((values - values.mean(axis=0)) / spreads / _GRID) * _GRID
        rng, copied = np.random.default_rng(self.random_state), np.zeros_like(allowed)

        with threadpool_limits(1):  # more threads are slower on such small products, and change the rounding
            if self.scaling == "none":
                rows = values - values.mean(axis=0)
            elif self.scaling == "noise":
                rows, copied = without_copies(rows, allowed, required)
                varies, required = rows.any(axis=0), required | copied
                allowed &= np.outer(varies, varies) & ~copied.T
                # Regressing on all other columns flatters a cause, as its effects tell of it. Its parents do not.
                some = _enough_of(rows, rng)
                causes = allowed & (np.ptp(some, axis=0) > 0)[:, None]
                rough = self._search(some / self._noise(some, causes, rng), causes, required, rng)
                rows = rows / self._noise(rows, allowed & self._kept(rough, required), rng)
            self.strengths_ = np.fmax(self._search(rows, allowed, required, rng), copied)

        least = np.finfo(float).tiny  # a required edge must show, even if the data has no use for it
        self.adjacency_: Floats = np.where(self._kept(self.strengths_, required), np.fmax(self.strengths_, least), 0.0)
        self.graph_ = nx.from_numpy_array(self.adjacency_, create_using=nx.DiGraph, nodelist=names)
        return self

    def _search(self, rows: Floats, allowed: Mask, required: Mask, rng: np.random.Generator) -> Floats:
        """The augmented Lagrangian method: cycles cost more each round, until h is small enough."""
        networks = Networks(rows, allowed, self.hidden_units, rng)
        rho, alpha, best_h = 1.0, 0.0, inf
        growth, enough = (_shortage(rows), _ACYCLIC_IN_NOISE) if self.scaling == "noise" else (1.0, _ACYCLIC)
        while best_h > enough and rho < _MOST_RHO:
            networks.train(growth * self.l1, growth * self.l2, self.steps, partial(_cycle_cost, required, rho, alpha))
            h, _ = cyclicity(networks.squared_strengths() + required)
            if h <= _ENOUGH_PROGRESS * best_h:
                alpha, best_h = alpha + rho * h, h
            else:
                rho *= _RHO_GROWTH
        return np.sqrt(networks.squared_strengths())

    def _noise(self, z_scores: Floats, causes: Mask, rng: np.random.Generator) -> Floats:
        networks = Networks(z_scores, causes, self.hidden_units, rng)
        penalty = _NOISE_PENALTY * _shortage(z_scores) ** 2
        networks.train(penalty, penalty, 2 * self.steps)
        return np.fmax(np.sqrt(networks.mean_squared_errors()), _LEAST_NOISE)

    def _kept(self, strengths: Floats, required: Mask) -> Mask:
        return strongest_dag(np.where(required, inf, strengths), required | (strengths > self.threshold))

    def _check(self, row_count: int, names: list[Hashable]) -> None:
        for name in ("hidden_units", "steps"):
            check_count(name, getattr(self, name) or 0, 1)
        for name in ("l1", "l2", "threshold"):
            if getattr(self, name) != 0:
                check_between(name, getattr(self, name), 0, inf)
        if self.scaling not in SCALINGS:
            raise InputError(f"There is no scaling {self.scaling!r}. {did_you_mean(str(self.scaling), SCALINGS)}")
        if row_count < LEAST_ROWS or len(names) > MOST_COLUMNS:
            raise InputError(
                f"X has {row_count:,} rows and {len(names):,} columns. The search needs at least {LEAST_ROWS} rows and "
                f"takes at most {MOST_COLUMNS} columns. Add rows, or search among fewer columns at a time."
            )
        if repeated := [name for name in names if names.count(name) > 1]:
            raise InputError(f"X has more than one column named {repeated[0]!r}. Rename or drop one.")


def _shortage(rows: Floats) -> float:
    return max(len(rows), _ENOUGH_ROWS, _ENOUGH_ROWS_PER_COLUMN * len(rows.T)) / len(rows)


def _enough_of(rows: Floats, rng: np.random.Generator) -> Floats:
    """For the rough search, which only has to find each column's noise."""
    count = max(_ROUGH_ROWS, _ENOUGH_ROWS_PER_COLUMN * len(rows.T))
    return rng.choice(rows, count, replace=False) if len(rows) > count else rows


def _cycle_cost(required: Mask, rho: float, alpha: float, squared: Floats) -> tuple[float, Floats]:
    """A required edge counts as there whatever its weights, so that no path may lead back against it."""
    h, gradient = cyclicity(squared + required)
    return 0.5 * rho * h**2 + alpha * h, (rho * h + alpha) * gradient


def _knowledge(forbidden_edges: Edges, required_edges: Edges, names: list[Hashable]) -> tuple[Mask, Mask]:
    forbidden, required = _mask("forbidden", forbidden_edges, names), _mask("required", required_edges, names)
    for problem, edges in (
        ("is forbidden too", required & forbidden),
        ("closes a cycle of required edges", required & ~strongest_dag(np.ones(required.shape), required)),
    ):
        if edges.any():
            cause, effect = np.argwhere(edges)[0]
            raise InputError(f"The required edge {names[cause]!r} -> {names[effect]!r} {problem}. Remove one of them.")
    return forbidden | required.T | np.eye(len(names), dtype=bool), required


def _mask(what: str, edges: Edges, names: list[Hashable]) -> Mask:
    mask = np.zeros((len(names), len(names)), bool)
    for edge in edges:
        if np.asarray(edge, object).shape != (2,):
            raise InputError(f"{what} must be a list of (cause, effect) pairs, but holds {edge!r}.")
        for end in edge:
            if end not in names:
                raise InputError(f"{what} names no column of X: {end!r}. {did_you_mean(str(end), map(str, names))}")
        mask[names.index(edge[0]), names.index(edge[1])] = True
    return mask
