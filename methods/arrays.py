"""Array types, and working through rows in blocks of bounded size."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from millbench.records.arrays import Floats

Codes: TypeAlias = NDArray[np.intp]
ArrayOrFrame: TypeAlias = Any  # a data frame, an array or nested lists
_Item = TypeVar("_Item")


def blocks(n_rows: int, block_rows: int) -> Iterator[slice]:
    """Consecutive slices that cover the rows. No rows give one empty slice, so results keep their width."""
    for start in range(0, max(n_rows, 1), block_rows):
        yield slice(start, min(start + block_rows, n_rows))


def map_blocks(function: Callable[[Floats], Floats], rows: Floats, block_rows: int) -> Floats:
    if len(rows) <= block_rows:
        return function(rows)
    result = np.empty(0)
    for block in blocks(len(rows), block_rows):
        part = function(rows[block])
        if block.start == 0:
            result = np.empty((len(rows), *part.shape[1:]))
        result[block] = part
    return result


def squared_norms(rows: Floats) -> Floats:
    norms: Floats = np.einsum("ij,ij->i", rows, rows)
    return norms


def evenly(items: Sequence[_Item], at_most: int) -> Sequence[_Item]:
    """Every n-th, with the least n that leaves no more."""
    return items[:: -(-len(items) // at_most) or 1]


def sample_rows(n_rows: int, at_most: int, seed: int) -> Codes:
    """Random row numbers in order. An even stride could lock onto a period, such as roll eccentricity."""
    return np.sort(np.random.default_rng(seed).choice(n_rows, min(n_rows, at_most), replace=False))
