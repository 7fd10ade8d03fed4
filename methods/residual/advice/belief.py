"""What is wrong at the last stand: faults of every kind and size are drawn, and kept as they match the record."""

from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit

from millbench.methods.residual.advice.flatness_loop import FlatnessLoop
from millbench.methods.residual.advice.response import Versions
from millbench.methods.residual.advice.stands import Stands
from millbench.records.arrays import Flags, Floats

_DRAWN, _KEPT = 24_000, 400
_TAILS = 4  # degrees of freedom of Student's t
_INDEPENDENT_READINGS, _INDEPENDENT_VERDICTS = 6, 10  # that a coil counts as, since the model's errors last along it
_MISMATCH = 0.1  # of the controller's reach, between a version's bending and the record
_BLUR = 0.1  # of the tolerance, in the gauge's verdict
_WRONG_VERDICTS = 0.02


class Cause(IntEnum):
    CONTOUR = 0  # the rolls' crown is not what the set-up takes it for
    WARMING = 1  # and it grows along the coil
    SET_UP = 2  # the set-points do not fit each other
    LOAD_CELL = 3  # bending follows a force that is not there
    OTHER = 4  # the strip was flat, and was rejected for something else
    JACKS = 5


# Against any one fault. Every coil has some error in its set-points. Another defect fits any verdicts, so it is given
# their chance: most such defects last the whole coil.
_SET_UP_ODDS, _OTHER_ODDS, _OTHER_ODDS_IN_PART = 20.0, 0.05, 0.01


@dataclass(frozen=True)
class Belief:
    """Equally likely versions of one coil."""

    versions: Versions
    causes: NDArray[np.intp]
    lacking_kn: Floats  # of bending, in each version's rejected segments. Positive is edge wave.


@dataclass(frozen=True)
class Diagnostician:
    stands: Stands
    loop: FlatnessLoop
    hidden_excess: float
    jack_check: bool

    def belief(self, segments: pd.DataFrame, rejected: Flags, waves: Floats | None) -> Belief:
        """``waves`` is the measured flatness in tolerances. Without it, a trim at its limit hides the error's size."""
        bending_kn = self.stands.read(segments, "bending_kn")[:, -1]
        causes, drawn = self._drawn(segments, bending_kn)
        given_kn = np.clip(drawn.needed_kn, *drawn.span_kn())
        errors, other = (drawn.needed_kn - given_kn) / drawn.tolerance_kn, causes == Cause.OTHER
        beyond = expit((np.abs(errors) - 1.0) / _BLUR)
        agreement = np.where(rejected, np.maximum(beyond, other[:, None]), 1.0 - beyond)
        misfit = _surprise((given_kn - bending_kn) / (_MISMATCH * self.loop.reach_kn + self.stands.noise_kn[-1] / 4))
        if waves is not None:
            misfit += _surprise((errors - waves) / (2.0 * _BLUR * np.maximum(np.abs(waves), 1.0)))
        odds = np.ones(len(Cause))
        odds[[Cause.SET_UP, Cause.OTHER]] = _SET_UP_ODDS, _OTHER_ODDS if rejected.all() else _OTHER_ODDS_IN_PART
        log_weights = np.log(odds[causes]) + _along_coil(np.log(agreement + _WRONG_VERDICTS), _INDEPENDENT_VERDICTS)
        log_weights -= _along_coil(misfit, _INDEPENDENT_READINGS)
        cumulative = np.cumsum(np.exp(log_weights - log_weights.max()))
        kept = np.searchsorted(cumulative, (np.arange(_KEPT) + 0.5) / _KEPT * cumulative[-1])
        versions = drawn.taken(kept)
        incurable = other[kept, None] & rejected
        lacking_kn = (versions.needed_kn - given_kn[kept])[:, rejected].mean(axis=1)
        needed_kn = np.where(incurable, np.nan, versions.needed_kn)
        return Belief(replace(versions, needed_kn=needed_kn), causes[kept], lacking_kn)

    def _drawn(self, segments: pd.DataFrame, bending_kn: Floats) -> tuple[NDArray[np.intp], Versions]:
        """The seed is fixed, so that the same coil always gets the same advice."""
        stands, rng, each = self.stands, np.random.default_rng(0), (_DRAWN, 1)
        causes = np.arange(_DRAWN) // (_DRAWN // (len(Cause) - (not self.jack_check)))
        cause, along = causes[:, None], np.linspace(0.0, 1.0, len(segments))
        reach_kn = self.loop.reach_kn * rng.lognormal(0.0, 0.1, each)
        tolerance_kn = self.loop.tolerance_kn(segments, rng.random(each)) * rng.lognormal(0.0, 0.05, each)
        absorbed_kn = reach_kn + tolerance_kn

        following_kn = stands.following_kn(segments)[:, -1]
        followed_kn = (following_kn - following_kn.mean()) * rng.lognormal(0.0, 0.15, each)
        # A load cell that drifts misleads the expectation too, so that cause starts from the head.
        expected_kn, from_head_kn = stands.expected_kn(segments)[:, -1].mean(), bending_kn[0] - followed_kn[:, :1]
        usual_kn = followed_kn + np.where(cause == Cause.LOAD_CELL, from_head_kn, expected_kn)
        usual_kn += stands.doubt_kn(segments)[-1] * rng.standard_t(_TAILS, each)
        stray_kn = np.where(cause == Cause.SET_UP, 1.0, 0.5) * stands.scatter_kn * rng.standard_t(_TAILS, each)

        # The controller follows only a part of the force, and sound rolls warm and wear too.
        unfollowed = np.where(cause == Cause.LOAD_CELL, rng.uniform(-1.5, -0.5, each), rng.uniform(0.0, 0.6, each))
        needed_kn = usual_kn + unfollowed * (followed_kn - followed_kn[:, :1])
        needed_kn += reach_kn * (rng.normal(0.0, 0.15, each) + rng.normal(0.0, 0.3, each) * (along - 0.5))
        contour = rng.choice([-1.0, 1.0], each) * (1.0 + self.hidden_excess) * rng.lognormal(0.0, 0.6, each)
        warming = rng.exponential(0.8, each) + rng.exponential(0.7, each) * along
        needed_kn += absorbed_kn * ((cause == Cause.CONTOUR) * contour - (cause == Cause.WARMING) * warming)

        # Jacks fail before the head, or where the bending falls most steeply.
        steepest = int(np.argmin(np.diff(bending_kn - following_kn, prepend=-np.inf)))
        failed = (cause == Cause.JACKS) & (np.arange(len(segments)) >= rng.choice([0, steepest], each))
        delivery = np.where(failed, np.maximum(rng.uniform(-0.1, 0.9, each), 0.0), 1.0)
        worth = rng.lognormal(0.0, stands.shift_doubt[-1], each)
        limits_kn = tuple(stands.bending_limits_kn[:, -1])
        return causes, Versions(usual_kn + stray_kn, needed_kn, delivery, reach_kn, tolerance_kn, worth, limits_kn)


def _along_coil(terms: Floats, independent: int) -> Floats:
    return np.asarray(terms.mean(axis=1) * min(independent, terms.shape[1]))


def _surprise(misfits: Floats) -> Floats:
    """Less the log-density of Student's t, so that one odd segment does not rule a version out."""
    return (_TAILS + 1) / 2 * np.log1p(misfits**2 / _TAILS)
