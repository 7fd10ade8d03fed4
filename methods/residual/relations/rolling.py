"""The roll bite: mass flow, the gaugemeter equation, and the laws of force and torque, each linear about a product.

The AGC sets the gap from the force, so a fit of either on the other would learn the controller and not the strip.
The laws take a pass's reduction from the speeds instead.
"""

from collections.abc import Iterator

from millbench.methods.residual.relations.relation import SLOW, Link, Relation
from millbench.methods.residual.sample import Sample
from millbench.methods.residual.signals import log, only

_FORCE = ("f{}_force_kn", "f{}_gap_mm")
_SKID_LAGS_S, _TRIM_LAGS_S = (2.0, 5.0, 12.0), (0.3, 1.0)


def rolling_relations(sample: Sample) -> Iterator[Relation]:
    carried, steady = sample.carried, sample.steady
    gap, entry, heat = (sample.rolling(name) for name in ("gap_mm", "entry_thickness_mm", "temperature_c"))
    force, speed = (log(sample.rolling(name)) for name in ("force_kn", "speed_mps"))
    front = sample.rolling("tension_mpa")
    back, strain = front.before(), speed - speed.before()
    loop_rate = sample.rolling("looper_deg").change().before()
    fed = steady & steady.before(0.0)

    # Thickness times speed is the same on both sides of a bite, but for slip and what the looper takes up.
    slip = [speed, front, back, *(each.before() for each in (gap, force, entry, back))]
    terms = [gap, force, loop_rate, *map(carried, (gap, force, speed)), *slip]
    yield Relation("mass flow", _FORCE, only(fed, strain), terms, (*SLOW, "noise"), fit_lag_s=0.7)

    # How hard and how hot a piece is shows in the force that it took at the stand before.
    reduction = [strain, loop_rate, speed, entry, front, back]
    upstream = map(carried, (force, sample.channel("isc{}_flow_m3h").smoothed(0.5), *reduction))
    yield Relation("force law", _FORCE, only(fed, force), [*reduction, heat, *upstream], fit_lag_s=1.0)

    rolled_s = sample.loaded_s[0]
    terms = [each[0] for each in (gap.first(), speed, entry, front)]
    terms += [sample.channel("rdt_c"), sample.channel("fet_c"), rolled_s, sample.fact("carbon_pct")]
    yield Relation("first force law", ("f1_force_kn", "f1_gap_mm"), force[0], terms, fit_lag_s=1.0)

    torque, terms = log(sample.rolling("torque_knm")), [force, gap, entry, speed, front, back]
    yield Relation("torque law", ("f{}_torque_knm",), only(steady, torque), terms, SLOW, Link.SYMPTOM, 0.5)

    side = sample.rolling("side_force_kn") / sample.rolling("force_kn")
    levelling = sample.channel("f{}_levelling_trim_mm") / sample.rolling("force_kn")
    yield Relation("no side force", ("f{}_side_force_kn",), side, [levelling, levelling.before()], any_product=True)

    suspects = (sample.names("f{}_gap_mm")[-1], "thickness_mm")
    terms = [*(each[-1] for each in (force, speed, heat, back)), entry[sample.monitored][0], rolled_s]
    yield Relation("exit thickness holds", suspects, only(steady, gap)[-1], terms, ("step",), Link.SYMPTOM, 1.0)

    yield _thickness_by_mass_flow(sample)
    yield _thickness_by_gaugemeter(sample)


def _thickness_by_mass_flow(sample: Sample) -> Relation:
    """The monitor AGC holds the X-ray gauge's reading, and the mass flow from each stand shows the thickness itself."""
    force, speed, entry = (log(sample.rolling(name)) for name in ("force_kn", "speed_mps", "entry_thickness_mm"))
    thickness = sum(entry[1:] + speed[:-1] - speed[-1])
    # Skid marks pass the loops in part, and show in the force that the same piece took at the first stand.
    hardness = sample.delivered(force[0])
    terms = [*force, hardness, *map(hardness.lead, _SKID_LAGS_S), speed[-1], sample.loaded_s[0]]
    target = only(sample.steady[-1] & sample.loaded[0], thickness)
    return Relation("mass flow gives the usual thickness", ("thickness_mm",), target, terms, SLOW, Link.SYMPTOM, 1.0)


def _thickness_by_gaugemeter(sample: Sample) -> Relation:
    """The monitor's trim moves as fast as the X-ray gauge reads off. So its rate tells the reading, gauge or none."""
    last = {name: sample.rolling(name)[-1] for name in ("gap_mm", "force_kn", "speed_mps", "bending_kn")}
    gap, *stretch = (sample.delivered(sample.rolling(name))[-1] for name in last)
    moving = (sample.rolling("gap_command_mm")[-1], last["force_kn"], last["speed_mps"])
    terms = [*stretch, *(each.lead(lag_s) for each in moving for lag_s in _TRIM_LAGS_S)]
    target, suspects = only(sample.steady[-1] & sample.loaded[0], gap), ("thickness_mm", sample.names(_FORCE[1])[-1])
    return Relation("monitor AGC answers the thickness", suspects, target, terms, ("step",), Link.SYMPTOM, 1.0)
