"""What a track is made of, and the truth that it scores against."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

import pandas as pd

from millbench.benchmarks.scoring.estimates import Grouping, groups_of
from millbench.benchmarks.scoring.metric import Metric
from millbench.records.arrays import Flags, Floats
from millbench.records.coil import Coil
from millbench.records.line import Line

Answer = TypeVar("Answer")


class Learner(Protocol):
    def fit(self, line: Line, training: Sequence[Coil], limits: Sequence[Coil]) -> None:
        """Learn from healthy coils. Those in ``limits`` come from other campaigns, for setting alarm limits."""


class InvalidAnswer(Exception):
    """A method's answer breaks its track's rules. The message says how."""


@dataclass(frozen=True)
class Case:
    """A test coil and what really happened to it. A healthy coil has no ``fault``."""

    coil: str
    campaign: str
    block: int  # the unit that the jackknife leaves out
    samples: int
    fault: str | None = None
    severity: float | None = None
    harmful: bool | None = None
    channels: tuple[str, ...] = ()
    stands: tuple[int, ...] = ()


@dataclass(frozen=True)
class Timeline:
    """The truth about each sample of a test coil."""

    period_s: float
    time_s: Floats
    rolled_m: Floats | None  # by the last stand so far; None if the line has no such speed
    active: Flags
    harmed: Flags


@dataclass(frozen=True)
class Track(Generic[Answer]):
    name: str  # also the name of the function that a method offers for it
    metrics: tuple[Metric, ...]  # the headline first
    takes: Callable[[Case], bool]
    # Puts the question to a method, in its own process, and gives the answer in plain types or raises InvalidAnswer.
    ask: Callable[[Any, Any, Line], Answer]
    oracle: Callable[[Case, Any], Answer]  # from the case's truth, such as a timeline
    # Gives each case's metrics, from its truth and answer. An answer of None is a failure, and scores the worst.
    score: Callable[[Sequence[Case], Iterable[tuple[Any, Answer | None]]], list[dict[str, Any]]]
    fit: str | None = "fit"  # the function that is given what the exam has to learn from; None if there is nothing
    baselines: tuple[str, ...] = ("random", "zscore")  # they always take part
    slow: bool = False  # one answer is as much work as a fit, and has a fit's time-out
    # From one method's cases, further groups, each with cases of its own.
    breakdown: Callable[[pd.DataFrame], Iterable[tuple[str, pd.DataFrame]]] = lambda cases: ()
    # From one method's cases, the main groups, for a track that the usual ones do not suit.
    groupings: Callable[[pd.DataFrame], Iterable[Grouping]] = lambda cases: [(cases, groups_of(cases))]

    @property
    def headline(self) -> Metric:
        return self.metrics[0]

    def metric(self, name: str) -> Metric:
        return next(metric for metric in self.metrics if metric.name == name)

    def proof_of(self, metric: Metric) -> Metric:
        """The metric on which a method must beat chance, for this one to say anything of it."""
        return metric if metric.chance is not None else self.metric(metric.proof or self.headline.name)

    def total(self, cases: pd.DataFrame) -> pd.DataFrame:
        """Those of one method's cases that make up the group ``all``."""
        return next((part[groups["all"]] for part, groups in self.groupings(cases) if "all" in groups), cases[:0])
