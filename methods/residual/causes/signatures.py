"""What each cause does to the pattern, learned from a few cases, and how well that explains a coil.

A cause has a direction among the z-scores. A coil lies along it, nearer or farther by the fault's severity, and on the
other side if the fault is reversed. Two causes add.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from millbench.methods.monitoring.arrays import Codes
from millbench.records.arrays import Flags, Floats

KNEE_Z = 6.0  # past this, a figure counts by its logarithm
CHANCE_Z = 1.5  # within this, a figure is mostly chance
OWN_SHARE = 0.5  # of a case's own pattern in its template; the rest is its cause's mean
SEVERITY_SPREAD = 0.7  # of the logarithm, between cases of one cause
TWO_SIDED = 0.3  # the prior chance that a cause can be reversed
PRIOR_CASES = 2.0  # added to each cause's count
FLOOR = 0.2  # of the misfit, for each figure: below it, a closer fit is luck
SHARPNESS = 16.0  # the likelihood is the misfit to minus this power, until a ledger says otherwise
EVEN_LEAK = 0.3  # every figure is taken to leak by this share of the mean, beyond what the ledger shows
PAIRED_WEIGHT = 0.3  # of a case with two causes, in the mean of either
_ROUNDS = 3
_PAIRED_SEVERITIES = 3  # of the leading cause, at which a second is looked for
_LOG_SCALES = np.linspace(-1.8, 1.8, 7) * SEVERITY_SPREAD
_SCALES = np.concatenate([np.exp(_LOG_SCALES), -np.exp(_LOG_SCALES)])
_SEVERITY_PRIOR = softmax(-0.5 * (_LOG_SCALES / SEVERITY_SPREAD) ** 2)
_SCALE_LOG_PRIOR = np.log(np.kron([1 - TWO_SIDED / 2, TWO_SIDED / 2], _SEVERITY_PRIOR))


@dataclass(frozen=True)
class Explanations:
    """Of one coil. Each is a past case or two, at some severity and side."""

    causes: Codes  # explanations x 2; a single cause stands twice
    log_prior: Floats
    misfit: Floats
    strangeness: float  # the least misfit, against the geometric mean of a perfect fit's and no fit's
    nearest_case: int
    expected_z: Floats  # the pattern of the likeliest

    def by_cause(self, sharpness: float, cause_count: int) -> Floats:
        chances, (first, second) = _chances(self.log_prior, self.misfit, sharpness), self.causes.T
        both = np.bincount(first, chances, cause_count) + np.bincount(second, chances * (first != second), cause_count)
        return both.astype(float)


class Signatures:
    """``patterns`` is cases x figures, ``causes`` has each case's, and ``trust`` says how far its entry is believed."""

    def __init__(self, patterns: Floats, causes: Sequence[tuple[int, ...]], trust: Floats, signed: Flags) -> None:
        self._signed, self._leak = signed, np.zeros(len(signed))
        # A case has a template for each of its causes.
        self._cases, self._owners = np.array([(case, cause) for case, own in enumerate(causes) for cause in own]).T
        paired = np.bincount(self._cases)[self._cases] > 1
        weights = trust[self._cases] * np.where(paired, PAIRED_WEIGHT, 1.0)
        templates, reversal = self._learn(_beyond_chance(patterns)[self._cases], paired, weights)

        counts, totals = (np.bincount(self._owners, each)[self._owners] for each in (trust[self._cases], weights))
        prior = (counts + PRIOR_CASES * np.minimum(counts, 1)) * weights / totals
        sides = np.column_stack([1 - reversal, reversal]) * (prior / prior.sum())[:, None]
        self._log_prior = np.log(np.kron(sides, _SEVERITY_PRIOR)).ravel()
        self._scaled = (templates[:, None] * self._factors(_SCALES)).reshape(-1, len(signed)).astype(np.float32)
        self._compressed = _compress(self._scaled)
        self._pair_share = (sum(len(own) > 1 for own in causes) + 0.2) / (len(causes) + 2)

    def explain(self, pattern: Floats, pairs: bool = True) -> Explanations:
        """A figure that is NaN has no say. Pairs are tried only of the leading cause with each other one."""
        z, known = _beyond_chance(pattern), np.isfinite(pattern)
        seen, heed = _compress(z).astype(np.float32), (self._heed(z) * known).astype(np.float32)
        floor, owners = FLOOR * max(known.sum(), 1), np.repeat(self._owners, len(_SCALES))
        every, misfit = np.arange(len(owners)), (self._compressed - seen) ** 2 @ heed + floor
        found = [(every, every, self._log_prior + np.log(1 - self._pair_share), misfit)]

        chances = _chances(self._log_prior, misfit, SHARPNESS)
        leads = owners == np.bincount(owners, chances).argmax()
        anchors, others = every[leads][np.argsort(-chances[leads])[: _PAIRED_SEVERITIES * pairs]], every[~leads]
        for anchor in anchors:
            misfit = (_compress(self._scaled[others] + self._scaled[anchor]) - seen) ** 2 @ heed + floor
            share = 2 * self._pair_share * np.exp(self._log_prior[leads]).sum() / len(anchors)
            found.append((np.full(len(others), anchor), others, self._log_prior[others] + np.log(share), misfit))

        first, second, log_prior, misfit = map(np.concatenate, zip(*found, strict=True))
        best = _chances(log_prior, misfit, SHARPNESS).argmax()
        return Explanations(
            np.column_stack([owners[first], owners[second]]),
            log_prior,
            misfit,
            float(misfit[best] / np.sqrt(floor * (floor + seen**2 @ heed))),
            int(self._cases[first[best] // len(_SCALES)]),
            self._scaled[list({first[best], second[best]})].sum(axis=0, dtype=float),
        )

    def _learn(self, whole: Floats, paired: Flags, weights: Floats) -> tuple[Floats, Floats]:
        """The templates, and each one's chance of reversal. The means, the leak and the parts of pairs settle in turn."""
        parts, means, (scales, reversal) = whole.copy(), np.zeros_like(whole), np.zeros((2, len(whole)))
        seen_alone = np.isin(self._owners, self._owners[~paired])
        for round_ in range(_ROUNDS):
            if round_:
                for row in np.flatnonzero(paired):
                    beside = (self._cases == self._cases[row]) & (self._owners != self._owners[row]) & seen_alone
                    own = means[row] * self._factors(scales[row]) * seen_alone[row]
                    parts[row] = self._without(whole[row], means[beside], own)
            used = weights * np.where(paired & (round_ == 0), 0.05, 1.0)
            for cause in np.unique(self._owners):
                rows = self._owners == cause
                means[rows], scales[rows], reversal[rows] = self._mean(parts[rows], used[rows])
            errors = (_compress(parts) - _compress(self._factors(scales) * means)) ** 2
            spare = used @ (1 - used / np.bincount(self._owners, used)[self._owners])
            leak = used @ (errors / (_size(parts) + len(self._signed))) / max(spare, 1.0)
            self._leak = leak + EVEN_LEAK * leak.mean()
        blend = OWN_SHARE * _compress(parts / self._factors(scales)) + (1 - OWN_SHARE) * _compress(means)
        return _beyond_chance(_expand(blend)), reversal

    def _mean(self, z: Floats, weights: Floats) -> tuple[Floats, Floats, float]:
        """Of one cause's cases, brought to one severity and side. Also each one's scale, and the chance of reversal."""
        seen, heed = _compress(z), self._heed(z)
        directions = seen * self._signed * np.sqrt(heed)
        directions /= np.linalg.norm(directions, axis=1, keepdims=True) + 1e-9
        likeness = directions @ directions.T
        sides = np.where(likeness[(np.abs(likeness) @ weights).argmax()] < 0, -1.0, 1.0)

        def mean(scales: Floats) -> Floats:
            return _expand(weights @ _compress(z / self._factors(scales)) / weights.sum())

        tried = _compress(self._factors(_SCALES) * mean(sides if sides @ weights >= 0 else -sides))
        misfit = ((seen[:, None] - tried) ** 2 * heed[:, None]).sum(axis=2) + FLOOR * z.shape[1]
        scales = _SCALES[(_SCALE_LOG_PRIOR - SHARPNESS * np.log(misfit)).argmax(axis=1)]
        scales /= np.exp(weights @ np.log(np.abs(scales)) / weights.sum())
        # Each further case on one side halves the odds that the cause has two.
        odds = TWO_SIDED / (1 - TWO_SIDED) * 0.5 ** max(weights.sum() - 1, 0)
        both_seen = min(weights @ (scales < 0), weights @ (scales > 0)) > 0.5
        return mean(scales), scales, 0.5 if both_seen else max(odds / (1 + odds) / 2, 1e-4)

    def _without(self, z: Floats, others: Floats, own: Floats) -> Floats:
        """A case's pattern less its other causes. Where those are strong, little is left to see, and ``own`` stands."""
        for other in others:
            tried = self._factors(_SCALES) * other
            part = tried[((_compress(tried + own) - _compress(z)) ** 2 @ self._heed(z)).argmin()]
            clear = 1 / (1 + (2 * _compress(part) / KNEE_Z) ** 2)
            z = _expand(clear * _compress(z - part) + (1 - clear) * _compress(own))
        return z

    def _factors(self, scales: Floats) -> Floats:
        """Scales x figures. Reversing a fault turns only the signed figures round."""
        return np.where(self._signed, scales[..., None], np.abs(scales)[..., None])

    def _heed(self, z: Floats) -> Floats:
        """A large fault leaks into relations that are not its own, and more into some than into others."""
        heed: Floats = 1 / (1 + self._leak * _size(z))
        return heed


def _chances(log_prior: Floats, misfit: Floats, sharpness: float) -> Floats:
    chances: Floats = softmax(log_prior - sharpness * np.log(misfit))
    return chances


def _compress(z: Floats) -> Floats:
    return KNEE_Z * np.arcsinh(z / KNEE_Z)


def _expand(compressed: Floats) -> Floats:
    return KNEE_Z * np.sinh(compressed / KNEE_Z)


def _beyond_chance(z: Floats) -> Floats:
    z = np.nan_to_num(z)
    return z * z**2 / (z**2 + CHANCE_Z**2)


def _size(z: Floats) -> Floats:
    size: Floats = (_compress(z) ** 2).sum(axis=-1, keepdims=True)
    return size
