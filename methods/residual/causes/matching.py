"""Holding a coil's pattern against every template, at every severity, side and onset, alone and in pairs."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import cast

import numpy as np

from millbench.methods.arrays import Codes
from millbench.methods.residual.causes.distance import CLEAR_Z, beyond_chance, compress, perfect_misfit, posterior
from millbench.methods.residual.causes.templates import SCALES, Templates
from millbench.records.arrays import Flags, Floats

FROM_THE_HEAD = 0.2  # the prior chance that a fault was there from the head on, whenever its case began
NO_FAULT = 0.03  # the prior odds that a coil has no fault that shows
_LEADING_CANDIDATES = 3  # of the leading cause, beside each of which a second is looked for

_Tried = tuple[Codes, Codes, Floats, Floats]  # first and second candidates, their prior, and their misfit


@dataclass(frozen=True)
class Explanations:
    """Of one coil. Each is a cause, or two."""

    chances: Floats  # first cause x second cause; a single one is on the diagonal
    strangeness: float  # the likeliest one's misfit, against the geometric mean of a perfect fit's and no fit's
    no_fault: float  # the chance that none of them is at work, which ``chances`` leaves out of account
    blank: Flags  # by cause: it fits mostly by showing nothing that can be judged, as it would fit any quiet coil
    reversed: Flags  # by cause: it fits mostly on the side that none of its cases were on
    nearest_case: int
    expected_z: Floats  # the pattern of the likeliest

    def by_cause(self, boldness: float) -> Floats:
        """The chances are first raised to the power of ``boldness``, so that one under 1 evens them out."""
        chances = self.chances**boldness
        by_cause: Floats = (chances.sum(axis=0) + chances.sum(axis=1) - chances.diagonal()) / chances.sum()
        return by_cause


class Matcher:
    """``cause_count`` may include causes without a case. ``pair_share`` is the prior chance of two causes."""

    def __init__(self, templates: Templates, cause_count: int, pair_share: float) -> None:
        self._space, self._cause_count, self._pair_share = templates.space, cause_count, pair_share
        # The candidates are each template, as it is and without its steps, at each scale.
        onsets = np.stack([templates.z, templates.z * ~self._space.steps], axis=1)
        prior = templates.prior[:, None] * np.array([[1 - FROM_THE_HEAD], [FROM_THE_HEAD]])
        z = (onsets[:, :, None] * self._space.factors(SCALES)).reshape(prior.size, -1)
        self._z, self._prior = cast(Floats, z.astype(np.float32)), prior.ravel()  # which is far quicker
        self._compressed, self._clear = compress(self._z), np.abs(z) > CLEAR_Z
        self._on_unseen_side = np.outer(templates.one_sided, np.tile(SCALES < 0, 2)).ravel()
        self._causes, self._cases = np.repeat([templates.causes, templates.cases], prior[0].size, axis=1)

    def explain(self, pattern: Floats) -> Explanations:
        """An indicator that is NaN has no say."""
        z, known = beyond_chance(pattern), np.isfinite(pattern)
        first, second, prior, misfit = map(np.concatenate, zip(*self._tried(z, known), strict=True))
        chances, count = posterior(prior, misfit), self._cause_count
        by_pair = np.bincount(self._causes[first] * count + self._causes[second], chances, count**2)
        best, (unexplained,) = chances.argmax(), self._space.misfit(z, np.zeros((1, len(z))), known)
        at_work = np.bincount(first, chances, len(self._z)) + np.bincount(second, chances * (first != second))

        def mostly(chosen: Flags) -> Flags:
            return np.bincount(self._causes, np.where(chosen, at_work, -at_work), count) > 0

        return Explanations(
            chances=by_pair.reshape(count, count).astype(float),
            strangeness=float(misfit[best] / np.sqrt(perfect_misfit(known) * unexplained)),
            no_fault=float(posterior(np.append(prior, NO_FAULT), np.append(misfit, unexplained))[-1]),
            blank=mostly(np.asarray(~(self._clear & known).any(axis=1))),
            reversed=mostly(self._on_unseen_side),
            nearest_case=int(self._cases[first[best]]),
            expected_z=self._z[list({first[best], second[best]})].sum(axis=0),
        )

    def _tried(self, z: Floats, known: Flags) -> Iterator[_Tried]:
        """Each candidate alone, and then the leading cause with each other one."""
        every, misfit = np.arange(len(self._z)), self._space.misfit(z, self._compressed, known)
        yield every, every, self._prior * (1 - self._pair_share), misfit
        if self._pair_share:
            chances = posterior(self._prior, misfit)
            leads = self._causes == np.bincount(self._causes, chances).argmax()
            others, share = every[~leads], 2 * self._pair_share * self._prior[leads].sum() / _LEADING_CANDIDATES
            for leader in every[leads][np.argsort(-chances[leads])[:_LEADING_CANDIDATES]]:
                misfit = self._space.misfit(z, compress(self._z[others] + self._z[leader]), known)
                yield np.full(len(others), leader), others, self._prior[others] * share, misfit
