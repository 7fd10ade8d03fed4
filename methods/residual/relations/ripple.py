"""What rolls that are not round add to a stand's force."""

from collections.abc import Iterator

import numpy as np

from millbench.methods.residual.relations.relation import Link, Relation
from millbench.methods.residual.sample import Sample
from millbench.methods.residual.signals import log, only

BACKUP_ROLLS_M = np.geomspace(1.2, 1.9, 7)  # diameters to listen for, which cover hot strip mills
_HEARD_OVER_M, _TREND_M = 8.0, 0.7  # a turn is about 5 m
_LAGS = 8
_FORCE = ("f{}_force_kn",)


def ripple_relations(sample: Sample) -> Iterator[Relation]:
    force = log(sample.rolling("force_kn"))
    read = sample.channel(_FORCE[0]).known()  # a gap loses the ripple's phase
    fresh = [only(~(force.change() == 0), force.change())]  # a station holds each reading for a while
    for _ in range(_LAGS):
        fresh.append(only(fresh[0].known(), fresh[-1].held().previous()))
    yield Relation(
        "force follows its past",
        _FORCE,
        only(sample.steady & (read.smoothed(0.4) > 0.97), fresh[0]),
        fresh[1:],
        ("spike", "noise"),
    )

    # A lock-in on the backup rolls' turn. It goes by travel, so it stays tuned while the mill speeds up.
    speed_mps = sample.rolling("speed_mps")
    steady = only(sample.steady, force)
    ripple, lag_s, power = steady - steady.smoothed(_TREND_M / speed_mps), _HEARD_OVER_M / speed_mps, 0 * steady
    for diameter_m in BACKUP_ROLLS_M:
        waves = (np.cos(sample.travel_m * (2 / diameter_m) - phase) for phase in (0, np.pi / 2))
        real, imaginary = ((ripple * wave).smoothed(lag_s) for wave in waves)
        power = power.at_least(real * real + imaginary * imaginary)
    heard_m = only(sample.steady, speed_mps).seconds()
    amplitude = only((heard_m > _HEARD_OVER_M) & (read.smoothed(2.0) > 0.9), np.sqrt(power))
    yield Relation("backup rolls are round", _FORCE, amplitude, (), ("spike", "step"), Link.DIRECT)
