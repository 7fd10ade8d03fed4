"""What rolls that are not round add to a stand's force."""

from collections.abc import Iterator

import numpy as np

from millbench.methods.residual.readings import Readings, log, only
from millbench.methods.residual.relations.relation import Link, Relation

BACKUP_ROLLS_M = np.geomspace(1.2, 1.9, 7)  # diameters to listen for, which cover hot strip mills
_HEARD_OVER_M = 10.0  # about two turns
_LAGS = 8
_FORCE = ("f{}_force_kn",)


def ripple_relations(readings: Readings) -> Iterator[Relation]:
    memory, force = readings.memory, log(readings.rolling("force_kn"))
    last, *earlier = memory.lags(force, _LAGS)
    step = only(readings.steady, force - last)
    yield Relation(
        "force follows its past", _FORCE, step, [each - last for each in earlier], ("spike", "noise", "stillness")
    )

    # A lock-in on the backup rolls' turn. It goes by travel, so it stays tuned while the mill speeds up.
    speed_mps = readings.rolling("speed_mps")
    angles = (2 * readings.strip.travel_m[..., None] / BACKUP_ROLLS_M).astype(np.float32)  # for quick sines
    lags_s = np.repeat(_HEARD_OVER_M / speed_mps, len(BACKUP_ROLLS_M), axis=1)
    slope = (step / speed_mps)[..., None]
    parts = [memory.smoothed((slope * wave(angles)).reshape(lags_s.shape), lags_s) for wave in (np.cos, np.sin)]
    heard_m = memory.summed(only(readings.steady, speed_mps * memory.period_s))
    amplitude = only(heard_m > _HEARD_OVER_M / 2, np.hypot(*parts).reshape(angles.shape).max(axis=2))
    yield Relation("backup rolls are round", _FORCE, amplitude, (), ("spike",), Link.DIRECT)
