"""One small network per column, each predicting its column from the others, with the gradient written out.

Eq. 7 of the shape paper with one hidden layer. Autograd spends most of its time on bookkeeping at this size.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.optimize import Bounds, minimize

from millbench.methods.arrays import blocks
from millbench.records.arrays import Flags, Floats, Singles
from millbench.records.kernels import cached_kernel

Mask: TypeAlias = Flags  # [i, j] is about i -> j
# From the squared strengths, causes x effects, to a cost and its gradient by them.
GraphCost: TypeAlias = Callable[[Floats], tuple[float, Floats]]

_BLOCK_VALUES = 2**17  # of the hidden layer at a time, so that it stays in the processor's cache
# Hidden units start on their curved parts. From small weights, a symmetric effect such as |x| has no slope to follow.
_START_SPREAD, _START_OUTPUT = 2.0, 0.3


class Layers(NamedTuple):
    first: Floats  # effects x hidden units x causes
    first_bias: Floats  # effects x hidden units x 1
    second: Floats  # effects x hidden units x 1
    second_bias: Floats  # effects x 1 x 1


class Networks:
    """The parameters lie in one vector. Each first-layer weight is a difference of two that may not be negative,
    which makes the L1 penalty smooth and lets weights reach exactly zero. Edges that are not allowed have none.
    """

    def __init__(self, rows: Floats, allowed: Mask, hidden_units: int, rng: np.random.Generator) -> None:
        self._row_count, count = rows.shape
        self._shape = (count, hidden_units, count)
        with_ones = np.column_stack([rows, np.ones(len(rows))]).astype(np.float32)
        parts = blocks(len(rows), max(_BLOCK_VALUES // (count * hidden_units), 128))
        self._blocks = [np.ascontiguousarray(with_ones[part].T) for part in parts]
        self._free = np.flatnonzero(np.broadcast_to(allowed.T[:, None, :], self._shape))
        spreads = rows.std(axis=0)[self._free % count]
        first = rng.normal(0.0, _START_SPREAD / np.sqrt(count), len(self._free)) / spreads
        halves = np.fmax([first, -first], 0.0).ravel()
        first_bias = rng.normal(size=count * hidden_units)
        second = rng.uniform(-_START_OUTPUT, _START_OUTPUT, count * hidden_units)
        self.parameters: Floats = np.concatenate([halves, first_bias, second, np.zeros(count)])
        self._bounds = Bounds(np.where(np.arange(len(self.parameters)) < len(halves), 0.0, -np.inf), np.inf)

    def squared_strengths(self) -> Floats:
        """Eq. 8, squared: causes x effects."""
        return _squared_strengths(self._layers(self.parameters))

    def mean_squared_errors(self) -> Floats:
        return self._errors_and_gradient(self._layers(self.parameters))[0]

    def train(self, l1: float, l2: float, steps: int, graph_cost: GraphCost | None = None) -> None:
        self.parameters = minimize(
            self.objective,
            self.parameters,
            args=(l1, l2, graph_cost),
            jac=True,
            method="L-BFGS-B",
            bounds=self._bounds,
            options={"maxiter": steps},
        ).x

    def objective(self, parameters: Floats, l1: float, l2: float, graph_cost: GraphCost | None) -> tuple[float, Floats]:
        """Eq. 10 and its gradient. The ridge term, which Zheng et al. have too, keeps the second layer from growing
        to make up for a first that the penalties shrink.
        """
        layers = self._layers(parameters)
        errors, slopes = self._errors_and_gradient(layers)
        squared = _squared_strengths(layers)
        cost, by_squared = graph_cost(squared) if graph_cost else (0.0, np.zeros_like(squared))
        cost += 0.5 * errors.sum() + 0.5 * l2 * (squared.sum() + np.square(layers.second).sum())
        cost += l1 * parameters[: 2 * len(self._free)].sum()
        by_first = (slopes.first + (l2 + 2.0 * by_squared.T[:, None, :]) * layers.first).ravel()[self._free]
        by_rest = (slopes.first_bias, slopes.second + l2 * layers.second, slopes.second_bias)
        return cost, np.concatenate([l1 + by_first, l1 - by_first, *by_rest], axis=None)

    def _layers(self, parameters: Floats) -> Layers:
        (count, hidden_units, _), free = self._shape, len(self._free)
        first = np.zeros(self._shape)
        first.ravel()[self._free] = parameters[:free] - parameters[free : 2 * free]
        first_bias, second = parameters[2 * free : -count].reshape(2, count, hidden_units, 1)
        return Layers(first, first_bias, second, parameters[-count:, None, None])

    def _errors_and_gradient(self, layers: Layers) -> tuple[Floats, Layers]:
        """Each column's mean squared error, and the gradient of half their sum."""
        count, hidden_units, _ = self._shape
        half_first = (0.5 * np.concatenate([layers.first, layers.first_bias], axis=2)).astype(np.float32)
        second, second_bias = layers.second[..., 0].astype(np.float32), layers.second_bias.ravel()
        squares, by_bias, by_second = np.zeros(count), np.zeros(count), np.zeros((count, hidden_units))
        by_sums = np.zeros((count, hidden_units, count + 1))
        for columns in self._blocks:
            hidden = half_first.reshape(-1, count + 1) @ columns
            by_unit = np.tanh(hidden, out=hidden).reshape(count, hidden_units, -1)
            _pull_back(by_unit, columns, second, second_bias, squares, by_bias, by_second)
            by_sums += (hidden @ columns.T).reshape(by_sums.shape)
        share = 1.0 / self._row_count
        by_sums *= share * layers.second
        by_output = share * by_second[..., None], share * by_bias[:, None, None]
        return share * squares, Layers(by_sums[..., :count], by_sums[..., count:], *by_output)


@cached_kernel(fastmath=True)
def _pull_back(
    hidden: Singles,
    columns: Singles,
    second: Singles,
    second_bias: Floats,
    squares: Floats,
    by_bias: Floats,
    by_second: Floats,
) -> None:
    """Adds a block of rows to the last three sums. ``hidden`` is effects x units x rows, and comes as tanh(x / 2),
    which numpy computes faster than the sigmoid of x. It leaves as the residual times the sigmoid's slope.
    """
    effects, units, rows = hidden.shape
    half, residuals = np.float32(0.5), np.empty(rows, np.float32)
    for effect in range(effects):
        at_zero = np.float32(second_bias[effect] + half * second[effect].sum())
        for row in range(rows):
            residuals[row] = at_zero - columns[effect, row]
        for unit in range(units):
            weight = half * second[effect, unit]
            for row in range(rows):
                residuals[row] += weight * hidden[effect, unit, row]
        total, square = np.float32(0.0), np.float32(0.0)
        for row in range(rows):
            total, square = total + residuals[row], square + residuals[row] * residuals[row]
        by_bias[effect] += total
        squares[effect] += square
        for unit in range(units):
            total = np.float32(0.0)
            for row in range(rows):
                sigmoid = half + half * hidden[effect, unit, row]
                weighted = residuals[row] * sigmoid
                total += weighted
                hidden[effect, unit, row] = weighted - weighted * sigmoid
            by_second[effect, unit] += total


def _squared_strengths(layers: Layers) -> Floats:
    squared: Floats = np.einsum("jhi,jhi->ij", layers.first, layers.first)
    return squared
