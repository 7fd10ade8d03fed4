"""Columns that repeat another, such as one force in two units, or two sensors side by side."""

import numpy as np

from millbench.methods.graph.acyclicity import strongest_dag
from millbench.records.arrays import Flags, Floats

LEAST_CORRELATION = 0.99
_ROUNDING = 1e-3  # of a column's spread


def without_copies(z_scores: Floats, allowed: Flags, required: Flags) -> tuple[Floats, Flags]:
    """The rows with each copy cut down to the z-scores of what it adds to its original, and the edges to the copies.

    A copy makes its original look free of noise. What is left of it may still have causes and effects of its own.
    The original is the one that has more in common with the other columns, or else the first.
    """
    correlation = z_scores.T @ z_scores / len(z_scores)
    rows, copied = z_scores.copy(), np.zeros_like(allowed)
    for original in np.argsort(-np.square(correlation).sum(axis=0).round(3), kind="stable").tolist():
        for copy in np.flatnonzero(allowed[original] & (np.abs(correlation[original]) > LEAST_CORRELATION)).tolist():
            if copied[:, original].any() or copied[:, copy].any() or copied[copy].any():
                continue
            if _may_stand_for(original, copy, allowed, required | copied):
                copied[original, copy] = True
                added = z_scores[:, copy] - correlation[original, copy] * z_scores[:, original]
                rows[:, copy] = added / added.std() if added.std() > _ROUNDING else 0.0
    return rows, copied


def _may_stand_for(original: int, copy: int, allowed: Flags, required: Flags) -> bool:
    """Whether the user's knowledge lets it cause the copy, and cause all that the copy may."""
    edges = required.copy()
    edges[original, copy] = True
    lost = np.delete(allowed[copy] & ~allowed[original] & ~required[:, original], [original, copy])
    return not lost.any() and bool((strongest_dag(np.ones(edges.shape), edges) == edges).all())
