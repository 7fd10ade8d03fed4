"""millbench run --method examples/own_methods/cause.py:NearestCases"""

from collections import Counter

import pandas as pd

from millbench import Causes


class NearestCases:
    """Lets the three most similar past cases vote."""

    def fit_cases(self, line, good, ledger):
        self.ledger = ledger
        self.past = pd.DataFrame([self.summary(case.coil) for case in ledger.cases])

    def summary(self, coil):
        return coil.signals.filter(regex="_c$|_flow_m3h$").quantile([0.2, 0.5, 0.8]).stack()

    def cause(self, coil):
        distances = ((self.past - self.summary(coil)) / self.past.std()).abs().sum(axis=1)
        nearest = [self.ledger.cases[place] for place in distances.nsmallest(3).index]
        votes = Counter(cause for case in nearest for cause in case.causes)
        return Causes({cause: count / 3 for cause, count in votes.items()}, [f"Like {nearest[0].coil.id}"])
