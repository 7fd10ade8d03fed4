"""Temperature of the strip, as one mean through its thickness. Pyrometers see its surface, which is colder."""

from math import exp, pi, sqrt

from millbench.simulator.compiled import inlined
from millbench.simulator.physics.flow_stress import KELVIN, PLANE_STRAIN
from millbench.simulator.physics.roll_bite import Bite
from millbench.simulator.spec import LineSpec

STEFAN_BOLTZMANN = 5.67e-8
HEAT_CAPACITY_J_M3K = 7600.0 * 650.0
AMBIENT_C = 30.0
ROLL_C = 60.0
_HEAT_J_M2K_PER_MM = HEAT_CAPACITY_J_M3K / 1000.0
_MOMENT_S = 0.01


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
def surface_lag_k(line: LineSpec, temperature_c: float, thickness_mm: float) -> float:
    """Mean less surface, in air. A plate that cools steadily holds a parabola, and its surface leads by h^2 / 12 a."""
    lead_s = HEAT_CAPACITY_J_M3K * (thickness_mm / 1000.0) ** 2 / (12.0 * line.conductivity_w_mk)
    return lead_s * (temperature_c - air_cooled_c(line, temperature_c, thickness_mm, _MOMENT_S)) / _MOMENT_S


@inlined
def water_cooled_c(temperature_c: float, thickness_mm: float, speed_mps: float, strength_w_mk: float) -> float:
    """A header's strength is its heat transfer coefficient times the length that it wets."""
    kept = exp(-2.0 * strength_w_mk / (_HEAT_J_M2K_PER_MM * thickness_mm * speed_mps))
    return AMBIENT_C + (temperature_c - AMBIENT_C) * kept


@inlined
def descaled_c(line: LineSpec, fet_c: float, bar_mm: float, speed_mps: float, descaler_w_mk: float) -> float:
    """From the entry pyrometer's reading to the mean at the first stand, with the descaler half way."""
    mean_c = fet_c + surface_lag_k(line, fet_c, bar_mm)
    half_way_s = 0.5 * line.entry_pyrometer_m / speed_mps
    wetted_c = water_cooled_c(air_cooled_c(line, mean_c, bar_mm, half_way_s), bar_mm, speed_mps, descaler_w_mk)
    return air_cooled_c(line, wetted_c, bar_mm, half_way_s)


@inlined
def interstand_c(
    line: LineSpec, temperature_c: float, thickness_mm: float, duration_s: float, speed_mps: float, spray_level: float
) -> float:
    """From one stand to the next: air, then the spray, and the roll coolant and strip sprays that always run."""
    aired_c = air_cooled_c(line, temperature_c, thickness_mm, duration_s)
    return water_cooled_c(aired_c, thickness_mm, speed_mps, spray_level * line.spray_w_mk + line.stand_water_w_mk)


@inlined
def delivered_c(
    line: LineSpec, temperature_c: float, thickness_mm: float, duration_s: float, speed_mps: float
) -> float:
    """From the last stand to what the exit pyrometer sees."""
    mean_c = interstand_c(line, temperature_c, thickness_mm, duration_s, speed_mps, 0.0)
    return mean_c - surface_lag_k(line, mean_c, thickness_mm)


@inlined
def work_heat_k(line: LineSpec, bite: Bite) -> float:
    """Mean pressure times true reduction, of which a share stays in the strip."""
    pressure_pa = 1e9 * bite.force_kn / (bite.width_mm * bite.contact_mm)
    return line.work_to_heat * pressure_pa * bite.strain / (PLANE_STRAIN * HEAT_CAPACITY_J_M3K)


@inlined
def roll_chill_k(line: LineSpec, bite: Bite) -> float:
    """Heat crosses the scale, and must also be conducted through the skins of strip and roll.

    Two steel bodies in perfect contact for a time t pass heat as if through a resistance of sqrt(pi t / (k rho c))
    (Carslaw and Jaeger). That limits the slow first stands, and the scale limits the fast last ones.
    """
    contact_s = bite.contact_mm / (1000.0 * bite.speed_mps)
    skins_m2k_w = sqrt(pi * contact_s / (line.conductivity_w_mk * HEAT_CAPACITY_J_M3K))
    transfer_w_m2k = line.roll_contact_w_m2k / (1.0 + line.roll_contact_w_m2k * skins_m2k_w)
    mean_thickness_mm = (bite.entry_mm + 2.0 * bite.exit_mm) / 3.0
    kept = exp(-2.0 * transfer_w_m2k * contact_s / (_HEAT_J_M2K_PER_MM * mean_thickness_mm))
    return (bite.entry_c - ROLL_C) * (1.0 - kept)
