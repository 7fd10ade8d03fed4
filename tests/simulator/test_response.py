"""Influence coefficients against a direct solution of the gaugemeter equation with the equivalent stiffness."""

import pytest
from scipy.optimize import brentq

from millbench.simulator.physics.roll_bite import solve_force

INPUTS = {
    "f{n}_speed_mps": ("speed_mps", 0.01),
    "f{n}_entry_thickness_mm": ("entry_mm", 0.005),
    "f{n}_temperature_c": ("entry_c", 1.0),
    "f{n}_tension_mpa": ("front_tension_mpa", 1.0),
    "f{before}_tension_mpa": ("back_tension_mpa", 1.0),
    "f{n}_gap_mm": (None, 0.01),
}


@pytest.mark.parametrize("n", [2, 3, 6])
@pytest.mark.parametrize("channel", INPUTS)
def test_a_coefficient_is_the_change_in_exit_thickness(reference, n, channel):
    nominal, spec = reference.mill.nominal(reference.product), reference.mill.spec.stands[n - 1]
    usual, (field, step) = nominal.schedule.passes[n - 1], INPUTS[channel]
    stiffness = spec.modulus_kn_per_mm / (1 - spec.agc_alpha)

    def imbalance_mm(thicker_mm):
        moved = nominal.schedule.copy().passes[n - 1]
        moved["exit_mm"] += thicker_mm
        if field:
            moved[field] += step
        assert solve_force(moved)
        return (0 if field else step) + (moved.force_kn - usual.force_kn) / stiffness - thicker_mm

    coefficient = nominal.response.influence[n - 1].coefficients[channel.format(n=n, before=n - 1)]
    assert coefficient == pytest.approx(brentq(imbalance_mm, -0.05, 0.05) / step, rel=0.02)
