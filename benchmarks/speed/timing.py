"""Timing two implementations fairly, and the result of doing so."""

from collections.abc import Callable
from dataclasses import dataclass
from time import perf_counter

from threadpoolctl import threadpool_limits


@dataclass(frozen=True)
class Comparison:
    """One piece of work, timed for millbench and for a peer."""

    work: str
    peer: str
    peer_s: float
    ours_s: float
    target_ratio: float
    accuracy: str
    accurate: bool

    @property
    def ratio(self) -> float:
        return self.peer_s / self.ours_s

    @property
    def met(self) -> bool:
        return self.accurate and self.ratio >= self.target_ratio


def best_times(*contenders: Callable[[], object], repeats: int) -> list[float]:
    """Shortest time of each, in seconds, after a warm-up. They take turns, so a busy spell slows all alike."""
    best_s = [float("inf")] * len(contenders)
    with threadpool_limits(1):
        for contender in contenders:
            contender()
        for _ in range(repeats):
            for place, contender in enumerate(contenders):
                start_s = perf_counter()
                contender()
                best_s[place] = min(best_s[place], perf_counter() - start_s)
    return best_s
