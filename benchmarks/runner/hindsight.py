"""Catching a user's detector that judges a sample by later ones, which no plant could run."""

import pickle
from itertools import cycle

import numpy as np

from millbench.benchmarks.runner.child import Host, Trouble
from millbench.benchmarks.runner.exam import Exam
from millbench.benchmarks.runner.session import Session
from millbench.benchmarks.tracks.look_ahead import (
    CUT_SHARES,
    LOOKS_AHEAD,
    USUAL_CAUSES,
    cut_short,
    first_change,
    share_to_first_alarm,
)
from millbench.methods.answers import Detection
from millbench.records.coil import Coil

ASKED_AGAIN = 15  # the cases are shuffled, so these have healthy and faulty coils among them


def hindsight(session: Session, exam: Exam, timeout_s: float) -> Trouble | None:
    """Asks some coils again, whole and cut short. Call it after scoring, as a method may learn from them."""

    def answer(coil: Coil) -> Detection | None:
        given = session.call(Host.answer, "detect", pickle.dumps(coil), timeout_s=timeout_s)
        return None if isinstance(given, Trouble) else given

    def repeats(coil: Coil, first: Detection) -> bool:
        again = answer(coil)
        return again is not None and all(map(np.array_equal, vars(again).values(), vars(first).values()))

    for (question, _), share in zip(exam.questions(exam.cases[:ASKED_AGAIN]), cycle(CUT_SHARES)):
        coil = pickle.loads(question)
        if (whole := answer(coil)) is None:
            continue
        start = cut_short(coil, share_to_first_alarm(whole) if whole.alarm.any() else share)
        if (cut := answer(start)) is None or (sample := first_change(whole, cut)) is None:
            continue
        # One that draws at random, or carries something from coil to coil, differs from itself, and proves nothing.
        if not (repeats(start, cut) and repeats(coil, whole)):
            return None
        at_s, end_s = start.signals["time_s"].iloc[[sample, -1]]
        change = f"the answer at {at_s:g} s of coil {coil.id} changes when the samples after {end_s:g} s are cut off"
        return Trouble("invalid", LOOKS_AHEAD, f"{change}. {USUAL_CAUSES}")
    return None
