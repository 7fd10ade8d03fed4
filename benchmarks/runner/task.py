"""The unit of work: one method, fitted and scored on one data set."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from time import perf_counter
from typing import Any

import pandas as pd

from millbench.benchmarks.runner.child import Host, Trouble
from millbench.benchmarks.runner.entrants import ORACLE, Entrant
from millbench.benchmarks.runner.exam import Exam
from millbench.benchmarks.runner.keys import code_digest, derived_seed, digest
from millbench.benchmarks.runner.result import Failure, Result
from millbench.benchmarks.runner.session import Session
from millbench.benchmarks.tracks import TRACKS
from millbench.benchmarks.tracks.track import Case, Track
from millbench.records.errors import InputError

_SCORING_CODE = ("benchmarks", "methods", "records", "scenarios", "simulator")  # some tracks score by rolling again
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

    @property
    def key(self) -> str:
        return digest(vars(self) | {"entrant": vars(self.entrant)}, code_digest(*_SCORING_CODE))


def perform(task: Task, exam: Exam, environment: dict[str, str]) -> Result:
    """Runs on any executor. The method itself runs in a child of the calling process, with these variables set."""
    entrant = task.entrant
    result = Result(entrant.name, exam.mill)
    with ExitStack() as stack:
        session: Session | None = None
        unfitted: Trouble | None = None
        for track in (TRACKS[name] for name in entrant.tracks):
            if not (cases := [case for case in exam.cases if track.takes(case)]):
                continue
            if entrant.name != ORACLE and unfitted is None and (session is None or session.ended_by):
                session = stack.enter_context(Session())
                unfitted = _fit(session, task, exam, environment, result)
            if unfitted and unfitted.kind == "skip":
                result.skipped = unfitted.reason
                break
            start_s = perf_counter()
            troubles: dict[str, Trouble] = {}
            timeout_s = task.fit_timeout_s if track.slow else task.coil_timeout_s
            rows = track.score(cases, _answers(track, cases, exam, session, unfitted, timeout_s, troubles))
            result.cases[track.name] = _table(exam, entrant, cases, rows, troubles)
            result.failures += _failures(track.name, "fit" if unfitted else track.name, troubles)
            result.seconds[track.name] = perf_counter() - start_s
        if session and entrant.origin:
            footprint = session.call(Host.footprint, timeout_s=task.fit_timeout_s)
            result.footprint = None if isinstance(footprint, Trouble) else footprint
    return result


def _fit(session: Session, task: Task, exam: Exam, environment: dict[str, str], result: Result) -> Trouble | None:
    entrant, timeout_s = task.entrant, task.fit_timeout_s
    trouble: Trouble | None = session.call(
        Host.load, entrant.target, environment, entrant.origin is not None, timeout_s=timeout_s
    )
    if trouble:
        return trouble
    if isinstance(refusal := session.call(Host.describe, entrant.parameters, timeout_s=timeout_s), Trouble):
        raise InputError(f"{entrant.name}: does not take the suite's parameters: {refusal.summary}")
    start_s = perf_counter()
    random_state = derived_seed(task.seed, entrant.name)
    unfitted: Trouble | None = session.call(
        Host.fit, entrant.parameters, random_state, TRACKS[entrant.tracks[0]].fit, exam.learning(), timeout_s=timeout_s
    )
    result.seconds["fit"] = perf_counter() - start_s
    return unfitted


def _answers(
    track: Track[Any],
    cases: Sequence[Case],
    exam: Exam,
    session: Session | None,
    unfitted: Trouble | None,
    timeout_s: float,
    troubles: dict[str, Trouble],
) -> Iterator[tuple[Any, Any]]:
    """Notes each coil that gets no answer in ``troubles``. Without a session, the oracle answers."""
    for case, (question, truth) in zip(cases, exam.questions(cases), strict=True):
        if session is None:
            answer = track.oracle(case, truth)
        else:
            answer = unfitted or session.call(Host.answer, track.name, question, timeout_s=timeout_s)
        if isinstance(answer, Trouble):
            troubles[case.coil], answer = answer, None
        yield truth, answer


def _table(
    exam: Exam, entrant: Entrant, cases: Sequence[Case], rows: list[dict[str, Any]], troubles: dict[str, Trouble]
) -> pd.DataFrame:
    labels = pd.DataFrame(map(vars, cases))[list(_CASE_COLUMNS)].astype(_CASE_COLUMNS)
    labels = labels.assign(blocks=exam.blocks, failed=labels["coil"].isin(troubles))
    return pd.DataFrame({"method": entrant.name, "mill": exam.mill, **labels, **pd.DataFrame(rows)})


def _failures(track: str, during: str, troubles: dict[str, Trouble]) -> list[Failure]:
    failures: dict[str, Failure] = {}
    for coil, trouble in troubles.items():
        failures.setdefault(trouble.reason, Failure(track, during, trouble, coil)).coils += 1
    return list(failures.values())
