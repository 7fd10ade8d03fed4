"""Actuators follow their commands, and loopers hold their tension."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from millbench.methods.residual.memory import Memory
from millbench.methods.residual.readings import Readings, log, only
from millbench.methods.residual.relations.relation import Link, Relation
from millbench.records.arrays import Floats

FOLLOWING = (*(f"{name} follows its command" for name in ("gap", "speed", "bending", "spray")), "shift is as set up")
_SERVO_LAGS_S = (0.05, 0.15, 0.5)
_VALVE_LAGS_S = (0.3, 1.0, 2.0, 4.0)
_BITE_S = 1.0
_TRICKLE_M3H = 10.0
_BUSY_GAP_MM, _BUSY_SPRAY, _BUSY_LOOPER_DEG = 0.01, 0.05, 0.15  # this far ahead of its average is hard to follow

_follows = partial(Relation, charts=("spike", "level", "noise"), link=Link.DIRECT, any_product=True)


def actuator_relations(readings: Readings) -> Iterator[Relation]:
    memory, bitten = readings.memory, readings.strip.loaded_s > _BITE_S
    for name, unit, calm in (("gap", "mm", bitten), ("speed", "mps", readings.steady), ("bending", "kn", bitten)):
        channels = (f"f{{}}_{name}_{unit}", f"f{{}}_{name}_command_{unit}")
        actual, command = map(readings.channel, channels)
        if name != "gap":  # these err by a share of their reading
            actual, command = log(actual), log(command)
        leads = [memory.lead(command, lag_s) for lag_s in _SERVO_LAGS_S]
        slack = _slack(memory, leads[1] / _BUSY_GAP_MM, 0.2) if name == "gap" else 1.0
        error = only(calm, actual - command) / slack
        yield _follows(f"{name} follows its command", channels, error, [each / slack for each in leads])

    flow, command = readings.channel("isc{}_flow_m3h"), readings.channel("isc{}_command_m3h")
    size = np.maximum(command, memory.smoothed(command, 2.0)) + _TRICKLE_M3H
    leads = [memory.lead(command, lag_s) for lag_s in _VALVE_LAGS_S]
    size *= _slack(memory, leads[1] / size / _BUSY_SPRAY, 1.0)
    error = only(readings.loaded, flow - command) / size
    yield _follows("spray follows its command", ("isc{}_flow_m3h",), error, [each / size for each in leads])

    shift = readings.channel("f{}_shift_mm") - readings.fact("f{}_setup_shift_mm")
    begun = memory.summed(readings.loaded.any(axis=1, keepdims=True).astype(float)) > 0  # until then the rolls may move
    yield _follows("shift is as set up", ("f{}_shift_mm",), only(begun, shift), charts=("level",))

    # A looper is a damped mass: what it does not push into the strip goes into moving it.
    angle, tension = readings.channel("f{}_looper_deg"), only(readings.threaded, readings.channel("f{}_tension_mpa"))
    moves = [angle - earlier for earlier in memory.lags(angle, 4)]
    suspects = ("f{}_tension_mpa", "f{}_looper_deg")
    slack = _slack(memory, memory.lead(angle, 0.15) / _BUSY_LOOPER_DEG, 1.0)
    terms = [1 / slack, *(each / slack for each in moves)]
    yield _follows("looper holds its tension", suspects, tension / slack, terms, fit_lag_s=0.2, any_product=False)


def _slack(memory: Memory, busy: Floats, lag_s: float) -> Floats:
    """A model of an actuator errs in proportion to how fast its command has been moving."""
    slack: Floats = np.sqrt(1 + np.maximum(busy**2, memory.smoothed(busy**2, lag_s)))
    return slack
