"""Thermal crown and wear of the work rolls, on the diameter at the middle of the barrel."""

from math import exp

import numpy as np

from millbench.records.arrays import Floats
from millbench.simulator.compiled import inlined
from millbench.simulator.physics.heat import ROLL_C
from millbench.simulator.spec import LineSpec, StandSpec

_USUAL_DUTY = 0.4  # share of the time with strip in the stand, at which rolls settle at their warm crown
_USUAL_STRIP_C = 920.0
_USUAL_WIDTH_MM = 1280.0
_GROOVE_SHARE = 0.6
_GROOVE_WIDTH_MM = 10.0


@inlined
def settled_thermal_um(stand: StandSpec, strip_c: float, heat: float) -> float:
    """Under endless strip. ``heat`` is 1 with the roll cooling in order."""
    return heat * stand.warm_crown_um * (strip_c - ROLL_C) / (_USUAL_DUTY * (_USUAL_STRIP_C - ROLL_C))


@inlined
def thermal_growth_um_per_s(line: LineSpec, stand: StandSpec, thermal_um: float, strip_c: float, heat: float) -> float:
    return (settled_thermal_um(stand, strip_c, heat) - thermal_um) / line.thermal_crown_lag_s


def thermal_crown_kept(line: LineSpec, idle_s: float) -> float:
    return exp(-idle_s / line.thermal_crown_lag_s)


@inlined
def wear_um_per_s(stand: StandSpec, force_kn: float, width_mm: float, speed_mps: float) -> float:
    """Archard's law: load per width times distance."""
    return stand.wear_um_per_mn_km * 1e-6 * force_kn * speed_mps * _USUAL_WIDTH_MM / width_mm


def groove_um(wear_um: Floats, shift_step_mm: Floats) -> Floats:
    """The part of a coil's wear that deepens the last coil's edge groove, unless the rolls shifted away from it."""
    return _GROOVE_SHARE * wear_um * np.exp(-np.abs(shift_step_mm) / _GROOVE_WIDTH_MM)
