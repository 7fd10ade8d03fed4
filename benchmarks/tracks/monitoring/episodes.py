"""The one debounce rule for all methods: an on-delay and an off-delay, as on a plant's alarm panel."""

from math import ceil

import numpy as np

from millbench.records.arrays import Flags

ON_DELAY_S, OFF_DELAY_S, LEAST_SAMPLES = 0.5, 2.0, 3


def episode_starts(alarm: Flags, period_s: float) -> list[int]:
    """The samples at which an episode begins: the alarm has held for the on-delay, and no episode is still open."""
    on_delay, off_delay = _delays(period_s)
    edges = np.flatnonzero(np.diff(alarm, prepend=False, append=False))
    rises, falls = edges[::2], edges[1::2]
    # A spell is a chain of alarms with no pause as long as the off-delay. It holds one episode at most.
    spells = np.cumsum(rises - np.append(0, falls[:-1]) >= off_delay)
    lasting = falls - rises >= on_delay
    firsts = np.unique(spells[lasting], return_index=True)[1]
    starts: list[int] = (rises[lasting][firsts] + on_delay - 1).tolist()
    return starts


def held(alarm: Flags, period_s: float) -> Flags:
    """The samples by which the alarm has been on for the on-delay."""
    samples = np.arange(len(alarm))
    lasted: Flags = samples - np.maximum.accumulate(np.where(alarm, -1, samples)) >= _delays(period_s)[0]
    return lasted


def most_episodes(samples: int, period_s: float) -> int:
    on_delay, off_delay = _delays(period_s)
    return (samples + off_delay) // (on_delay + off_delay)


def _delays(period_s: float) -> tuple[int, int]:
    on_delay, off_delay = (max(LEAST_SAMPLES, ceil(delay_s / period_s - 1e-9)) for delay_s in (ON_DELAY_S, OFF_DELAY_S))
    return on_delay, off_delay
