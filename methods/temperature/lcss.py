"""The longest common subsequence of two curves, 64 table cells at a time.

The recurrence is the bit-vector one of Allison and Dix, in Hyyrö's form. The points of one curve that lie near a
point of the other are a run in sorted order, so each match mask is the difference of two prefix masks.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from millbench.records.arrays import Floats
from millbench.records.errors import InputError
from millbench.records.kernels import cached_kernel

_Order = NDArray[np.intp]
_WORD = 64


def lcss_risk(a: ArrayLike, b: ArrayLike, threshold: float) -> float:
    """Eq. 12: the share of the shorter curve that is not in the longest common subsequence, from 0 to 1.

    Two points match if they differ by strictly less than ``threshold``. Memory is linear in the lengths.
    """
    first, second = _curve(a, "a"), _curve(b, "b")
    if not threshold >= 0:
        raise InputError(f"threshold must be 0 or more, not {threshold!r}.")
    length: int = _length(first, first.argsort(), second, second.argsort(), float(threshold))
    return 1 - length / min(len(first), len(second))


def lcss_lengths(a: Floats, b: Floats, thresholds: Floats) -> list[int]:
    """Eq. 11 at several thresholds, on curves that are known to be finite."""
    orders = a.argsort(), b.argsort()
    return [_length(a, orders[0], b, orders[1], threshold) for threshold in thresholds.tolist()]


def _curve(values: ArrayLike, name: str) -> Floats:
    try:
        curve = np.ascontiguousarray(values, dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError(f"{name} must hold numbers only.") from None
    if curve.ndim == 2 and curve.shape[1] == 1:
        curve = curve[:, 0]
    if curve.ndim != 1 or not len(curve):
        raise InputError(f"{name} must be one curve with at least one point, but has the shape {curve.shape}.")
    if not np.isfinite(curve).all():
        raise InputError(f"{name} has a missing or infinite value at index {np.isfinite(curve).argmin()}. Fill it.")
    return curve


@cached_kernel()
def _length(a: Floats, a_order: _Order, b: Floats, b_order: _Order, threshold: float) -> int:
    # The points of b that match a[i] have the ranks first[i] to past[i], the last left out.
    sorted_b = b[b_order]
    first, past = np.empty(len(a), np.uintp), np.empty(len(a), np.uintp)
    low = high = 0
    for i in a_order:
        while low < len(b) and a[i] - sorted_b[low] >= threshold:
            low += 1
        while high < len(b) and sorted_b[high] - a[i] < threshold:
            high += 1
        first[i], past[i] = low, max(low, high)

    one, length = np.uint64(1), 0
    below = np.zeros(len(b) + 1, np.uint64)  # by rank: this word's points of lower rank
    carries = np.zeros(len(a), np.uint64)  # from the word before, by row
    for start in range(0, len(b), _WORD):
        mask = np.uint64(0)
        for rank in range(len(b)):
            bit = np.uint64(b_order[rank] - start)
            mask |= np.uint64(bit < _WORD) << (bit & np.uint64(_WORD - 1))
            below[rank + 1] = mask
        level = ~np.uint64(0)  # a set bit: the table's row does not step up at that column
        for i in range(len(a)):
            matched = level & (below[past[i]] ^ below[first[i]])
            total = level + matched + carries[i]
            carries[i] = (matched | (level & ~total)) >> np.uint64(_WORD - 1)
            level = total | (level ^ matched)
        steps = ~level
        while steps:
            steps &= steps - one
            length += 1
    return length
