"""Actuators follow their commands, and loopers hold their tension."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from millbench.methods.residual.relations.relation import Link, Relation
from millbench.methods.residual.sample import Sample
from millbench.methods.residual.signals import Signal, largest, only

_SERVO_LAGS_S = (0.05, 0.15, 0.5)
_VALVE_LAGS_S = (0.3, 1.0, 2.0, 4.0)
_BITE_S = 1.0
_TRICKLE_M3H, _LIGHT_KN = 10.0, 100.0
# This far ahead of its average is hard to follow.
_BUSY = {"gap": 0.01, "speed": 0.003, "bending": 0.01, "spray": 0.05, "looper": 0.15}

_follows = partial(Relation, charts=("spike", "level", "noise"), link=Link.DIRECT, any_product=True)


def actuator_relations(sample: Sample) -> Iterator[Relation]:
    bitten = sample.loaded_s > _BITE_S
    for name, unit, calm in (("gap", "mm", bitten), ("speed", "mps", sample.steady), ("bending", "kn", bitten)):
        channels = (f"f{{}}_{name}_{unit}", f"f{{}}_{name}_command_{unit}")
        actual, command = map(sample.channel, channels)
        leads = [command.lead(lag_s) for lag_s in _SERVO_LAGS_S]
        # Speeds and jacks err by a share of their reading.
        size = {"gap": 1.0, "speed": command, "bending": only(calm, command).first().at_least(_LIGHT_KN)}[name]
        size = size * _slack(leads[1] / size / _BUSY[name], 0.2)
        error = only(calm, actual - command) / size
        yield _follows(f"{name} follows its command", channels, error, [each / size for each in leads])

    flow, command = sample.channel("isc{}_flow_m3h"), sample.channel("isc{}_command_m3h")
    size = command.at_least(command.smoothed(2.0)) + _TRICKLE_M3H
    leads = [command.lead(lag_s) for lag_s in _VALVE_LAGS_S]
    size = size * _slack(leads[1] / size / _BUSY["spray"], 1.0)
    error = only(sample.loaded, flow - command) / size
    yield _follows("spray follows its command", ("isc{}_flow_m3h",), error, [each / size for each in leads])

    begun = largest(sample.loaded).summed() > 0  # until then the rolls may move
    yield _follows("shift is as set up", ("f{}_shift_mm",), only(begun, sample.off("shift_mm")), charts=("level",))

    # A looper is a damped mass: what it does not push into the strip goes into moving it.
    angle, tension = sample.channel("f{}_looper_deg"), only(sample.threaded, sample.channel("f{}_tension_mpa"))
    moves = [angle - earlier for earlier in angle.lags(4)]
    suspects = ("f{}_tension_mpa", "f{}_looper_deg")
    slack = _slack(angle.lead(0.15) / _BUSY["looper"], 1.0)
    terms = [1 / slack, *(each / slack for each in moves)]
    yield _follows("looper holds its tension", suspects, tension / slack, terms, fit_lag_s=0.2, any_product=False)
    height, charts = only(sample.steady & sample.steady.after(0.0), angle).smoothed(0.3), ("step", "noise", "stillness")
    yield Relation("looper keeps its height", suspects[::-1], height, (), charts, Link.SYMPTOM)


def _slack(busy: Signal, lag_s: float) -> Signal:
    """A model of an actuator errs in proportion to how fast its command has been moving."""
    slack: Signal = np.sqrt(1 + (busy * busy).at_least((busy * busy).smoothed(lag_s)))
    return slack
