"""Commands follow their control laws, and the slow loops have little to correct."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from millbench.methods.residual.program import Program
from millbench.methods.residual.relations.relation import SLOW, Link, Relation
from millbench.methods.residual.sample import Sample
from millbench.methods.residual.signals import Signal, largest, log, only
from millbench.records.arrays import Flags
from millbench.records.coil import Coil

_USUALLY_MONITORED = 3  # the last few stands, where the coils do not tell
_SHARED = 0.5  # a correlation with the last stand's trim
_ZOOM_LAG_S, _AGC_LAG_S = 2.0, 0.15
_PRESSES_S = 0.6
_LOCKED_S = 4.0  # by when an AGC has locked on, and the mill has begun to speed up

_law = partial(Relation, link=Link.DIRECT)


def controller_relations(sample: Sample) -> Iterator[Relation]:
    yield from _gap_commands(sample)
    yield from _bending_commands(sample)
    yield from _speed_commands(sample)
    yield _shape_set_up(sample)


def monitored_stands(sample: Sample, coils: Sequence[Coil]) -> Flags:
    """Those that share the monitor AGC's trim: what their own laws leave of their gap commands moves together."""
    stands, shared = np.arange(sample.line.stand_count), []
    program = Program(sample.trace, Signal.joined(*_locked(sample)).cells)
    for coil in coils:
        signals = sample.run(program, coil, {}).reshape(-1, 4, len(stands)).swapaxes(0, 1)
        recorded = np.isfinite(signals.sum(axis=0)).sum(axis=0) > 0
        command, force, speed, lagging = signals[:, np.isfinite(signals[..., recorded]).all(axis=(0, 2))]
        if recorded[-1] and len(command) * sample.line.sample_period_s > _LOCKED_S:
            terms = np.nan_to_num(np.stack([np.ones_like(force), force / force[0], speed, speed**2, lagging]).T)
            commands = np.nan_to_num(command.T[..., None])
            trims = (commands - terms @ (np.linalg.pinv(terms) @ commands))[..., 0]
            sizes = np.linalg.norm(trims, axis=1)
            shared.append(trims @ trims[-1] / (sizes * sizes[-1] + 1e-12))
    found = np.median(shared, axis=0) > _SHARED if shared else stands >= len(stands) - _USUALLY_MONITORED
    monitored: Flags = found | (stands == stands[-1])
    return monitored


def _locked(sample: Sample) -> list[Signal]:
    command, force, speed = (sample.channel(f"f{{}}_{name}") for name in ("gap_command_mm", "force_kn", "speed_mps"))
    lagging = speed[-1] - speed[-1].lead(_ZOOM_LAG_S)  # the gaps follow the mill's speed, late
    return [only(sample.loaded_s > _LOCKED_S, each) for each in (command, force, speed, lagging)]


def _gap_commands(sample: Sample) -> Iterator[Relation]:
    signals = [*_locked(sample), only(sample.loaded_s > _LOCKED_S, sample.channel("f{}_entry_thickness_mm"))]
    at_lock = [each.first() for each in signals]
    command, force, speed, lagging, entry = (now - then for now, then in zip(signals, at_lock, strict=True))
    master = only(sample.loaded_s > _LOCKED_S, sample.channel("f{}_speed_command_mps")[-1])
    zoom = [master - master.first(), *(master.lead(lag_s) for lag_s in (1.0, 3.0))]
    stretch = [force, force.lead(_AGC_LAG_S), entry]
    # The monitor's trim is not recorded, but the stands that share it show it to one another.
    stands, monitored = np.arange(len(command)), sample.monitored
    others = [
        each[other] * np.where(monitored & (stands != other), 1.0, np.nan)
        for each in (command, speed, *stretch)
        for other in stands[monitored]
    ]
    oil_film = [speed, speed * speed, speed * at_lock[1], speed * at_lock[2]]
    yield _law(
        "gap command obeys the AGC",
        ("f{}_gap_command_mm", "f{}_gap_mm"),
        only(sample.steady & ((sample.loaded_s[-1] > _LOCKED_S) | ~monitored), command),
        [*others, *stretch, *oil_film, *zoom, lagging],
        ("step", "noise"),
        fit_lag_s=0.4,
        resolution=2e-4,
        peers=int(monitored.sum()),
        then=lambda left: only(left.known(), left.previous()),  # the tail may be felt a sample before it shows
    )


