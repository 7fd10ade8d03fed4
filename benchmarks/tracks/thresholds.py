"""Thresholds from the scores of healthy test coils, without holding all of those scores."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from millbench.benchmarks.scoring.jackknife import LEAST_BLOCKS
from millbench.benchmarks.tracks.track import Case

SAMPLES_PER_FALSE_ALARM = 100
CURVE_FALSE_ALARM_RATES = np.logspace(-3, 0, 25)[:-1]
_MOST_CURVE_SAMPLES = 500_000

Floats = NDArray[np.float64]


class HealthyScores:
    """Keeps the highest scores, enough for an exact 99th percentile with any block left out, and a thinned rest."""

    def __init__(self, cases: Sequence[Case]) -> None:
        self._block_count = 1 + max(case.block for case in cases)
        self._block_samples: Counter[int] = Counter()
        for case in cases:
            if case.fault is None:
                self._block_samples[case.block] += case.samples
        self.samples = self._block_samples.total()
        self._wanted = self.samples // SAMPLES_PER_FALSE_ALARM + 1 + max(self._block_samples.values(), default=0)
        self._stride = 1 + self.samples // _MOST_CURVE_SAMPLES
        self._seen = self._held = 0
        self._scores: list[Floats] = []
        self._blocks: list[NDArray[np.uint8]] = []
        self._thinned: list[Floats] = []

    def add(self, scores: Floats, block: int) -> None:
        self._thinned.append(scores[-self._seen % self._stride :: self._stride].copy())
        self._scores.append(scores)
        self._blocks.append(np.full(len(scores), block, np.uint8))
        self._seen += len(scores)
        self._held += len(scores)
        if self._held > 2 * self._wanted:
            self._highest()

    def threshold(self) -> float:
        """The lowest healthy score that at most 1 % of them exceed."""
        return float(self._highest()[0][self.samples // SAMPLES_PER_FALSE_ALARM])

    def thresholds_without(self) -> Floats | None:
        """The threshold with each block left out in turn, if enough blocks have healthy coils."""
        if len(self._block_samples) < LEAST_BLOCKS:
            return None
        scores, blocks = self._highest()
        ranks = [(self.samples - self._block_samples[b]) // SAMPLES_PER_FALSE_ALARM for b in range(self._block_count)]
        return np.array([scores[blocks != block][rank] for block, rank in enumerate(ranks)])

    def curve_thresholds(self) -> Floats:
        """A threshold for each of ``CURVE_FALSE_ALARM_RATES``."""
        descending = np.sort(np.concatenate(self._thinned))[::-1]
        return descending[(CURVE_FALSE_ALARM_RATES * len(descending)).astype(int)]

    def _highest(self) -> tuple[Floats, NDArray[np.uint8]]:
        scores, blocks = np.concatenate(self._scores), np.concatenate(self._blocks)
        order = np.argsort(scores)[::-1][: self._wanted]
        self._scores, self._blocks, self._held = [scores[order]], [blocks[order]], len(order)
        return self._scores[0], self._blocks[0]
