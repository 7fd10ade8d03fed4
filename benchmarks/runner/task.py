"""The unit of work: one method, fitted and scored on one data set."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from time import perf_counter
from typing import Any

import pandas as pd

from millbench.benchmarks.runner.child import Host, Trouble
from millbench.benchmarks.runner.entrants import ORACLE, Entrant
from millbench.benchmarks.runner.exam import Exam
from millbench.benchmarks.runner.hindsight import hindsight
from millbench.benchmarks.runner.keys import code_digest, derived_seed, digest
from millbench.benchmarks.runner.result import Failure, Result
from millbench.benchmarks.runner.session import Session
from millbench.benchmarks.tracks import TRACKS
from millbench.benchmarks.tracks.track import Case, Track
from millbench.records.errors import InputError

_CASE_COLUMNS = {
    "coil": object,
    "campaign": object,
    "block": int,
    "samples": int,
    "fault": object,
    "severity": float,
    "harmful": "boolean",
}


@dataclass(frozen=True)
class Task:
    entrant: Entrant  # with the tracks of one exam
    data_key: str
    settings: str  # the exam's key, and the subject's table of the suite
    seed: int
    show_gauges: bool
    fit_timeout_s: float
    coil_timeout_s: float
    memory_gb: float

    @property
    def key(self) -> str | None:
        """None for a user's method that does not declare its inputs, as nothing else can tell what it reads."""
        if self.entrant.own and self.entrant.own.inputs is None:
            return None
        return digest(vars(self) | {"entrant": vars(self.entrant)}, code_digest())


def perform(task: Task, exam: Exam, environment: dict[str, str]) -> Result:
    """Runs on any executor. The method itself runs in a child of the calling process, with these variables set."""
    entrant = task.entrant
    result = Result(entrant.name, exam.mill)
    with ExitStack() as stack:
        session: Session | None = None
        unfitted: Trouble | None = None
        for track in (TRACKS[name] for name in entrant.tracks):
            if not any(map(track.takes, exam.cases)):
                continue
            if entrant.name != ORACLE and unfitted is None and (session is None or session.ended_by):
                session = stack.enter_context(Session(task.memory_gb))
                unfitted = _fit(session, task, exam, environment, result)
            if unfitted and unfitted.kind == "skip":
                result.skipped = unfitted.reason
                break
            timeout_s = task.fit_timeout_s if track.slow else task.coil_timeout_s
            answer = partial(_answer, track, session, unfitted, timeout_s)
            score_track(result, track, exam, answer, "fit" if unfitted else track.name)
            checked = entrant.own and track.name == "detect" and not unfitted
            if session and checked and not session.ended_by and (exposed := hindsight(session, exam, timeout_s)):
                # Only some coils were checked, so none of its answers on this mill can be trusted.
                result.failures = [failure for failure in result.failures if failure.track != track.name]
                score_track(result, track, exam, partial(_answer, track, session, exposed, timeout_s), track.name)
        if session and not session.ended_by and not unfitted and entrant.own and entrant.own.inputs:
            _check_unchanged(session, task)  # it may have read an input late
    return result


def score_track(
    result: Result, track: Track[Any], exam: Exam, answer: Callable[[Case, bytes, Any], Any], during: str
) -> None:
    """Adds the track to ``result``. From a case, its question and its truth, ``answer`` gives one or a ``Trouble``."""
    start_s, cases = perf_counter(), [case for case in exam.cases if track.takes(case)]
    troubles: dict[str, Trouble] = {}

    def answers() -> Iterator[tuple[Any, Any]]:
        for case, (question, truth) in zip(cases, exam.questions(cases), strict=True):
            if isinstance(given := answer(case, question, truth), Trouble):
                troubles[case.coil], given = replace(given, message=exam.with_real_ids(given.message)), None
            yield truth, given

    rows = track.score(cases, answers())
    result.cases[track.name] = _table(exam, result.method, cases, rows, troubles)
    result.failures += _failures(track.name, during, troubles)
    result.seconds[track.name] = perf_counter() - start_s


def _fit(session: Session, task: Task, exam: Exam, environment: dict[str, str], result: Result) -> Trouble | None:
    entrant, timeout_s = task.entrant, task.fit_timeout_s
    trouble: Trouble | None = session.call(Host.load, entrant.target, entrant.own, environment, timeout_s=timeout_s)
    if trouble:
        return trouble
    _check_unchanged(session, task)
    start_s = perf_counter()
    random_state = derived_seed(task.seed, entrant.name)
    unfitted: Trouble | None = session.call(
        Host.fit, entrant.parameters, random_state, TRACKS[entrant.tracks[0]].fit, exam.learning(), timeout_s=timeout_s
    )
    result.seconds["fit"] = perf_counter() - start_s
    return unfitted


def _check_unchanged(session: Session, task: Task) -> None:
    entrant = task.entrant
    if isinstance(found := session.call(Host.describe, entrant.parameters, timeout_s=task.fit_timeout_s), Trouble):
        raise InputError(f"{entrant.name}: does not take these parameters: {found.summary}")
    if entrant.own and (found.source, found.inputs) != (entrant.own.source, entrant.own.inputs):
        raise InputError(
            f"{entrant.name}: its file or one of its cache_inputs was edited during the run, or a worker has another "
            "version of it. Run again."
        )


def _answer(
    track: Track[Any],
    session: Session | None,
    void: Trouble | None,
    timeout_s: float,
    case: Case,
    question: bytes,
    truth: Any,
) -> Any:
    """Without a session, the oracle answers. ``void`` is a trouble that costs every case."""
    if session is None:
        return track.oracle(case, truth)
    return void or session.call(Host.answer, track.name, question, timeout_s=timeout_s)


def _table(
    exam: Exam, method: str, cases: Sequence[Case], rows: list[dict[str, Any]], troubles: dict[str, Trouble]
) -> pd.DataFrame:
    labels = pd.DataFrame(map(vars, cases))[list(_CASE_COLUMNS)].astype(_CASE_COLUMNS)
    labels = labels.assign(blocks=exam.blocks, failed=labels["coil"].isin(troubles))
    return pd.DataFrame({"method": method, "mill": exam.mill, **labels, **pd.DataFrame(rows)})


def _failures(track: str, during: str, troubles: dict[str, Trouble]) -> list[Failure]:
    failures: dict[str, Failure] = {}
    for coil, trouble in troubles.items():
        failures.setdefault(trouble.reason, Failure(track, during, trouble, coil)).coils += 1
    return list(failures.values())
