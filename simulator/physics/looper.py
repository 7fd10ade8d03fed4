"""Geometry of a looper midway between two stands. The loop is the strip's length beyond the straight line."""

from math import asin, degrees, radians, sin, sqrt

from millbench.simulator.compiled import inlined
from millbench.simulator.spec import LineSpec

TOP_STOP_DEG = 60.0


def loop_mm(line: LineSpec, angle_deg: float) -> float:
    lift_m = line.looper_arm_m * sin(radians(angle_deg))
    return 2000.0 * lift_m**2 / line.stand_spacing_m


@inlined
def looper_deg(line: LineSpec, loop_length_mm: float) -> float:
    return degrees(asin(sqrt(loop_length_mm * line.stand_spacing_m / 2000.0) / line.looper_arm_m))


@inlined
def tension_mpa_per_mm(line: LineSpec) -> float:
    """Hooke's law for the strip between two stands."""
    return line.strip_modulus_mpa / (1000.0 * line.stand_spacing_m)
