"""Resistance of hot carbon steel to deformation (Misaka and Yoshimoto)."""

from math import exp, log

from millbench.simulator.compiled import inlined
from millbench.simulator.spec import LineSpec

PLANE_STRAIN = 1.1547  # 2 / sqrt(3), von Mises
KELVIN = 273.15
_MPA_PER_KGF_MM2 = 9.80665
_LOG_2 = log(2.0)


@inlined
def misaka_mpa(carbon_pct: float, temperature_c: float, strain: float, strain_rate_per_s: float) -> float:
    """Flow stress, averaged over a pass that starts from annealed steel and ends at this strain."""
    composition = 0.126 - 1.75 * carbon_pct + 0.594 * carbon_pct**2
    activation_k = 2851.0 + 2968.0 * carbon_pct - 1120.0 * carbon_pct**2
    hardening = 0.21 * log(strain) + 0.13 * log(strain_rate_per_s)
    return _MPA_PER_KGF_MM2 * exp(composition + activation_k / (temperature_c + KELVIN) + hardening)


@inlined
def pass_mean_mpa(
    carbon_pct: float, temperature_c: float, carried_strain: float, strain: float, strain_rate_per_s: float
) -> float:
    """Mean flow stress of a pass that starts with strain left over from the one before."""
    total = carried_strain + strain
    over_total_mpa = misaka_mpa(carbon_pct, temperature_c, total, strain_rate_per_s)
    if carried_strain <= 0.0:
        return over_total_mpa
    over_carried_mpa = misaka_mpa(carbon_pct, temperature_c, carried_strain, strain_rate_per_s)
    return (total * over_total_mpa - carried_strain * over_carried_mpa) / strain


@inlined
def unsoftened_strain(line: LineSpec, strain: float, duration_s: float) -> float:
    """Steel softens between passes, by Avrami's law with an exponent of 1. The fast last spans leave it little time."""
    return strain * exp(-_LOG_2 * duration_s / line.strain_half_life_s)
