"""The stand as a spring: the gaugemeter equation, h = S + (P - P0) / M - (oil - oil0)."""

from millbench.simulator.compiled import inlined
from millbench.simulator.spec import LineSpec, StandSpec

_ZEROING_SPEED_MPS = 3.0


@inlined
def oil_film_mm(line: LineSpec, speed_mps: float, force_kn: float) -> float:
    """Film in the backup bearings: q / (q + 1) of its limit, where q is speed over force (10 m/s at 10 MN is 1)."""
    return line.oil_film_mm * speed_mps / (speed_mps + force_kn / 1000.0)


@inlined
def oil_lift_mm(line: LineSpec, stand: StandSpec, speed_mps: float, force_kn: float) -> float:
    """How much the film closes the gap, compared with when the stand was zeroed."""
    return oil_film_mm(line, speed_mps, force_kn) - oil_film_mm(line, _ZEROING_SPEED_MPS, stand.zeroing_force_kn)


@inlined
def stretch_mm(stand: StandSpec, force_kn: float) -> float:
    return (force_kn - stand.zeroing_force_kn) / stand.modulus_kn_per_mm


@inlined
def equivalent_modulus_kn_per_mm(stand: StandSpec) -> float:
    """The stiffness that the strip feels once the gaugemeter AGC gives back alpha of the stretch."""
    return stand.modulus_kn_per_mm / (1.0 - stand.agc_alpha)
