"""How advice on features reaches the mill: only through what can be set."""

from collections.abc import Mapping, Sequence

import numpy as np

from millbench.records.arrays import Floats
from millbench.records.line import StandInfluence


def move_for(changes: Mapping[str, float], means: Mapping[str, float], stands: Sequence[StandInfluence]) -> Floats:
    """A move for the ``Reroller``, for a coil whose features have these means.

    Bending and shift are set as asked. A stand's force, reduction and gap are one freedom, its share of the load, and
    mass flow makes all speeds one. Where several changes ask for the same freedom, it gets their mean. Temperatures,
    rolling time, the bar and the order cannot be set.
    """

    def asked(quantity: str) -> Floats:
        return np.array([changes.get(f"f{number}_{quantity}", 0.0) for number in range(1, len(stands) + 1)])

    def share(change: Floats, quantity: str) -> Floats:
        return np.asarray(change / [means[f"f{number}_{quantity}"] for number in range(1, len(stands) + 1)])

    # The housing stretches, so only part of a change of gap reaches the strip.
    thickness_per_gap = np.array([stand.phi_mm_per_kn * stand.equivalent_modulus_kn_per_mm for stand in stands])
    loads = [
        share(asked("force_kn"), "force_kn"),
        share(asked("reduction_mm"), "reduction_mm"),
        share(-asked("gap_mm") * thickness_per_gap, "reduction_mm"),
    ]
    speed = _mean_of_asked(share(asked("speed_mps"), "speed_mps")[:, None])
    return np.concatenate([asked("bending_kn"), asked("shift_mm"), _mean_of_asked(np.array(loads)), speed])


def _mean_of_asked(shares: Floats) -> Floats:
    return np.asarray(shares.sum(axis=0) / np.maximum(np.count_nonzero(shares, axis=0), 1))
