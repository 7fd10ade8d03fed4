"""The strip between two stands as a spring, and the looper as a mass that presses on it."""

from math import pi

from millbench.simulator.compiled import inlined
from millbench.simulator.kernel.records import Cobble, Plant, Span
from millbench.simulator.limits import clip, remaining, within
from millbench.simulator.physics.looper import tension_mpa_per_mm

_BREAKING_SHARE = 0.8  # of the yield stress in the bite
_RUNAWAY_SLACK_MM = 1000.0
_RAISE_BOOST_S = 2.0


@inlined
def is_threaded(plant: Plant, index: int) -> bool:
    return plant.stations[index].loaded and plant.stations[index + 1].loaded


@inlined
def _swing_looper(plant: Plant, span: Span, push_mpa: float, friction_mpa: float, step_s: float) -> None:
    """Forces are given as the tension that would balance them."""
    line = plant.line
    frequency_per_s = 2.0 * pi * line.looper_mode_hz
    rate_per_mpa = step_s * frequency_per_s**2 / tension_mpa_per_mm(line)
    rate_mm_per_s = span.loop_rate_mm_per_s + rate_per_mpa * (push_mpa - span.tension_mpa)
    rate_mm_per_s -= within(rate_mm_per_s, rate_per_mpa * friction_mpa)
    rate_mm_per_s /= 1.0 + 2.0 * line.looper_damping * frequency_per_s * step_s
    loop_mm = clip(span.loop_mm + rate_mm_per_s * step_s, 0.0, plant.looper.top_loop_mm)
    span.loop_mm, span.loop_rate_mm_per_s = loop_mm, (loop_mm - span.loop_mm) / step_s


@inlined
def stretch_span(plant: Plant, index: int, step_s: float) -> None:
    span, condition = plant.spans[index], plant.conditions[index]
    before, after = plant.stands[index], plant.stands[index + 1]
    push_mpa = plant.specs[index].tension_mpa * (1.0 + condition.tension)
    if not is_threaded(plant, index):
        span.tension_mpa = 0.0
        _swing_looper(plant, span, -push_mpa, 0.0, step_s)
    else:
        # Extra torque throws the looper up to catch the strip, which it strikes: the tension peak at threading.
        boost = plant.control.looper_raise_boost * remaining(plant.stations[index + 1].loaded_s / _RAISE_BOOST_S)
        _swing_looper(plant, span, push_mpa * (1.0 + boost), condition.looper_friction * push_mpa, step_s)
        span.slack_mm += 1000.0 * (before.exit_speed_mps - plant.stations[index + 1].strip_speed_mps) * step_s
        # Tension feeds slack through slip and thinning within one step at high speed, so that part is implicit.
        slack_mm_per_mpa = 1000.0 * before.exit_speed_mps * plant.gains[index].slack_per_mpa * step_s
        stretch_mm = span.loop_mm - span.slack_mm + slack_mm_per_mpa * span.tension_mpa
        tension_mpa = max(stretch_mm / (1.0 / tension_mpa_per_mm(plant.line) + slack_mm_per_mpa), 0.0)
        span.slack_mm += slack_mm_per_mpa * (tension_mpa - span.tension_mpa)
        span.tension_mpa = tension_mpa
        if tension_mpa > _BREAKING_SHARE * after.yield_mpa:
            plant.master.cobble, plant.master.cobble_stand = Cobble.STRIP_BREAK.value, index + 1
        elif span.slack_mm > _RUNAWAY_SLACK_MM:
            plant.master.cobble, plant.master.cobble_stand = Cobble.RUNAWAY_LOOP.value, index + 1
    before.front_tension_mpa = after.back_tension_mpa = span.tension_mpa
