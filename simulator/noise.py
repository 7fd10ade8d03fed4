"""Random numbers as a pure function of a stream's key and an index, so that nothing can shift a stream."""

import hashlib
from collections.abc import Iterable
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from millbench.simulator.compiled import inlined

Keys = NDArray[np.uint64]

_STANDARD_NORMAL = NormalDist()
_QUANTILES = np.array([_STANDARD_NORMAL.inv_cdf((step + 0.5) / 4096) for step in range(4096)])
_HALF_VARIANCE_QUANTILES = (_QUANTILES / (_QUANTILES.std() * np.sqrt(2.0))).astype(np.float32)


def stream_key(*names: object) -> int:
    """A 64-bit key for the stream with these names, such as seed, coil and source."""
    return int.from_bytes(hashlib.blake2b(repr(names).encode(), digest_size=8).digest(), "little")


def stream_keys(names: Iterable[str]) -> Keys:
    """Keys by name alone. Adding a coil's key gives that coil's streams."""
    return np.array([stream_key(name) for name in names], dtype=np.uint64)


def uniform_draw(*names: object) -> float:
    """The one number in (0, 1) that belongs to these names."""
    return ((stream_key(*names) >> 12) + 0.5) / 2**52


def normal_draw(*names: object) -> float:
    return _STANDARD_NORMAL.inv_cdf(uniform_draw(*names))


@inlined
def _random_bits(key: np.uint64, index: int) -> np.uint64:
    """SplitMix64."""
    bits = key + np.uint64(index) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    return (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)


@inlined
def unit_uniform(key: np.uint64, index: int) -> float:
    """Element ``index`` of a stream that is uniform from 0 to 1."""
    return float(np.int64(_random_bits(key, index) >> np.uint64(32))) / 2.0**32


@inlined
def unit_noise(key: np.uint64, index: int) -> float:
    """Element ``index`` of a standard normal stream: two tabled quantiles, summed (to 5.2 sigma)."""
    bits = _random_bits(key, index)
    first, second = bits >> np.uint64(52), (bits >> np.uint64(40)) & np.uint64(4095)
    noise: float = _HALF_VARIANCE_QUANTILES[first] + _HALF_VARIANCE_QUANTILES[second]
    return noise
