"""The roll bite: mass flow, the gaugemeter equation, and the laws of force and torque, each linear about a product.

The AGC sets the gap from the force, so a fit of either on the other would learn the controller and not the strip.
The laws take a pass's reduction from the speeds instead.
"""

from collections.abc import Iterator

from millbench.methods.residual.readings import Readings, before, log, only
from millbench.methods.residual.relations.relation import SLOW, Link, Relation

_FORCE = ("f{}_force_kn", "f{}_gap_mm")
_SKID_LAGS_S = (2.0, 5.0, 12.0)


def rolling_relations(readings: Readings) -> Iterator[Relation]:
    memory, carried, steady = readings.memory, readings.strip.carried, readings.steady
    gap, entry, heat = (readings.rolling(name) for name in ("gap_mm", "entry_thickness_mm", "temperature_c"))
    force, speed = (log(readings.rolling(name)) for name in ("force_kn", "speed_mps"))
    front = readings.rolling("tension_mpa")
    back, strain = before(front), speed - before(speed)
    loop_rate = before(memory.change(readings.rolling("looper_deg")))
    fed = steady & before(steady, False)

    # Thickness times speed is the same on both sides of a bite, but for slip and what the looper takes up.
    slip = [speed, front, back, *(before(each) for each in (gap, force, entry, back))]
    terms = [gap, force, loop_rate, *(before(carried(each)) for each in (gap, force, speed)), *slip]
    yield Relation("mass flow", _FORCE, only(fed, strain), terms, (*SLOW, "noise"), fit_lag_s=0.7)

    # How hard and how hot a piece is shows in the force that it took at the stand before.
    reduction = [strain, loop_rate, speed, entry, front, back]
    water = memory.smoothed(readings.channel("isc{}_flow_m3h"), 0.5)
    upstream = [before(carried(each)) for each in (force, water, *reduction)]
    yield Relation("force law", _FORCE, only(fed, force), [*reduction, heat, *upstream], fit_lag_s=1.0)

    rolled_s = readings.strip.loaded_s[:, :1]
    terms = [each[:, :1] for each in (memory.first(gap), speed, entry, front)]
    terms += [readings.channel("rdt_c"), readings.channel("fet_c"), rolled_s, readings.fact("carbon_pct")]
    yield Relation("first force law", ("f1_force_kn", "f1_gap_mm"), force[:, :1], terms, fit_lag_s=1.0)

    torque, terms = log(readings.rolling("torque_knm")), [force, gap, entry, speed, front, back]
    yield Relation("torque law", ("f{}_torque_knm",), only(steady, torque), terms, fit_lag_s=0.5)

    side = readings.rolling("side_force_kn") / readings.rolling("force_kn")
    yield Relation("no side force", ("f{}_side_force_kn",), side, any_product=True)

    suspects = (readings.names("f{}_gap_mm")[-1], "thickness_mm")
    terms = [*(each[:, -1:] for each in (force, speed, heat, back)), entry[:, readings.monitored][:, :1], rolled_s]
    gap = only(steady, gap)[:, -1:]
    yield Relation("exit thickness holds", suspects, gap, terms, ("step",), Link.SYMPTOM, fit_lag_s=1.0)

    yield _thickness_by_mass_flow(readings)


def _thickness_by_mass_flow(readings: Readings) -> Relation:
    """The monitor AGC holds the X-ray gauge's reading, and the mass flow from each stand shows the thickness itself."""
    force, speed, entry = (log(readings.rolling(name)) for name in ("force_kn", "speed_mps", "entry_thickness_mm"))
    thickness = (entry[:, 1:] + speed[:, :-1] - speed[:, -1:]).sum(axis=1, keepdims=True)
    # Skid marks pass the loops in part, and show in the force that the same piece took at the first stand.
    hardness = readings.strip.delivered(force[:, :1], stand=0)
    skids = [hardness, *(readings.memory.lead(hardness, lag_s) for lag_s in _SKID_LAGS_S)]
    terms = [*force.T[..., None], *skids, speed[:, -1:], readings.strip.loaded_s[:, :1]]
    target = only(readings.steady[:, -1:] & readings.loaded[:, :1], thickness)
    return Relation("mass flow gives the usual thickness", ("thickness_mm",), target, terms, SLOW, Link.SYMPTOM, 1.0)
