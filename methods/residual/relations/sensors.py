"""Instruments are alive. One that has died on a plausible value breaks no other relation until that value is wrong."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from millbench.methods.residual.readings import Readings, only
from millbench.methods.residual.relations.relation import Link, Relation
from millbench.records.views.alignment import LOADED_KN

_STALE_S, _LEAST_REPEATS = 2.0, 3  # a recorder holds and rounds its readings, so they repeat by chance

# The target is 1 while the instrument looks dead, and 0 otherwise.
_alive = partial(Relation, charts=("level",), link=Link.RECORD, any_product=True, resolution=0.05)


def sensor_relations(readings: Readings) -> Iterator[Relation]:
    force_kn = readings.rolling("force_kn")
    unloaded = only(readings.steady & np.isfinite(force_kn), force_kn < LOADED_KN)
    yield _alive("load cell shows the strip", ("f{}_force_kn",), unloaded)

    for name, channel, has_strip in (
        ("tension", "f{}_tension_mpa", readings.threaded),
        ("looper", "f{}_looper_deg", readings.threaded),
        ("rougher pyrometer", "rdt_c", readings.loaded[:, :1]),
        ("entry pyrometer", "fet_c", readings.loaded[:, :1]),
        ("exit pyrometer", "fdt_c", readings.steady[:, -1:]),
    ):
        values = only(has_strip, readings.channel(channel))
        stale = readings.memory.repeats(values) >= max(_LEAST_REPEATS, _STALE_S / readings.memory.period_s)
        yield _alive(f"{name} reading is fresh", (channel,), only(np.isfinite(values), stale))
