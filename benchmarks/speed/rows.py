"""The kinds of row that ``millbench speed`` gives, when each meets its target, and how it is shown."""

from collections.abc import Callable, Iterator, Sequence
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
Cells = tuple[str, ...]
_HEADS = {
    Comparison: ("work", "millbench", "peer", "ratio", "target", "", "the peer; accuracy"),
    Growth: ("work", "sizes", "time", "grew", "job", "peak MB", "grew", "job", ""),
    Budget: ("work", "time", "at most", "peak MB", "at most", ""),
}


def tables(rows: Sequence[Row]) -> Iterator[tuple[Cells, list[Cells]]]:
    """A head and a body for each kind of figure among these."""
    for kind, head in _HEADS.items():
        if body := [_cells(row) for row in rows if isinstance(row, Comparison | Growth | Budget) and type(row) is kind]:
            yield head, body


def _cells(row: Comparison | Growth | Budget) -> Cells:
    verdict = "met" if row.met else "MISSED"
    if isinstance(row, Comparison):
        ratios = f"{row.ratio:.3g}x", f"{row.target_ratio:g}x"
        remark = f"{row.peer}; {row.accuracy}{'' if row.accurate else ', which is not accurate enough'}"
        return row.work, _time(row.ours_s), _time(row.peer_s), *ratios, verdict, remark
    if isinstance(row, Growth):
        times = f"{_time(row.small.seconds)}, {_time(row.large.seconds)}", f"{row.time_growth:.1f}x"
        memory = f"{_size(row.small.peak_mb)}, {_size(row.large.peak_mb)}", f"{row.memory_growth:.1f}x"
        return row.work, row.sizes, *times, f"{row.job_growth:g}x", *memory, f"{row.needed_memory_growth:g}x", verdict
    amounts = _time(row.seconds), _time(row.most_s), _size(row.peak_mb), _size(row.most_mb)
    return row.work, *amounts, verdict if row.most_s or row.most_mb else ""


def _time(seconds: float | None) -> str:
    if seconds is None:
        return ""
    return f"{_size(seconds)} s" if seconds >= 0.9995 else f"{_size(1000 * seconds)} ms"


def _size(number: float | None) -> str:
    return "" if number is None else f"{number:,.0f}" if number >= 100 else f"{number:.3g}"
