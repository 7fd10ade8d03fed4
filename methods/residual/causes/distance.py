"""How far apart two patterns are."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from millbench.records.arrays import Flags, Floats

KNEE_Z = 6.0  # past this, an indicator counts by its logarithm
CHANCE_Z = 1.5  # within this, an indicator is mostly chance
CLEAR_Z = 4.0  # among a hundred indicators, a good coil seldom has one this far out
FLOOR = 0.2  # of the misfit, for each indicator: below it, a closer fit is luck
SHARPNESS = 16.0  # the likelihood is the misfit to minus this power
STEP_LEAK = 0.03  # the variance of a step, for each unit of the size of the levels


def posterior(prior: Floats, misfit: Floats) -> Floats:
    """Along the last axis. A power of the misfit is the likelihood of normal errors whose size is not known."""
    chances: Floats = softmax(np.log(prior) - SHARPNESS * np.log(misfit), axis=-1)
    return chances


def compress(z: Floats) -> Floats:
    return KNEE_Z * np.arcsinh(z / KNEE_Z)


def expand(compressed: Floats) -> Floats:
    return KNEE_Z * np.sinh(compressed / KNEE_Z)


def beyond_chance(z: Floats) -> Floats:
    """Small indicators are drawn towards zero, and missing ones are zero."""
    z = np.nan_to_num(z)
    return z * z**2 / (z**2 + CHANCE_Z**2)


def size(z: Floats) -> Floats:
    squares: Floats = (compress(z) ** 2).sum(axis=-1, keepdims=True)
    return squares


@dataclass(frozen=True)
class Space:
    """All fields are by indicator."""

    signed: Flags  # it turns round when a fault is reversed
    steps: Flags  # it compares the coil's tail with its head
    leak: Floats | float = 0.0  # the variance that a fault adds to it, for each unit of the pattern's size

    def factors(self, scales: Floats) -> Floats:
        """Scales x indicators: what a pattern is multiplied by."""
        return np.where(self.signed, scales[..., None], np.abs(scales)[..., None])

    def weights(self, z: Floats) -> Floats:
        """A large fault leaks into relations that are not its own, and those then count for less.

        Where levels have moved, the steps tell mostly when the fault began, and little of what it is.
        """
        return 1 / (1 + self.leak * size(z) + STEP_LEAK * self.steps * size(z * (self.signed & ~self.steps)))

    def misfit(self, z: Floats, tried: Floats, known: Flags | bool = True) -> Floats:
        """Of one pattern to each row of ``tried``, which is compressed already."""
        errors, weights = tried - compress(z).astype(tried.dtype), (self.weights(z) * known).astype(tried.dtype)
        misfit: Floats = np.square(errors, out=errors) @ weights + perfect_misfit(known & np.isfinite(z))
        return misfit


def perfect_misfit(known: Flags) -> float:
    return FLOOR * max(int(known.sum()), 1)
