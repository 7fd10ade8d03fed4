"""Timing work in this process, on one core."""

import sys
import tracemalloc
from collections.abc import Callable
from time import perf_counter, process_time

from threadpoolctl import threadpool_limits

from millbench.benchmarks.speed.rows import Cost

# Processor time leaves out other programs and the disk, but on Windows it moves in steps of 16 ms.
_clock_s = perf_counter if sys.platform == "win32" else process_time
_ENOUGH_S, _MOST_REPEATS = 0.2, 20


def seconds_of(work: Callable[[], object]) -> float:
    start_s = _clock_s()
    work()
    return _clock_s() - start_s


def best_times(*contenders: Callable[[], object], repeats: int) -> list[float]:
    """Shortest time of each, in seconds, after a warm-up. They take turns, so a busy spell slows all alike."""
    with threadpool_limits(1):
        _, *rounds = ([seconds_of(contender) for contender in contenders] for _ in range(repeats + 1))
    return [min(times_s) for times_s in zip(*rounds, strict=True)]


def cost_of_call(work: Callable[[], object]) -> Cost:
    """Memory is the most that Python, NumPy and numba hold for the call, without its inputs."""
    with threadpool_limits(1):
        times_s = [seconds_of(work)]
        while sum(times_s) < _ENOUGH_S and len(times_s) < _MOST_REPEATS:
            times_s.append(seconds_of(work))
        tracemalloc.start()
        try:
            work()
            return Cost(min(times_s), min(times_s), tracemalloc.get_traced_memory()[1] / 1e6)
        finally:
            tracemalloc.stop()
