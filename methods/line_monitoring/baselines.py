"""Answers drawn by lot: the floor under every detector."""

from collections.abc import Sequence

import numpy as np

from millbench.methods.answers import Detection, Isolation
from millbench.records.coil import Coil
from millbench.records.line import Line

CONFIDENCE = 0.99


class RandomGuess:
    """Draws from a stream of each coil's own, so the order in which coils come has no effect."""

    def __init__(self, random_state: int = 0) -> None:
        self.random_state = random_state

    def fit(self, line: Line, training: Sequence[Coil], limits: Sequence[Coil]) -> None:
        self.line_ = line

    def detect(self, coil: Coil) -> Detection:
        score, toss = self._generator(coil).random((len(coil.signals), 2)).T
        alarm = score > CONFIDENCE
        return Detection(score, alarm, alarm & (toss < 0.5))

    def isolate(self, coil: Coil) -> Isolation:
        generator = self._generator(coil)
        channels = [channel for channel in self.line_.channels if channel in coil.signals]
        stands = generator.permutation(self.line_.stand_count) + 1
        return Isolation(generator.permutation(channels).tolist(), stands.tolist())

    def _generator(self, coil: Coil) -> np.random.Generator:
        return np.random.default_rng([self.random_state, *coil.id.encode()])
