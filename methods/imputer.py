"""Standing in for a row's missing inputs, with what its other inputs make most likely."""

import numpy as np

from millbench.records.arrays import Floats

_RIDGE = 1e-4  # of each input's variance; inputs may be copies of one another
_ROUNDS = 3  # of estimating the covariance from rows that were completed with it


class Imputer:
    """The conditional mean under the healthy rows' covariance, which adds nothing to a row's Mahalanobis distance.

    A held reading would drift from the others, and the plain mean would contradict them: both raise false alarms.
    Each row stands alone, so a stream needs no memory, and a gap may be of any length.
    """

    def __init__(self, healthy: Floats) -> None:
        known = np.isfinite(healthy)
        self._mean = np.where(known, healthy, 0.0).sum(axis=0) / np.maximum(known.sum(axis=0), 1)
        self._learn(np.where(known, healthy, self._mean))
        for _ in range(0 if known.all() else _ROUNDS):
            self._learn(self.completed(healthy))

    def completed(self, rows: Floats, rng: np.random.Generator | None = None) -> Floats:
        """With `rng`, the stand-ins scatter as healthy readings do, for a monitor that would find them too still."""
        if not len(gappy := np.flatnonzero((missing := ~np.isfinite(rows)).any(axis=1))):
            return rows
        rows = rows.copy()
        packed = np.ascontiguousarray(np.packbits(missing[gappy], axis=1))
        patterns = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_inverse=True)[1]
        for alike in np.split(gappy[np.argsort(patterns, kind="stable")], np.bincount(patterns).cumsum()[:-1]):
            lost = missing[alike[0]]
            z = np.where(lost, 0.0, (rows[alike] - self._mean) / self._scale)
            precision = self._precision[np.ix_(lost, lost)]
            found = -np.linalg.solve(precision, self._precision[lost] @ z.T)
            if rng:
                found += np.linalg.solve(np.linalg.cholesky(precision).T, rng.normal(size=found.shape))
            rows[np.ix_(alike, lost)] = self._mean[lost] + self._spread[lost] * found.T
        return rows

    def _learn(self, rows: Floats) -> None:
        self._spread = rows.std(axis=0)
        self._scale = np.where(self._spread > 0, self._spread, 1.0)
        z = (rows - self._mean) / self._scale
        self._precision = np.linalg.inv(z.T @ z / len(z) + _RIDGE * np.eye(z.shape[1]))
