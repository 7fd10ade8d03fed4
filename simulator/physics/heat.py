"""Temperature of the strip, as one mean through its thickness."""

from math import exp

from millbench.simulator.compiled import inlined
from millbench.simulator.physics.flow_stress import KELVIN, PLANE_STRAIN
from millbench.simulator.physics.roll_bite import Bite
from millbench.simulator.spec import LineSpec

STEFAN_BOLTZMANN = 5.67e-8
HEAT_CAPACITY_J_M3K = 7600.0 * 650.0
AMBIENT_C = 30.0
ROLL_C = 60.0
_HEAT_J_M2K_PER_MM = HEAT_CAPACITY_J_M3K / 1000.0


@inlined
def air_cooled_c(line: LineSpec, temperature_c: float, thickness_mm: float, duration_s: float) -> float:
    """Radiation and convection from both faces. A negative duration looks back in time."""
    kelvin = temperature_c + KELVIN
    radiated = line.emissivity * STEFAN_BOLTZMANN * (kelvin**4 - (AMBIENT_C + KELVIN) ** 4)
    convected = line.convection_w_m2k * (temperature_c - AMBIENT_C)
    linear_k = 2.0 * (radiated + convected) * duration_s / (_HEAT_J_M2K_PER_MM * thickness_mm)
    # Pade form of the fourth-power law's exact solution, T (1 + 3 linear / T)^(-1/3).
    return temperature_c - linear_k * (3.0 * kelvin + linear_k) / (3.0 * kelvin + 7.0 * linear_k)


@inlined
def water_cooled_c(temperature_c: float, thickness_mm: float, speed_mps: float, strength_w_mk: float) -> float:
    """A header's strength is its heat transfer coefficient times the length that it wets."""
    kept = exp(-2.0 * strength_w_mk / (_HEAT_J_M2K_PER_MM * thickness_mm * speed_mps))
    return AMBIENT_C + (temperature_c - AMBIENT_C) * kept


@inlined
def descaled_c(line: LineSpec, fet_c: float, bar_mm: float, speed_mps: float, descaler_w_mk: float) -> float:
    """From the entry pyrometer to the first stand, with the descaler half way."""
    half_way_s = 0.5 * line.entry_pyrometer_m / speed_mps
    wetted_c = water_cooled_c(air_cooled_c(line, fet_c, bar_mm, half_way_s), bar_mm, speed_mps, descaler_w_mk)
    return air_cooled_c(line, wetted_c, bar_mm, half_way_s)


@inlined
def interstand_c(
    line: LineSpec, temperature_c: float, thickness_mm: float, duration_s: float, speed_mps: float, spray_level: float
) -> float:
    """From one stand to the next: air, then the spray."""
    aired_c = air_cooled_c(line, temperature_c, thickness_mm, duration_s)
    return water_cooled_c(aired_c, thickness_mm, speed_mps, spray_level * line.spray_w_mk)


@inlined
def work_heat_k(line: LineSpec, bite: Bite) -> float:
    """Mean pressure times true reduction, of which a share stays in the strip."""
    pressure_pa = 1e9 * bite.force_kn / (bite.width_mm * bite.contact_mm)
    return line.work_to_heat * pressure_pa * bite.strain / (PLANE_STRAIN * HEAT_CAPACITY_J_M3K)


@inlined
def roll_chill_k(line: LineSpec, bite: Bite) -> float:
    mean_thickness_mm = (bite.entry_mm + 2.0 * bite.exit_mm) / 3.0
    contact_j_m2k = 2.0 * line.roll_contact_w_m2k * bite.contact_mm / 1000.0
    kept = exp(-contact_j_m2k / (bite.speed_mps * _HEAT_J_M2K_PER_MM * mean_thickness_mm))
    return (bite.entry_c - ROLL_C) * (1.0 - kept)
