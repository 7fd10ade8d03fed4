"""Commands follow their control laws, and the slow loops have little to correct."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from millbench.methods.residual.readings import Readings, after, log, only
from millbench.methods.residual.relations.relation import Link, Relation
from millbench.records.arrays import Flags, Floats

_USUALLY_MONITORED = 3  # the last few stands, where the coils do not tell
_SHARED = 0.5  # a correlation with the last stand's trim
_ZOOM_LAG_S = 2.0
_LOCKED_S = 4.0  # by when an AGC has locked on, and the mill has begun to speed up

_law = partial(Relation, link=Link.DIRECT)


def controller_relations(readings: Readings) -> Iterator[Relation]:
    yield from _gap_commands(readings)
    yield from _bending_commands(readings)
    yield from _speed_commands(readings)
    yield _shape_set_up(readings)


def monitored_stands(coils: Sequence[Readings]) -> Flags:
    """Those that share the monitor AGC's trim: what their own laws leave of their gap commands moves together."""
    stands = np.arange(coils[0].line.stand_count)
    shared = []
    for readings in coils:
        signals = np.stack(_locked(readings))
        recorded = np.isfinite(signals.sum(axis=0)).sum(axis=0) > 0
        command, force, speed, lagging = signals[:, np.isfinite(signals[..., recorded]).all(axis=(0, 2))]
        if recorded[-1] and len(command) * readings.memory.period_s > _LOCKED_S:
            terms = np.nan_to_num(np.stack([np.ones_like(force), force / force[0], speed, speed**2, lagging]).T)
            commands = np.nan_to_num(command.T[..., None])
            trims = (commands - terms @ (np.linalg.pinv(terms) @ commands))[..., 0]
            sizes = np.linalg.norm(trims, axis=1)
            shared.append(trims @ trims[-1] / (sizes * sizes[-1] + 1e-12))
    found = np.median(shared, axis=0) > _SHARED if shared else stands >= len(stands) - _USUALLY_MONITORED
    monitored: Flags = found | (stands == stands[-1])
    return monitored


def _locked(readings: Readings) -> list[Floats]:
    locked = readings.strip.loaded_s > _LOCKED_S
    command, force, speed = (readings.channel(f"f{{}}_{name}") for name in ("gap_command_mm", "force_kn", "speed_mps"))
    # The gaps follow the mill's speed, late.
    lagging = np.broadcast_to(speed[:, -1:] - readings.memory.lead(speed[:, -1:], _ZOOM_LAG_S), speed.shape)
    return [only(locked, each) for each in (command, force, speed, lagging)]


def _gap_commands(readings: Readings) -> Iterator[Relation]:
    memory, locked, signals = readings.memory, readings.strip.loaded_s > _LOCKED_S, _locked(readings)
    at_lock = [memory.first(each) for each in signals]
    command, force, speed, lagging = (now - then for now, then in zip(signals, at_lock, strict=True))
    # The monitor's trim is not recorded, but the stands that share it show it to one another.
    stands, monitored = np.arange(command.shape[1]), readings.monitored
    others = [
        only(monitored & (stands != other), each[:, [other]])
        for each in (command, force, speed)
        for other in stands[monitored]
    ]
    oil_film = [speed, speed**2, speed * at_lock[1], speed * at_lock[2]]
    command = only(~monitored | locked[:, monitored].all(axis=1, keepdims=True), command)
    yield _law(
        "gap command obeys the AGC",
        ("f{}_gap_command_mm", "f{}_gap_mm"),
        command,
        [*others, force, *oil_film, lagging],
        ("step",),
        resolution=2e-4,
        peers=int(monitored.sum()),
    )

    # What the last stand's command does beyond its own law is the monitor's answer to the X-ray gauge.
    steps = [memory.change(each[:, -1:]) for each in signals]
    terms = [*steps[1:], *(earlier for each in steps for earlier in memory.lags(each, 3))]
    suspects = (readings.names("f{}_gap_command_mm")[-1], "thickness_mm")
    yield Relation("monitor AGC is at work", suspects, steps[0], terms, ("stillness",))


def _bending_commands(readings: Readings) -> Iterator[Relation]:
    command, force = readings.rolling("bending_command_kn"), readings.rolling("force_kn")
    low_kn, high_kn = readings.limits("f{}_bending_kn")
    bitten = readings.strip.loaded_s > readings.skew_samples * readings.memory.period_s  # a command is logged late
    free = only(bitten & (command > low_kn) & (command < high_kn), command)
    free[:, -1] = only(readings.steady[:, -1], free[:, -1])  # the flatness trim starts with a rush
    # The controller reads the load cell by its own wire, so its command witnesses what the recorder logs.
    step, force_step = readings.memory.change(free), readings.memory.change(force)
    suspects: tuple[str, ...] = ("f{}_force_kn", "f{}_bending_command_kn")
    yield Relation(
        "bending command follows force", suspects, step, [force_step], ("noise",), Link.RECORD, resolution=0.2
    )

    trim = only(readings.steady, command - readings.fact("f{}_setup_bending_kn"))[:, -1:]
    extra_force = (force - readings.fact("f{}_setup_force_kn"))[:, -1:]
    suspects = ("flatness_iu", readings.names("f{}_bending_command_kn")[-1])
    yield Relation("flatness needs little trim", suspects, trim, [extra_force], ("level",), fit_lag_s=1.0)


def _speed_commands(readings: Readings) -> Iterator[Relation]:
    suspects = tuple(readings.names(f"f{{}}_{name}")[-1] for name in ("speed_command_mps", "speed_mps"))
    as_set_up = partial(_law, charts=("level",), any_product=True)
    command, entering = readings.channel(suspects[0]), readings.loaded[:, :1]
    surplus = log(command / readings.fact("f{}_setup_speed_mps")[:, -1:])
    threading = entering & ~readings.loaded[:, -1:]
    yield as_set_up("thread speed is as set up", suspects, only(threading, surplus), resolution=1e-4)

    # Speed takes over the control of temperature once the sprays are shut or fully open.
    sprays, (least, most) = readings.channel("isc{}_command_m3h"), readings.limits("isc{}_flow_m3h")
    saturated = ((sprays <= np.maximum(least, 0)) | (sprays >= most)).any(axis=1, keepdims=True)
    free = readings.memory.smoothed(saturated.astype(float), 0.5) < 0.01
    zooming = entering & free & (readings.strip.loaded_s[:, -1:] > _LOCKED_S)
    surplus = readings.memory.change(command) / readings.memory.period_s - readings.fact("setup_acceleration_mps2")
    # The mill slows as the tail leaves the first stand, whose station may show that late.
    surplus = readings.memory.lags(surplus, readings.skew_samples)[-1]
    # From one sample to the next, the command's last digit would count as acceleration.
    zoomed_s = readings.memory.seconds(zooming)
    surplus = only(zoomed_s > _ZOOM_LAG_S, readings.memory.smoothed(only(zooming, surplus), _ZOOM_LAG_S))
    yield as_set_up("zoom is as set up", suspects, surplus, resolution=2e-5)


def _shape_set_up(readings: Readings) -> Relation:
    """The first stand makes most of the crown, so it is there that the set-up answers a wrong crown it has learned."""
    shift, bending = readings.fact("f{}_setup_shift_mm"), readings.fact("f{}_setup_bending_kn")
    first = only(readings.loaded[:, :1], shift[:, :1])
    terms = [after(shift)[:, :1], bending[:, :1]]
    return Relation("crown is set up as usual", ("f1_shift_mm",), first, terms, ("spike",), Link.SYMPTOM)
