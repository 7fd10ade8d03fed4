"""A continuous piecewise-linear fit, with its change points found by least squares."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from millbench.methods.arrays import ArrayOrFrame
from millbench.methods.inputs import as_matrix
from millbench.records.arrays import Floats
from millbench.records.errors import InputError

MOST_CHANGE_POINTS = 2
_CANDIDATES, _REFINEMENTS = 24, 4
_LEAST_POINTS, _LEAST_SHARE = 5, 0.05  # in each piece
_EXACT = 1e-12  # of the variance: a fit this close cannot be bettered


@dataclass(frozen=True)
class PiecewiseLine:
    knots: Floats  # the lowest x, the change points, the highest x
    heights: Floats  # at the knots

    @property
    def change_points(self) -> Floats:
        return self.knots[1:-1]

    @property
    def slopes(self) -> Floats:
        widths = np.diff(self.knots)
        return np.diff(self.heights) / np.where(widths > 0, widths, 1.0)

    def piece_of(self, x: Floats) -> np.ndarray:
        """The outer pieces reach on past the data."""
        return np.searchsorted(self.change_points, x, side="right")

    def __call__(self, x: Floats) -> Floats:
        piece = self.piece_of(x)
        return np.asarray(self.heights[piece] + self.slopes[piece] * (x - self.knots[piece]))


def fit_piecewise(x: ArrayOrFrame, y: ArrayOrFrame) -> PiecewiseLine:
    """With none, one or two change points, whichever has the lowest BIC."""
    if np.ndim(x) != 1 or np.shape(x) != np.shape(y) or not len(x):
        raise InputError(f"x and y must be lists of one length, not of shapes {np.shape(x)} and {np.shape(y)}.")
    x, y = as_matrix(np.column_stack([x, y]), "(x, y)").T
    low, span = x.min(), np.ptp(x)
    if not span:
        return PiecewiseLine(np.array([low, low]), np.full(2, y.mean()))
    order = np.argsort(x, kind="stable")
    unit, centred = (x[order] - low) / span, y[order] - y.mean()

    def bic(fit: tuple[Floats, float]) -> float:
        """A change point costs three parameters: its slope, and two for a place that was searched for."""
        squares = max(fit[1], _EXACT * float(centred @ centred), np.finfo(float).tiny)
        return float(len(x) * np.log(squares) + 3 * len(fit[0]) * np.log(len(x)))

    points, _ = min((_search(unit, centred, count) for count in range(MOST_CHANGE_POINTS + 1)), key=bic)
    knots = np.array([0.0, *points, 1.0])
    weights = np.linalg.lstsq(_basis(unit, points), centred)[0]
    return PiecewiseLine(low + span * knots, _basis(knots, points) @ weights + y.mean())


def _basis(x: Floats, points: Floats) -> Floats:
    return np.column_stack([np.ones_like(x), x, np.maximum(x[:, None] - points, 0.0)])


def _search(x: Floats, y: Floats, count: int) -> tuple[Floats, float]:
    """Tries every set of quantiles of the sorted ``x``, then finer grids around the best. Also gives its squares."""
    grid = np.quantile(x, np.arange(1, _CANDIDATES + 1) / (_CANDIDATES + 1))
    for _ in range(_REFINEMENTS + 1 if count else 1):
        grid = np.unique(grid)
        chosen, squares = _best_on_grid(x, y, grid, count)
        points, edges = grid[chosen], np.concatenate([grid[:1], grid, grid[-1:]])
        grid = np.append(np.linspace(edges[chosen], edges[chosen + 2], 10), points)
    return points, squares


def _best_on_grid(x: Floats, y: Floats, grid: Floats, count: int) -> tuple[np.ndarray, float]:
    sets = np.array(list(combinations(range(len(grid)), count)), np.intp)
    if len(sets):
        sizes = np.diff(np.searchsorted(x, grid)[sets], prepend=0, append=len(x))
        roomy = (sizes >= max(_LEAST_POINTS, _LEAST_SHARE * len(x))).all(axis=1) & (grid[sets] < 1.0).all(axis=1)
        sets = sets[roomy | (count == 0)]
    if not len(sets):
        return np.zeros(0, np.intp), np.inf
    basis = _basis(x, grid)
    columns = np.column_stack([np.tile([0, 1], (len(sets), 1)), sets + 2])
    grams, moments = (basis.T @ basis)[columns[:, :, None], columns[:, None, :]], (y @ basis)[columns]
    ridge = _EXACT * np.eye(count + 2)  # an x with few distinct values cannot tell some slopes apart
    explained = (np.linalg.solve(grams + len(x) * ridge, moments[:, :, None])[:, :, 0] * moments).sum(axis=1)
    return sets[explained.argmax()], float(y @ y - explained.max())
