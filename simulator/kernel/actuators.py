"""Cylinders, drives, bending jacks and spray valves follow their commands, late and within limits."""

from millbench.simulator.compiled import inlined
from millbench.simulator.condition import LineCondition, StandCondition
from millbench.simulator.kernel.records import Span, Stand
from millbench.simulator.limits import lagged, remaining, within
from millbench.simulator.spec import LineSpec

_PRESLIDING_MM = 0.03  # travel over which friction between chocks and housing builds up


@inlined
def move_stand(line: LineSpec, stand: Stand, condition: StandCondition, step_s: float) -> None:
    reachable_mm = stand.gap_command_mm + condition.cylinder_sag_mm_per_mn * stand.force_kn / 1000.0
    # A sticking valve breaks free at its dead band, and sticks again once it has nearly caught up.
    band_mm = condition.servo_dead_band_mm * (1.0 if stand.valve_stuck else 0.1)
    stand.valve_stuck = abs(reachable_mm - stand.gap_mm) < band_mm
    if not stand.valve_stuck:
        followed_mm = lagged(stand.gap_mm, reachable_mm, line.gap_lag_s + condition.cylinder_lag_s, step_s)
        moved_mm = within(followed_mm - stand.gap_mm, line.gap_rate_mm_per_s * step_s)
        stand.gap_mm += moved_mm
        stand.housing_friction = within(stand.housing_friction - moved_mm / _PRESLIDING_MM, 1.0)

    driven_mps = stand.speed_command_mps * (1.0 - condition.speed_loss)
    stand.speed_mps = lagged(stand.speed_mps, driven_mps, line.speed_lag_s, step_s)
    pressed_kn = stand.bending_command_kn * remaining(condition.bending_loss)
    stand.bending_kn = lagged(stand.bending_kn, pressed_kn, line.bending_lag_s, step_s)


@inlined
def spray_level(command: float, condition: StandCondition, line_condition: LineCondition) -> float:
    """The flow that a valve settles at, as a share of the full flow."""
    opening = command * remaining(condition.valve_stuck_shut)
    opening += min(condition.valve_stuck_open, 1.0) * (1.0 - opening)
    return opening * remaining(line_condition.water_pressure_loss)


@inlined
def move_valve(line: LineSpec, span: Span, settled_level: float, step_s: float) -> None:
    span.spray_level = lagged(span.spray_level, settled_level, line.valve_lag_s, step_s)
