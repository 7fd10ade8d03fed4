"""Answers drawn by lot: the floor under every detector."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from millbench.methods.answers import Detection, Isolation, Scan
from millbench.records.coil import Coil
from millbench.records.line import Line

CONFIDENCE = 0.99


def _draw(generator: np.random.Generator, n_samples: int) -> Detection:
    score, toss = generator.random((n_samples, 2)).T
    alarm = score > CONFIDENCE
    return Detection(score, alarm, alarm & (toss < 0.5))


@dataclass(frozen=True)
class RandomStream:
    generator: np.random.Generator

    def update(self, sample: Mapping[str, float]) -> Scan:
        drawn = _draw(self.generator, 1)
        return Scan(float(drawn.score[0]), bool(drawn.alarm[0]), bool(drawn.quality_related))


class RandomGuess:
    """Draws from a stream of each coil's own, so the order in which coils come has no effect."""

    def __init__(self, random_state: int = 0) -> None:
        self.random_state = random_state

    def fit(self, line: Line, training: Sequence[Coil], limits: Sequence[Coil]) -> None:
        self.line_ = line

    def detect(self, coil: Coil) -> Detection:
        return _draw(self._generator(coil.id), len(coil.signals))

    def stream(self, facts: object, coil_id: str = "in the mill") -> RandomStream:
        return RandomStream(self._generator(coil_id))

    def isolate(self, coil: Coil) -> Isolation:
        generator = self._generator(coil.id)
        channels = [channel for channel in self.line_.channels if channel in coil.signals]
        stands = generator.permutation(self.line_.stand_count) + 1
        return Isolation(generator.permutation(channels).tolist(), stands.tolist())

    def _generator(self, coil_id: str) -> np.random.Generator:
        return np.random.default_rng([self.random_state, *coil_id.encode()])
