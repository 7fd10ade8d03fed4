"""What a method's own answers score by chance: the same answers, given about other coils."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

import numpy as np

from millbench.records.arrays import Flags, Floats

STRETCHES = 256  # of a coil, each an equal share of its samples
MOST_HEALTHY_COILS = 1000  # more would hardly sharpen the figure, and the work would grow with their square


def leads_over_other_answers(
    answers: Sequence[Sequence[Hashable]], rights: Sequence[Sequence[Hashable]]
) -> list[float]:
    """For each case: whether its answer holds a right choice, less the share of all answers that would have."""
    counts = Counter(map(frozenset, answers))
    by_chance = {
        right: sum(count for answer, count in counts.items() if answer & right) / len(answers)
        for right in set(map(frozenset, rights))
    }
    return [
        bool(set(answer) & set(right)) - by_chance[frozenset(right)]
        for answer, right in zip(answers, rights, strict=True)
    ]


def stretch_peaks(values: Floats | Flags) -> Floats:
    return np.maximum.reduceat(values, np.arange(STRETCHES) * len(values) // STRETCHES).astype(np.float64)


def touched_stretches(active: Flags) -> Flags:
    return stretch_peaks(active) > 0


@dataclass
class HealthyPeaks:
    """A signal of the method on healthy coils. What follows the clock, and no sensor, is the same on faulty ones."""

    block_count: int
    _peaks: list[Floats] = field(default_factory=list)
    _blocks: list[int] = field(default_factory=list)

    def add(self, values: Floats | Flags, block: int) -> None:
        if len(self._peaks) < MOST_HEALTHY_COILS:
            self._peaks.append(stretch_peaks(values))
            self._blocks.append(block)

    def leads(self, peaks: Sequence[float], stretches: Sequence[Flags]) -> list[tuple[float, Floats | None]]:
        """For each faulty coil, from its peak in these stretches: the share of healthy coils that it exceeds there,
        less the share that exceed it. Then the same with each block left out, if there is more than one.
        """
        healthy, counts = np.column_stack(self._peaks), np.bincount(self._blocks, minlength=self.block_count)
        others, found = counts.sum() - counts, []
        for peak, touched in zip(peaks, stretches, strict=True):
            theirs = healthy[touched].max(axis=0)
            wins = np.bincount(self._blocks, 1.0 * (peak > theirs) - (peak < theirs), self.block_count)
            found.append((wins.sum() / counts.sum(), (wins.sum() - wins) / others if others.all() else None))
        return found