def _bending_commands(sample: Sample) -> Iterator[Relation]:
    command, force = sample.rolling("bending_command_kn"), sample.rolling("force_kn")
    low_kn, high_kn = sample.limits("f{}_bending_kn")
    free = only(sample.steady & (command > low_kn) & (command < high_kn), command)
    # The controller reads the load cell by its own wire, so its command witnesses what the recorder logs.
    by_hand = sample.channel("f{}_operator_trim_kn")
    trimming = by_hand.repeats() * sample.line.sample_period_s < _PRESSES_S
    step = only(~trimming & ~((force.change() == 0) & (free.change() == 0)), free.change())
    terms = [force.change(), only(step.known(), force.change()).held().previous()]
    suspects: tuple[str, ...] = ("f{}_force_kn", "f{}_bending_command_kn")
    name = "bending command follows force"
    yield Relation(name, suspects, step, terms, ("spike", *SLOW), Link.RECORD, resolution=0.08, then=_to_and_fro)

    trim = only(sample.steady, command - sample.fact("f{}_setup_bending_kn"))[-1]
    terms = [(force - sample.fact("f{}_setup_force_kn"))[-1], *by_hand[-3:]]
    suspects = ("flatness_iu", sample.names("f{}_bending_command_kn")[-1])
    yield Relation("flatness needs little trim", suspects, trim, terms, ("level",), fit_lag_s=1.0)


def _to_and_fro(step: Signal) -> Signal:
    """Its size, unless the steps go one way, as those of an operator's trim do."""
    return only(abs(step.smoothed(_PRESSES_S)) < abs(step).smoothed(_PRESSES_S) / 2, abs(step))


def _speed_commands(sample: Sample) -> Iterator[Relation]:
    suspects = tuple(sample.names(f"f{{}}_{name}")[-1] for name in ("speed_command_mps", "speed_mps"))
    as_set_up = partial(_law, charts=("level",), any_product=True)
    command, entering = sample.channel(suspects[0]), sample.loaded[0]
    surplus = log(command / sample.fact("f{}_setup_speed_mps")[-1])
    threading = entering & ~sample.loaded[-1]
    yield as_set_up("thread speed is as set up", suspects, only(threading, surplus), resolution=1e-4)

    # Speed takes over the control of temperature once the sprays are shut or fully open.
    sprays, (least, most) = sample.channel("isc{}_command_m3h"), sample.limits("isc{}_flow_m3h")
    saturated = largest(sprays.known() & ~((sprays > np.maximum(least, 0)) & (sprays < most)))
    zooming = entering & (saturated.smoothed(0.5) < 0.01) & (sample.loaded_s[-1] > _LOCKED_S + _ZOOM_LAG_S)
    surplus = command.change() / sample.line.sample_period_s - sample.fact("setup_acceleration_mps2")
    # The mill slows as the tail leaves the first stand, whose station may show that late.
    surplus = surplus.lags(sample.skew_samples)[-1]
    # From one sample to the next, the command's last digit would count as acceleration.
    surplus = only(zooming.seconds() > _ZOOM_LAG_S, only(zooming, surplus).smoothed(_ZOOM_LAG_S))
    yield as_set_up("zoom is as set up", suspects, surplus, resolution=4e-4)


def _shape_set_up(sample: Sample) -> Relation:
    """The first stand makes most of the crown, so it is there that the set-up answers a wrong crown it has learned."""
    shift, bending = sample.fact("f{}_setup_shift_mm"), sample.fact("f{}_setup_bending_kn")
    first, terms = only(sample.loaded[0], shift[0]), [shift.after()[0], bending[0]]
    return Relation("crown is set up as usual", ("f1_shift_mm",), first, terms, ("spike",), Link.SYMPTOM)
