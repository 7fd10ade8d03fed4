"""Answers that do not look at the coil: the floor under every method for root causes."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from millbench.methods.causes import Causes, Ledger
from millbench.records.coil import Coil
from millbench.records.line import Line


class RandomCause:
    """All causes are equally likely, in an order drawn from a stream of each coil's own."""

    def __init__(self, random_state: int = 0) -> None:
        self.random_state = random_state

    def fit_cases(self, line: Line, good: Sequence[Coil], ledger: Ledger) -> None:
        self.causes_ = ledger.causes

    def cause(self, coil: Coil) -> Causes:
        order = np.random.default_rng([self.random_state, *coil.id.encode()]).permutation(self.causes_)
        return Causes(dict.fromkeys(order.tolist(), 1 / len(order)))


class CommonestCause:
    """Each cause has the share of the ledger's cases that name it."""

    def fit_cases(self, line: Line, good: Sequence[Coil], ledger: Ledger) -> None:
        counts = Counter(cause for case in ledger.cases for cause in case.causes)
        self.answer_ = Causes({cause: counts[cause] / len(ledger.cases) for cause in ledger.causes})

    def cause(self, coil: Coil) -> Causes:
        return self.answer_
