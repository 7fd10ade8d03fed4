"""Asymmetric Shapley values (Eq. 5) with the conditional value function (Eq. 3), for any predictor.

A path starts at a background row and reveals the explained row's inputs one by one, in an ordering that the graph
allows. Inputs that are still hidden follow each revealed one as they do in the background. Each input is credited with
the change of prediction at its step. Every background row gets orderings of its own, so all predictions inform both
averages at once.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import KW_ONLY, dataclass
from math import ceil
from typing import Any, Literal, Self

import networkx as nx
import numpy as np
import pandas as pd

from millbench.methods.arrays import ArrayOrFrame, Codes, blocks
from millbench.methods.explanation.columns import ArrayColumns, Columns, FrameColumns
from millbench.methods.explanation.dependence import correlation_of, responses
from millbench.methods.explanation.orderings import draw_orderings
from millbench.methods.inputs import as_matrix, check_count
from millbench.records.arrays import Floats
from millbench.records.errors import InputError, did_you_mean
from millbench.records.kernels import cached_kernel

MOST_INPUTS = 300
_USUAL_PREDICTIONS, _USUAL_LEAST_PAIRS = 10_800, 100  # for each explained row
_BATCH_VALUES = 2**20  # at once to the predictor: a forest pays for each call, and a network for leaving the cache

Predict = Callable[[Any], Any]


@dataclass(frozen=True)
class Explanation:
    values: Floats  # rows x inputs; a row sums to its prediction less the base value
    standard_errors: Floats  # rows x inputs, from the sampling of orderings and background rows
    base_value: float  # the mean prediction over the whole background
    predictions: Floats


@dataclass(eq=False, repr=False)
class CausalShapley:
    """``predict`` gives one number a row. It gets frames of the background's types if that is a frame, or else arrays.

    ``graph`` is a DAG over the columns, or over their positions; a column that it leaves out may come anywhere.
    ``hidden="independent"`` leaves hidden inputs at their background values, as the shap library does.
    ``pairs`` is the number of pairs of orderings: by default 100, and more for fewer than 54 inputs.
    """

    predict: Predict
    graph: nx.DiGraph | None = None
    _: KW_ONLY
    hidden: Literal["conditional", "independent"] = "conditional"
    pairs: int | None = None
    random_state: int | np.random.Generator | None = 0

    def fit(self, background: ArrayOrFrame) -> Self:
        check_count("pairs", self.pairs, 3)
        if not callable(self.predict):
            raise InputError(f"predict must be a function of rows, such as model.predict, not {self.predict!r}.")
        if self.hidden not in ("conditional", "independent"):
            raise InputError(f"hidden must be 'conditional' or 'independent', not {self.hidden!r}.")
        self.columns_ = list(background.columns) if isinstance(background, pd.DataFrame) else None
        table = background if self.columns_ else as_matrix(background, "background")
        inputs = table.shape[1]
        if not len(table) or inputs > MOST_INPUTS:
            raise InputError(f"background needs a row or more and at most {MOST_INPUTS} columns, not {table.shape}.")
        graph = _over_positions(self.graph, self.columns_ or range(inputs))
        self._columns: Columns = FrameColumns(table) if self.columns_ else ArrayColumns(inputs)
        rows, owners = self._columns.numbers(table, "background"), self._columns.owners
        rng = np.random.default_rng(self.random_state)

        predictions = self._predictions(rows.copy(), self._columns)  # a pipeline may scale its input in place
        self.base_value_ = float(predictions.mean())
        pairs = self.pairs or max(_USUAL_LEAST_PAIRS, _USUAL_PREDICTIONS // (2 * inputs))
        self._repeats = ceil(pairs / len(rows)) if pairs >= len(rows) else 0
        if self._repeats:
            chosen = np.repeat(np.arange(len(rows)), self._repeats)
        else:  # evenly spread from the lowest prediction to the highest
            slots = (np.arange(pairs) + rng.random(pairs)) * len(rows) / pairs
            chosen = np.lexsort((rng.random(len(rows)), predictions))[slots.astype(np.intp)]
        self._starts, self._start_predictions = rows[chosen], predictions[chosen]
        self._orderings = draw_orderings(graph, len(chosen), rng).reshape(-1, inputs)

        self._scale = np.where(np.ptp(rows, axis=0) > 0, rows.std(axis=0), 1.0)
        standardised = (rows - rows.mean(axis=0)) / self._scale
        joined = (nx.to_numpy_array(graph, range(inputs)) + np.eye(inputs))[np.ix_(owners, owners)]
        conditional = self.hidden == "conditional"
        self._correlation = correlation_of(standardised, joined) if conditional else np.eye(len(owners))
        return self

    def explain(self, X: ArrayOrFrame) -> Explanation:
        self._check(X)
        columns = self._columns.including(X)
        rows = columns.numbers(X, "X")
        predictions = self._predictions(rows.copy(), columns) if len(rows) else np.empty(0)
        values, errors = np.empty((2, len(rows), len(columns.names)))
        for block in blocks(len(rows), max(1, _BATCH_VALUES // self._orderings.size)):
            values[block], errors[block] = self._average(self._credits(rows[block], predictions[block], columns))
        return Explanation(values, errors, self.base_value_, predictions)

    def _check(self, X: ArrayOrFrame) -> None:
        if self.columns_ is not None and isinstance(X, pd.DataFrame) and list(X.columns) != self.columns_:
            raise InputError("X and background must have the same columns in the same order: X[background.columns].")
        shape = X.shape if hasattr(X, "shape") else np.asarray(X, object).shape
        if len(shape) != 2:
            raise InputError(f"X must be rows x columns, but has shape {shape}.")
        if shape[1] != len(self._columns.names):
            raise InputError(f"X has {shape[1]} columns, but background has {len(self._columns.names)}.")

    def _credits(self, rows: Floats, predictions: Floats, columns: Columns) -> Floats:
        """Rows x pairs x inputs."""
        (paths, inputs), width = self._orderings.shape, len(columns.owners)
        new_labels = (0, width - len(self._scale))  # which no background row has, so nothing follows them
        starts = np.pad(np.repeat(self._starts, 2, axis=0), ((0, 0), new_labels))
        scale, correlation = np.pad(self._scale, new_labels, constant_values=1.0), np.pad(self._correlation, new_labels)
        np.fill_diagonal(correlation, 1.0)
        along = np.empty((len(rows), paths, inputs + 1))
        along[:, :, 0], along[:, :, -1] = np.repeat(self._start_predictions, 2), predictions[:, None]
        for block in blocks(paths, _BATCH_VALUES // width**2) if inputs > 1 else ():
            steps = np.argsort(self._orderings[block])[:, columns.owners]  # a column's indicators share its step
            orderings = np.ascontiguousarray(np.argsort(steps, kind="stable"))
            moves = responses(correlation, scale, orderings)
            # One store serves every batch: fresh memory costs more than a cheap model's predictions.
            batch_rows = max(1, _BATCH_VALUES // (orderings.size * inputs))
            store = np.empty((min(batch_rows, len(rows)), len(orderings), inputs - 1, width))
            for batch in blocks(len(rows), batch_rows) if len(rows) else ():
                visited = store[: batch.stop - batch.start]
                _walk(rows[batch], starts[block], orderings, columns.owners, moves, visited)
                said = self._predictions(visited.reshape(-1, width), columns)
                along[batch, block, 1:-1] = said.reshape(visited.shape[:-1])
        credits = np.take_along_axis(np.diff(along), np.argsort(self._orderings)[None], axis=2)
        return (credits[:, ::2] + credits[:, 1::2]) / 2

    def _average(self, credits: Floats) -> tuple[Floats, Floats]:
        rows, pairs, inputs = credits.shape
        means = credits.mean(axis=1)
        if self._repeats > 1:  # every background row counts alike, so only the orderings are left to chance
            by_start = credits.reshape(rows, pairs // self._repeats, self._repeats, inputs)
            return means, np.sqrt(by_start.var(axis=2, ddof=1).mean(axis=1) / pairs)
        # A regression estimator carries the sample over to the whole background. Its slopes sum to -1, which makes
        # the values add up exactly.
        offsets = self._start_predictions - self._start_predictions.mean()
        varied = np.ptp(self._start_predictions) > 1e-9 * np.abs(self._start_predictions).max()
        centred = credits - means[:, None]
        slopes = offsets @ centred / (offsets @ offsets) if varied else np.full(means.shape, -1 / inputs)
        variances = (credits - offsets[:, None] * slopes[:, None]).var(axis=1, ddof=2)
        return means + slopes * (self.base_value_ - self._start_predictions.mean()), np.sqrt(variances / pairs)

    def _predictions(self, rows: Floats, columns: Columns) -> Floats:
        predictions = np.asarray(self.predict(columns.as_given(rows)), dtype=np.float64)
        if predictions.shape not in ((len(rows),), (len(rows), 1)):
            raise InputError(
                f"predict must give one number a row, but gave shape {predictions.shape} for {len(rows)} rows. "
                "For a classifier, pass lambda rows: model.predict_proba(rows)[:, 1]."
            )
        if not np.isfinite(predictions).all():
            raise InputError("predict gave a missing or infinite value. It must accept mixtures of real rows.")
        return predictions.ravel()


def causal_shapley(
    predict: Predict,
    X: ArrayOrFrame,
    background: ArrayOrFrame,
    graph: nx.DiGraph | None,
    random_state: int | np.random.Generator | None = 0,
    *,
    pairs: int | None = None,
) -> Floats:
    """Rows x inputs. ``CausalShapley`` also gives standard errors, and explains more rows without starting again."""
    unnamed = isinstance(X, pd.DataFrame) and not isinstance(background, pd.DataFrame)
    if unnamed and np.shape(background)[1:] == X.shape[1:]:
        background = pd.DataFrame(background, columns=X.columns).infer_objects()
        background = background.astype(X.select_dtypes(exclude="number").dtypes.to_dict())
    return CausalShapley(predict, graph, pairs=pairs, random_state=random_state).fit(background).explain(X).values


def _over_positions(graph: nx.DiGraph | None, columns: Sequence[Hashable]) -> nx.DiGraph:
    graph = nx.DiGraph() if graph is None else graph
    if not isinstance(graph, nx.DiGraph):
        raise InputError(f"graph must be a networkx.DiGraph, not {type(graph).__name__}.")
    places = {column: place for place, column in enumerate(columns)}
    if len(places) < len(columns):
        raise InputError("Two columns of background have the same name. Rename one.")
    if not any(node in places for node in graph) and all(node in range(len(columns)) for node in graph):
        places = {place: place for place in range(len(columns))}
    for node in graph:
        if node not in places:
            raise InputError(
                f"graph has a node {node!r}, which is no column. {did_you_mean(str(node), map(str, places))}"
            )
    if not nx.is_directed_acyclic_graph(graph):
        cycle = " -> ".join(str(edge[0]) for edge in nx.find_cycle(graph))
        raise InputError(f"graph has a cycle through {cycle}, so no ordering respects it. Remove one of its edges.")
    positions = nx.empty_graph(len(columns), nx.DiGraph)
    positions.add_edges_from(sorted((places[cause], places[effect]) for cause, effect in graph.edges()))
    return positions


@cached_kernel()
def _walk(rows: Floats, starts: Floats, orderings: Codes, owners: Codes, responses: Floats, visited: Floats) -> None:
    """Fills rows x paths x steps x inputs with what lies between each start and each row, without either end."""
    paths, width = orderings.shape
    for place in range(len(rows)):
        for path in range(paths):
            now, step = starts[path].copy(), 0
            for turn in range(width - 1):
                revealed = orderings[path, turn]
                if len(responses):
                    surprise = rows[place, revealed] - now[revealed]
                    for column in range(width):
                        now[column] += surprise * responses[path, turn, column]
                now[revealed] = rows[place, revealed]  # to the last bit, since a tree may split right there
                if owners[revealed] != owners[orderings[path, turn + 1]]:
                    for column in range(width):
                        visited[place, path, step, column] = now[column]
                    step += 1
