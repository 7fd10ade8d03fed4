"""An isolation forest on one parameter, with infinitely many trees.

In one dimension no tree need be grown. A gap between neighbouring values is cut on the way to a point exactly when it
is the first to be cut of all the gaps from the point up to it. Its chance is its width over their total width, and
the expected path length is the sum of those chances.
"""

from math import log

import numpy as np

from millbench.records.arrays import Floats


def average_path_length(count: int) -> float:
    """Eqs. 8 and 9."""
    return 2 * (log(count - 1) + np.euler_gamma) - 2 * (count - 1) / count if count > 2 else float(count == 2)


def isolation_score(references: Floats, value: float) -> float:
    """Eq. 7, with its minus sign. As in the paper, the forest holds the references and the value itself."""
    offsets = references - value
    path_length = average_path_length(1 + int(np.count_nonzero(offsets == 0)))  # equal values share a leaf
    for distances in (np.sort(offsets[offsets > 0]), np.sort(-offsets[offsets < 0])):
        path_length += float((np.diff(distances, prepend=0.0) / distances).sum())
    return float(2 ** (-path_length / average_path_length(len(references) + 1)))


def isolation_risk(score: float) -> float:
    """The paper does not print this step. It is the one that turns its Table 4 into its Table 8."""
    return max(0.0, 2 * score - 1)
