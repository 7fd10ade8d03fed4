"""Checking the templates against the ledger itself: which entries to doubt, how sure to be, and what is strange."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from millbench.methods.arrays import Codes
from millbench.methods.residual.causes.distance import Space
from millbench.methods.residual.causes.matching import Explanations, Matcher
from millbench.methods.residual.causes.templates import Named, Templates
from millbench.records.arrays import Floats

FOLDS = 8
BOLDNESS = 0.8  # until a ledger says otherwise
DOUBTED_UNDER = 0.05  # the probability that the other cases give an entry, at which it is half believed
LEAST_TRUST = 0.03
LEAST_STRANGE = 1.7  # on simulated mills, about one coil in fifty of a known cause is stranger
FAMILIAR_SHARE = 0.95  # the limit rises until this share of the ledger's own cases is under it
MOST_UNKNOWN = 0.9
_UNKNOWN_STEEPNESS = 8.0
_BOLDNESSES = BOLDNESS * 2.0 ** np.linspace(-2, 1, 13)
_PULL = 1.0
_LEAST_PARTS = 10  # so that a cause with no case ranks behind the nearest one that has some


class Learner:
    """``patterns`` is cases x indicators, and ``causes`` has each case's, as numbers under ``cause_count``."""

    def __init__(
        self, patterns: Floats, causes: Named, cause_count: int, space: Space, pairs: bool = True, checking: bool = True
    ) -> None:
        self._patterns, self._causes, self._cause_count, self._space = patterns, causes, cause_count, space
        self._pair_share = pairs * (sum(len(named) > 1 for named in causes) + 0.2) / (len(causes) + 2)
        self.trust, self.boldness, self.limit = np.ones(len(causes)), BOLDNESS, LEAST_STRANGE
        self._named = np.array([np.isin(np.arange(cause_count), named) for named in causes])
        self.counts = self._named.sum(axis=0)
        if checking and len(causes) > 1:
            self.trust = self._trust(self._held_out())
            held_out = self._held_out()
            self.boldness = float(min(_BOLDNESSES, key=lambda each: self._loss(each, held_out)))
            if familiar := [
                each.strangeness
                for each, named in zip(held_out, causes, strict=True)
                if len(named) == 1 and self.counts[named[0]] > 2
            ]:
                self.limit = max(self.limit, float(np.quantile(familiar, FAMILIAR_SHARE, method="lower")))
        self.explain = self._matcher_of(np.arange(len(causes))).explain

    def unknown(self, explanations: Explanations) -> float:
        """The share of belief that is withheld from the ledger's causes: over one half past the limit."""
        strange = float(expit(_UNKNOWN_STEEPNESS * np.log(explanations.strangeness / self.limit)))
        return min(max(strange, explanations.no_fault), MOST_UNKNOWN)

    def chances(self, explanations: Explanations, boldness: float | None = None) -> Floats:
        """A cause without a case gets a small part of what is withheld."""
        unknown = self.unknown(explanations)
        known = explanations.by_cause(boldness or self.boldness)
        unseen, parts = self.counts == 0, max(self._cause_count, _LEAST_PARTS)
        chances: Floats = np.minimum((1 - unknown) * known + unseen * unknown / parts, 1.0)
        return chances

    def _matcher_of(self, cases: Codes) -> Matcher:
        causes = [self._causes[case] for case in cases.tolist()]
        templates = Templates(self._patterns[cases], causes, self.trust[cases], self._space)
        return Matcher(templates, self._cause_count, self._pair_share)

    def _held_out(self) -> list[Explanations]:
        """Folds are runs of the ledger, so that the coils of one lasting fault mostly stay together."""
        every, explanations = np.arange(len(self._causes)), []
        for fold in np.array_split(every, min(FOLDS, len(every))):
            matcher = self._matcher_of(np.delete(every, fold))
            explanations += [matcher.explain(self._patterns[case]) for case in fold]
        return explanations

    def _trust(self, held_out: Sequence[Explanations]) -> Floats:
        """An entry is doubted if its coil is much like the cases of another cause, and not if it is like none."""
        chances = np.array([self.chances(each) for each in held_out])
        support = (chances * self._named).max(axis=1) + [self.unknown(each) for each in held_out]
        trust: Floats = np.maximum(support / (support + DOUBTED_UNDER), LEAST_TRUST)
        return trust

    def _loss(self, boldness: float, held_out: Sequence[Explanations]) -> float:
        """The Brier score, which a wrong entry cannot blow up, and a pull to the default for a short ledger."""
        chances = np.array([self.chances(each, boldness) for each in held_out])
        return float(((chances - self._named) ** 2).sum() + _PULL * np.log(boldness / BOLDNESS) ** 2)
