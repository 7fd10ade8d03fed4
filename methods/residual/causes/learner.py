"""Checking the signatures against the ledger itself: which entries to doubt, how sure to be, and what is strange."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from millbench.methods.residual.causes.signatures import SHARPNESS, Explanations, Signatures
from millbench.records.arrays import Flags, Floats

FOLDS = 8
LEAST_TRUST = 0.1
WRONG_ENTRIES = 0.1  # the share that a ledger is feared to have
LEAST_STRANGE = 1.7  # on simulated mills, about one coil in fifty of a known cause is stranger
FAMILIAR_SHARE = 0.95  # the limit rises until this share of the ledger's own cases is under it
MOST_UNKNOWN = 0.9
_UNKNOWN_STEEPNESS = 8.0
_SHARPNESSES = SHARPNESS * 2.0 ** np.linspace(-2, 1.5, 15)
_SHARPNESS_SPREAD = 0.5  # of its logarithm, before the ledger is read


class Learner:
    """``patterns`` is cases x figures, and ``causes`` has each case's, as numbers under ``cause_count``."""

    def __init__(
        self,
        patterns: Floats,
        causes: Sequence[tuple[int, ...]],
        cause_count: int,
        signed: Flags,
        pairs: bool = True,
        checking: bool = True,
    ) -> None:
        self._patterns, self._causes, self._cause_count, self._signed = patterns, causes, cause_count, signed
        self._pairs = pairs
        self.trust, self.sharpness, self.limit = np.ones(len(causes)), SHARPNESS, LEAST_STRANGE
        self._named = np.array([np.isin(np.arange(cause_count), own) for own in causes])
        self.counts = self._named.sum(axis=0)
        if checking and len(causes) > 1:
            self.trust = self._trust(self._held_out())
            held_out = self._held_out()
            self.sharpness = float(max(_SHARPNESSES, key=lambda each: self._log_posterior(each, held_out)))
            if familiar := [
                each.strangeness
                for each, own in zip(held_out, causes, strict=True)
                if len(own) == 1 and self.counts[own[0]] > 2
            ]:
                self.limit = max(self.limit, float(np.quantile(familiar, FAMILIAR_SHARE, method="lower")))
        self._signatures = Signatures(patterns, causes, self.trust, signed)

    def explain(self, pattern: Floats) -> Explanations:
        return self._signatures.explain(pattern, self._pairs)

    def unknown(self, explanations: Explanations) -> float:
        """The share of belief that is withheld from the ledger's causes. It passes one half at the limit."""
        return min(float(expit(_UNKNOWN_STEEPNESS * np.log(explanations.strangeness / self.limit))), MOST_UNKNOWN)

    def chances(self, explanations: Explanations, sharpness: float | None = None) -> Floats:
        """A cause without a case gets an even part of what is withheld."""
        unknown = self.unknown(explanations)
        known = explanations.by_cause(sharpness or self.sharpness, self._cause_count)
        return np.minimum((1 - unknown) * known + (self.counts == 0) * unknown / self._cause_count, 1.0)

    def _held_out(self) -> list[Explanations]:
        """Folds are runs of the ledger, so that the coils of one lasting fault mostly stay together."""
        every, explanations = np.arange(len(self._causes)), []
        for fold in np.array_split(every, min(FOLDS, len(every))):
            rest = np.delete(every, fold)
            causes = [self._causes[case] for case in rest]
            signatures = Signatures(self._patterns[rest], causes, self.trust[rest], self._signed)
            explanations += [signatures.explain(self._patterns[case], self._pairs) for case in fold]
        return explanations

    def _trust(self, held_out: Sequence[Explanations]) -> Floats:
        """An entry is doubted if its coil is much like the cases of another cause, and not if it is like none."""
        own = np.array(
            [
                self.chances(each)[named].max() + self.unknown(each)
                for each, named in zip(held_out, self._named, strict=True)
            ]
        )
        right = (1 - WRONG_ENTRIES) * own
        trust: Floats = np.maximum(right / (right + WRONG_ENTRIES / self._cause_count), LEAST_TRUST)
        return trust

    def _log_posterior(self, sharpness: float, held_out: Sequence[Explanations]) -> float:
        chances = np.array([self.chances(each, sharpness) for each in held_out])[self._named]
        likelihood = (1 - WRONG_ENTRIES) * chances + WRONG_ENTRIES / self._cause_count
        return float(np.log(likelihood).sum() - 0.5 * (np.log(sharpness / SHARPNESS) / _SHARPNESS_SPREAD) ** 2)
