"""The kinds of figure that ``millbench speed`` gives, and when each meets its target."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

TIMES = 10  # the larger input, over the usual one
SLACK = 1.5  # ten times the data may no longer fit the processor's cache


@dataclass(frozen=True)
class Cost:
    seconds: float
    processor_s: float  # of all processes
    peak_mb: float  # of the largest process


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


@dataclass(frozen=True)
class Growth:
    """One piece of work at its usual size and at a larger one."""

    work: str
    sizes: str
    small: Cost
    large: Cost
    job_growth: float  # how many times the time that the larger job needs
    needed_memory_growth: float

    @property
    def time_growth(self) -> float:
        return self.large.seconds / self.small.seconds

    @property
    def memory_growth(self) -> float:
        return self.large.peak_mb / self.small.peak_mb

    @property
    def met(self) -> bool:
        return self.time_growth <= SLACK * self.job_growth and self.memory_growth <= SLACK * self.needed_memory_growth


@dataclass(frozen=True)
class Budget:
    """Work of one size, with the most that it may take where that is stated."""

    work: str
    seconds: float
    peak_mb: float | None = None
    most_s: float | None = None
    most_mb: float | None = None

    @property
    def met(self) -> bool:
        pairs = (self.seconds, self.most_s), (self.peak_mb, self.most_mb)
        return all(used <= most for used, most in pairs if used is not None and most is not None)


@dataclass(frozen=True)
class Unmeasured:
    """Work that this machine cannot time, or that failed."""

    work: str
    reason: str
    met: bool = True


Row = Comparison | Growth | Budget | Unmeasured
Step = Callable[[], Sequence[Row]]
