"""Single flat passes of the reference case in PyRoll, an open rolling simulator. Needs the ``bench`` extra.

The passes have no tension and none of the fitted constants. PyRoll gets the mill's plane-strain yield stress as a
constant. Its force is Lippmann and Mahrenholz's, a different theory from Sims'. Its heat of rolling goes with that
force, takes the von Mises strain where the mill takes the true reduction, and keeps 95 % of the work, not 90 %.
"""

from collections.abc import Iterator
from typing import Any

import pyroll.hitchcock_roll_flattening
import pyroll.integral_thermal
import pyroll.lippmann_mahrenholz_force_torque  # noqa: F401  (importing a plug-in switches it on)
from pyroll.core import FlatGroove, Profile, Roll, RollPass, Transport
from pyroll.misaka_flow_stress import flow_stress

from millbench.benchmarks.validation.check import Basis, ValueCheck
from millbench.benchmarks.validation.steady_values import reference_case
from millbench.simulator.compiled import plain
from millbench.simulator.physics.flow_stress import KELVIN, misaka_mpa
from millbench.simulator.physics.heat import air_cooled_c, roll_chill_k, work_heat_k
from millbench.simulator.physics.roll_bite import solve_force
from millbench.simulator.setup.schedule import SolveError
from millbench.simulator.spec import MillSpec
from millbench.simulator.steady import Pass

_STANDS = (1, 4, 7)
_PYROLL_OFFSET = 0.1  # which its flow stress adds to strain and to strain rate
_STEEL = {"density": 7600.0, "specific_heat_capacity": 650.0}
_ROLLS = {"elastic_modulus": 210e9, "poissons_ratio": 0.3, "temperature": 60.0 + KELVIN}
_CONTACT_W_M2K, _AMBIENT_K = 30e3, 30.0 + KELVIN
# What an independent implementation of the mill's equations found against PyRoll, plus one unit of its last digit.
# Force and heat are PyRoll's excess, in per cent: the middle and half the width of the range.
_CONTACT_SHARE, _AIR_SHARE, _CHILL_SHARE = 0.03, 0.04, 0.05
_FORCE_EXCESS_PCT, _HEAT_EXCESS_PCT = (13.0, 3.0), (35.5, 2.5)


def pyroll_passes(spec: MillSpec) -> Iterator[ValueCheck]:
    case, by_stand = reference_case(spec), []
    for stand in _STANDS:
        step = case.passes[stand - 1]
        step.hardness, step.carried_strain, step.back_tension_mpa, step.front_tension_mpa = 1.0, 0.0, 0.0, 0.0
        if not plain(solve_force)(step):
            raise SolveError(stand)
        by_stand.append(_compare(spec, step, f"F{stand}"))
    for same_quantity in zip(*by_stand, strict=True):
        yield from same_quantity


def _compare(spec: MillSpec, step: Pass, place: str) -> Iterator[ValueCheck]:
    def same(quantity: str, ours: float, theirs: float, share: float) -> ValueCheck:
        note = f"{100 * (ours / theirs - 1):+.1f} %"
        return ValueCheck(quantity, place, Basis.RECOMPUTED, ours, theirs, share * abs(theirs), note)

    def excess(quantity: str, unit: str, ours: float, theirs: float, expected_pct: tuple[float, float]) -> ValueCheck:
        name, note = f"PyRoll's excess in {quantity} (%)", f"{ours:.5g} against {theirs:.5g} {unit}"
        return ValueCheck(name, place, Basis.RECOMPUTED, 100.0 * (theirs / ours - 1.0), *expected_pct, note)

    rate_per_s = 1000.0 * step.strain * step.speed_mps / step.contact_mm
    stress_pa = flow_stress(
        {"C": step.carbon_pct}, step.strain - _PYROLL_OFFSET, rate_per_s - _PYROLL_OFFSET, step.entry_c + KELVIN
    )
    ours_mpa = plain(misaka_mpa)(step.carbon_pct, step.entry_c, step.strain, rate_per_s)
    yield same("Misaka's flow stress (MPa)", ours_mpa, stress_pa / 1e6, 1e-4)

    rolled = _roll_pass(step)
    yield same("contact length (mm)", step.contact_mm, 1000.0 * rolled.roll.contact_length, _CONTACT_SHARE)
    chill_k, heat_k = plain(roll_chill_k)(spec.line, step), plain(work_heat_k)(spec.line, step)
    yield same("loss to the rolls (K)", chill_k, -rolled.temperature_change_by_contact, _CHILL_SHARE)
    travel_s = spec.line.stand_spacing_m / step.speed_mps
    aired_k = step.entry_c - plain(air_cooled_c)(spec.line, step.entry_c, step.exit_mm, travel_s)
    table = Transport(duration=travel_s, environment_temperature=_AMBIENT_K)
    table.solve(_strip(step, step.exit_mm))
    yield same("loss to the air over one span (K)", aired_k, -table.temperature_change, _AIR_SHARE)
    yield excess("roll force", "kN", step.force_kn, rolled.roll_force / 1000.0, _FORCE_EXCESS_PCT)
    yield excess("heat of rolling", "K", heat_k, rolled.temperature_change_by_deformation, _HEAT_EXCESS_PCT)


def _strip(step: Pass, thickness_mm: float) -> Any:
    return Profile.box(
        height=thickness_mm / 1000.0,
        width=step.width_mm / 1000.0,
        temperature=step.entry_c + KELVIN,
        strain=0.0,
        flow_stress=1e6 * step.yield_mpa,
        **_STEEL,
    )


def _roll_pass(step: Pass) -> Any:
    roll = Roll(
        groove=FlatGroove(usable_width=step.width_mm / 1000.0),
        nominal_radius=step.roll_radius_mm / 1000.0,
        contact_heat_transfer_coefficient=_CONTACT_W_M2K,
        **_ROLLS,
    )
    # Given as a speed: PyRoll would multiply a rotational frequency by the flattened radius.
    roll_pass = RollPass(roll=roll, gap=step.exit_mm / 1000.0, velocity=step.speed_mps, rotation=False)
    roll_pass.solve(_strip(step, step.entry_mm))
    return roll_pass
