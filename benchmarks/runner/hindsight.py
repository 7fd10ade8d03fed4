"""Catching a user's detector that judges a sample by later ones, which no plant could run."""

from itertools import cycle

from millbench.benchmarks.runner.child import Host, Trouble
from millbench.benchmarks.runner.exam import Exam
from millbench.benchmarks.runner.session import Session
from millbench.benchmarks.tracks.look_ahead import CUT_SHARES, LOOKS_AHEAD, MOST_ANSWERS

ASKED_AGAIN = 15  # the cases are shuffled, so these have healthy and faulty coils among them


def hindsight(session: Session, exam: Exam, timeout_s: float) -> Trouble | None:
    """Asks copies of the method about some coils again. If that ends its process, that is its failure."""
    for (question, _), share in zip(exam.questions(exam.cases[:ASKED_AGAIN]), cycle(CUT_SHARES)):
        if found := session.call(Host.look_ahead, question, share, timeout_s=MOST_ANSWERS * timeout_s):
            return found if isinstance(found, Trouble) else Trouble("invalid", LOOKS_AHEAD, found)
    return None
