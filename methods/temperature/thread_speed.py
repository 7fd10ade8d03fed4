"""The paper's set-up formula, which treats the finishing mill as one stretch of cooling."""

from math import exp, log

from millbench.records.errors import InputError


def cooling_rate_mps(cooling_w_m2k: float, density_kg_m3: float = 7600.0, heat_j_kgk: float = 650.0) -> float:
    """Eq. 3. The paper calls it a Prandtl number, but it is a speed: both faces' cooling over the heat per volume."""
    return 2 * cooling_w_m2k / (density_kg_m3 * heat_j_kgk)


def finishing_temperature_c(
    fet_c: float, speed_mps: float, thickness_mm: float, length_m: float, rate_mps: float, water_c: float = 30.0
) -> float:
    """Eq. 1. Speed and thickness are the last stand's; ``length_m`` runs from the entry pyrometer to the exit one."""
    return water_c + (fet_c - water_c) * exp(-rate_mps * length_m / (thickness_mm / 1000 * speed_mps))


def thread_speed_mps(
    fet_c: float, fdt_c: float, thickness_mm: float, length_m: float, rate_mps: float, water_c: float = 30.0
) -> float:
    """Eq. 2: the last stand's speed at which the strip finishes at ``fdt_c``."""
    if not water_c < fdt_c < fet_c:
        raise InputError(
            f"No speed gives {fdt_c:g} C. Aim between the water's {water_c:g} C and the bar's {fet_c:g} C."
        )
    return -rate_mps * length_m / (thickness_mm / 1000 * log((fdt_c - water_c) / (fet_c - water_c)))
