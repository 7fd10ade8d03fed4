"""A method that is no Python class, such as a running service or the log that one has left."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Self

from millbench.benchmarks.runner.method_host import MethodError
from millbench.benchmarks.runner.result import Result
from millbench.benchmarks.runner.task import score_track
from millbench.benchmarks.tracks import TRACKS
from millbench.benchmarks.tracks.evaluation_set import EvaluationSet
from millbench.benchmarks.tracks.monitoring import MONITORING_TRACKS
from millbench.benchmarks.tracks.track import Case
from millbench.benchmarks.vetting.alarm_load import AlarmLoad
from millbench.methods.answers import Detection, Isolation
from millbench.records.data_set import DataSet


@dataclass(frozen=True)
class Timing:
    """Of a service's answers to samples. Latencies are of those that came at all."""

    samples: int
    late: int
    missing: int
    deadline_s: float | None  # None in lock-step
    median_s: float | None
    p99_s: float | None
    longest_s: float | None
    times_real_time: float


@dataclass(frozen=True)
class Conduct:
    """How it behaved under one condition, beside being right or wrong."""

    load: AlarmLoad
    timing: Timing | None = None


@dataclass(frozen=True)
class Answered:
    detection: Detection
    isolation: Isolation | None


Answers = Mapping[str, Answered | MethodError]
Progress = Callable[[int, int], None]


class BlackBox:
    """It is open for the whole of a vetting."""

    name: str
    identity: str  # for the report
    tracks = MONITORING_TRACKS

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def answers(self, eval_set: EvaluationSet, data: DataSet, on_progress: Progress) -> tuple[Answers, Conduct]:
        """By the coils' own ids."""
        raise NotImplementedError


class AskedOnce(BlackBox):
    """Gives its first answers again, for coils among the first. A service would know a coil that it met twice."""

    def __init__(self, box: BlackBox) -> None:
        self._box, self.name = box, box.name
        self._found: tuple[Answers, Conduct] | None = None

    def answers(self, eval_set: EvaluationSet, data: DataSet, on_progress: Progress) -> tuple[Answers, Conduct]:
        self._found = self._found or self._box.answers(eval_set, data, on_progress)
        return self._found


def score_black_box(
    box: BlackBox, tracks: tuple[str, ...], eval_set: EvaluationSet, data: DataSet, on_progress: Progress
) -> tuple[Result, Conduct]:
    """It does not take part in isolate if it never names a channel."""
    result, (answers, conduct) = Result(box.name, eval_set.mill), box.answers(eval_set, data, on_progress)
    isolates = any(isinstance(each, MethodError) or each.isolation for each in answers.values())

    def answer(track: str, case: Case, *_: object) -> object:
        if isinstance(given := answers[case.coil], MethodError):
            return given
        return given.detection if track == "detect" else given.isolation or Isolation((), ())

    for track in (TRACKS[name] for name in tracks if isolates or name == "detect"):
        if any(map(track.takes, eval_set.cases)):
            score_track(result, track, eval_set, partial(answer, track.name), track.name)
    return result, conduct
