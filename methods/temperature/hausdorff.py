"""The Hausdorff distance between two curves that share one evenly spaced axis."""

from math import sqrt

from millbench.records.arrays import Floats
from millbench.records.kernels import cached_kernel


def hausdorff_distance(a: Floats, b: Floats, spacing: float) -> float:
    """Eq. 10, with min and max in the right order, for the points (i x spacing, a[i]) and (i x spacing, b[i])."""
    if a.shape != b.shape:
        raise ValueError(f"the curves must be equally long, not {a.shape} and {b.shape}")
    return sqrt(_farthest_squared(b, a, spacing, _farthest_squared(a, b, spacing, 0.0)))


@cached_kernel()
def _farthest_squared(a: Floats, b: Floats, spacing: float, farthest: float) -> float:
    """The search for each point's neighbour moves outwards, and ends once it cannot change the result."""
    for i in range(len(a)):
        nearest = (a[i] - b[i]) ** 2
        for shift in range(1, len(b)):
            along = (shift * spacing) ** 2
            if nearest <= max(farthest, along):
                break
            for j in (i - shift, i + shift):
                if 0 <= j < len(b):
                    nearest = min(nearest, along + (a[i] - b[j]) ** 2)
        farthest = max(farthest, nearest)
    return farthest
