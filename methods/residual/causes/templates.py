"""What each cause does to the pattern, learned from a few cases.

A cause has a direction among the z-scores. A coil lies along it, nearer or farther by the fault's severity, and on the
other side if the fault is reversed. A fault that was there from the head on makes no step. Two causes add.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import softmax

from millbench.methods.residual.causes.distance import KNEE_Z, Space, beyond_chance, compress, expand, posterior, size
from millbench.records.arrays import Flags, Floats

OWN_SHARE = 0.5  # of a case's own pattern in its template; the rest is its cause's mean
TWO_SIDED = 0.3  # the prior chance that a cause can be reversed
MIRROR_COSINE = 0.75  # two causes whose directions are more opposed than this are each other's reverse
ONE_SIDED_CASES = 1.5  # past this many, all on one side, the reverse of a cause is as often another cause
PRIOR_CASES = 2.0  # added to each cause's count
EVEN_LEAK = 0.3  # every indicator is taken to leak by this share of the mean, beyond what the ledger shows
PAIRED_WEIGHT = 0.3  # of a case with two causes, in the mean of either
_UNSPLIT_WEIGHT = 0.05  # a further factor on it, until the other cause has been taken out
_NEVER, _EITHER_SIDE = 1e-6, 0.5
SEVERITY_SPREAD = 0.7  # of the logarithm, between cases of one cause
_DEVIATIONS = np.linspace(-1.8, 1.8, 7)
_SEVERITIES = np.exp(SEVERITY_SPREAD * _DEVIATIONS)
SCALES = np.concatenate([_SEVERITIES, -_SEVERITIES])  # a negative one is the fault reversed

Named = Sequence[tuple[int, ...]]  # the causes of each case


class Templates:
    """A row for each cause of each case. ``patterns`` is cases x indicators; ``trust`` is how far each is believed."""

    def __init__(self, patterns: Floats, causes: Named, trust: Floats, space: Space) -> None:
        self.cases, self.causes = np.array([(case, cause) for case, named in enumerate(causes) for cause in named]).T
        self.space = space
        paired = np.bincount(self.cases)[self.cases] > 1
        weights = trust[self.cases] * np.where(paired, PAIRED_WEIGHT, 1.0)

        parts = beyond_chance(patterns)[self.cases]
        means, scales = self._fit(parts, weights * np.where(paired, _UNSPLIT_WEIGHT, 1.0))
        if paired.any():
            parts = self._split(parts, paired, means, scales)
            means, scales = self._fit(parts, weights)
        aligned = parts / self.space.factors(scales)
        self.z = beyond_chance(expand(OWN_SHARE * compress(aligned) + (1 - OWN_SHARE) * compress(means)))

        counts, totals = self._cause_sums(trust[self.cases]), self._cause_sums(weights)
        shares = (counts + PRIOR_CASES * np.minimum(counts, 1)) * weights / totals
        mirrored = self._cosines(means).min(axis=1) < -MIRROR_COSINE
        reversals = np.array(list(map(_reversal, totals, self._cause_sums(weights * (scales < 0)), mirrored)))
        self.one_sided = (reversals < _EITHER_SIDE) & (counts > ONE_SIDED_CASES)
        self.prior = np.array(list(map(_scale_prior, reversals))) * (shares / shares.sum())[:, None]  # rows x scales

    def _cause_sums(self, values: Floats) -> Floats:
        """For each row, the sum over the rows of its cause."""
        sums: Floats = np.bincount(self.causes, values).astype(float)[self.causes]
        return sums

    def _fit(self, z: Floats, weights: Floats) -> tuple[Floats, Floats]:
        """For each row, its cause's mean and its own scale. What these leave unexplained becomes the space's leak."""
        means, scales = np.zeros_like(z), np.zeros(len(z))
        for cause in np.unique(self.causes):
            rows = self.causes == cause
            scales[rows] = self._scales(z[rows], weights[rows])
            means[rows] = self._mean(z[rows], weights[rows], scales[rows])
        errors = (compress(z) - compress(self.space.factors(scales) * means)) ** 2
        degrees_of_freedom = float(weights @ (1 - weights / self._cause_sums(weights)))
        leak = weights @ (errors / (size(z) + z.shape[1])) / max(degrees_of_freedom, 1.0)
        self.space = replace(self.space, leak=leak + EVEN_LEAK * leak.mean())
        return means, scales

    def _mean(self, z: Floats, weights: Floats, scales: Floats) -> Floats:
        return expand(weights @ compress(z / self.space.factors(scales)) / weights.sum())

    def _cosines(self, z: Floats) -> Floats:
        """Between each two patterns, in their signed indicators."""
        directions = compress(z) * self.space.signed * np.sqrt(self.space.weights(z))
        directions /= np.linalg.norm(directions, axis=1, keepdims=True) + 1e-9
        cosines: Floats = directions @ directions.T
        return cosines

    def _scales(self, z: Floats, weights: Floats) -> Floats:
        """Of one cause's cases. Each is first turned to the side of the most central one; the commoner side is +."""
        cosines = self._cosines(z)
        sides = np.where(cosines[(np.abs(cosines) @ weights).argmax()] < 0, -1.0, 1.0)
        tried = self.space.factors(SCALES) * self._mean(z, weights, sides if sides @ weights >= 0 else -sides)
        misfits = np.array([self.space.misfit(each, compress(tried)) for each in z])
        best = SCALES[posterior(_scale_prior(TWO_SIDED / 2), misfits).argmax(axis=1)]
        centred: Floats = best / np.exp(weights @ np.log(np.abs(best)) / weights.sum())
        return centred

    def _split(self, whole: Floats, paired: Flags, means: Floats, scales: Floats) -> Floats:
        """Takes out of a case's row those of its other causes that have been seen alone."""
        parts, seen_alone = whole.copy(), np.isin(self.causes, self.causes[~paired])
        expected = means * self.space.factors(scales) * seen_alone[:, None]
        for row in np.flatnonzero(paired):
            for other in means[(self.cases == self.cases[row]) & (self.causes != self.causes[row]) & seen_alone]:
                tried = self.space.factors(SCALES) * other
                theirs = tried[self.space.misfit(parts[row], compress(tried + expected[row])).argmin()]
                # Where the other cause is strong, little is left to see, so what is expected of this one stands.
                clear = 1 / (1 + (2 * compress(theirs) / KNEE_Z) ** 2)
                parts[row] = expand(clear * compress(parts[row] - theirs) + (1 - clear) * compress(expected[row]))
        return parts


def _reversal(cases: float, reversed_cases: float, mirrored: bool) -> float:
    """The chance that the next case is reversed. Each further one on the same side halves the odds of two sides.

    A cause is ``mirrored`` if the ledger has another name for its reverse, as a shut valve is to an open one.
    """
    if min(reversed_cases, cases - reversed_cases) > 0.5:
        return _EITHER_SIDE
    odds = TWO_SIDED / (1 - TWO_SIDED) * 0.5 ** max(cases - 1, 0.0)
    return _NEVER if mirrored else float(max(odds / (1 + odds) / 2, _NEVER))


def _scale_prior(reversal: float) -> Floats:
    """The chance of each of ``SCALES``."""
    prior: Floats = np.kron([1 - reversal, reversal], softmax(-0.5 * _DEVIATIONS**2)).astype(float)
    return prior
