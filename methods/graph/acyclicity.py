"""How far a weighted graph is from having no cycle, and the DAG that its strongest edges make."""

import numpy as np

from millbench.records.arrays import Flags, Floats


def cyclicity(squared: Floats) -> tuple[float, Floats]:
    """h and its gradient by the squared strengths. It is 0 for a DAG and above 0 for anything else.

    Eq. 9 with (I + A / d)^d for exp(A), as in Yu et al. (2019): it has the same zeros, and does not overflow as soon.
    """
    count = len(squared)
    step = np.eye(count) + squared / count
    gradient = np.linalg.matrix_power(step, count - 1).T
    return float((gradient * step).sum()) - count, gradient


def strongest_dag(strengths: Floats, candidates: Flags) -> Flags:
    """The candidate edges, strongest first, without each that would close a cycle."""
    kept, reaches = np.zeros_like(candidates), np.eye(len(strengths), dtype=bool)
    for cause, effect in np.argwhere(candidates)[np.argsort(-strengths[candidates], kind="stable")]:
        if not reaches[effect, cause]:
            kept[cause, effect] = True
            reaches |= np.outer(reaches[:, cause], reaches[effect])
    return kept
