"""The scores of a mill's test coils, kept in a file until the thresholds are known."""

from collections.abc import Iterator
from typing import IO

import numpy as np
from numpy.typing import NDArray

from millbench.benchmarks.tracks.monitoring.timeline import Timeline
from millbench.methods.answers import Detection
from millbench.records.arrays import Flags, Floats

MOST_SAMPLED = 500_000
_SAMPLE = np.dtype([("score", np.float64), ("time_s", np.float64), ("active", bool), ("alarm", bool)])


def samples_of(timeline: Timeline, answer: Detection) -> NDArray[np.void]:
    samples = np.empty(len(answer.score), _SAMPLE)
    samples["score"], samples["alarm"] = answer.score, answer.alarm
    samples["time_s"], samples["active"] = timeline.time_s, timeline.active
    return samples


class StoredScores:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._starts = [0]

    def add(self, timeline: Timeline, answer: Detection) -> None:
        self._file.write(samples_of(timeline, answer).tobytes())
        self._starts.append(self._starts[-1] + len(answer.score))

    def samples(self, place: int) -> NDArray[np.void]:
        """Of the coil that was added in this place."""
        start, end = (_SAMPLE.itemsize * each for each in self._starts[place : place + 2])
        self._file.seek(start)
        return np.frombuffer(self._file.read(end - start), _SAMPLE)

    def __iter__(self) -> Iterator[tuple[Floats, Flags]]:
        """Each coil's score, and where its fault is active."""
        for samples in map(self.samples, range(len(self._starts) - 1)):
            yield samples["score"].copy(), samples["active"].copy()

    def even_sample(self) -> tuple[Floats, Flags]:
        stride = 1 + self._starts[-1] // MOST_SAMPLED
        parts = [[each[place % stride :: stride].copy() for each in coil] for place, coil in enumerate(self)]
        scores, active = map(np.concatenate, zip(*parts, strict=True))
        return scores, active
