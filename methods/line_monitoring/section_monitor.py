"""One section of the line under one monitor: from a coil's signals to statistics over their limits."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Real

import numpy as np

from millbench.methods.arrays import Codes, sample_rows
from millbench.methods.line_monitoring.profiles import Profiles, Trace
from millbench.methods.line_monitoring.sections import Section
from millbench.methods.monitoring.base import BaseMonitor
from millbench.methods.monitoring.monitor import QualityMonitor
from millbench.methods.monitoring.multiscale.monitor import ResidualMonitor
from millbench.records.arrays import Floats
from millbench.records.coil import Coil
from millbench.records.errors import InputError
from millbench.records.line import Line
from millbench.records.views.alignment import Tracking, place_of

BIN_M = 0.5  # of strip as it leaves the first stand
BITE_M = 0.2  # a sample taken during the bite may show any part of the load


@dataclass(frozen=True)
class Rows:
    """A section's rows of one coil."""

    trace: Trace
    arrival: Codes  # the sample that completes each row
    quality: Trace | None  # what the gauge later read of the same pieces; training only


def read_rows(line: Line, section: Section, coil: Coil, tracking: Tracking, with_quality: bool = False) -> Rows:
    """Values less their set-up. The tail is left out, as nothing earlier in the coil says where its tension goes."""
    rows = tracking.rows(section.places)
    kept = ~rows.in_tail & (rows.position_m >= BITE_M if line.stand_count else True)
    position_m = rows.position_m[kept]
    bins = (position_m / BIN_M if line.stand_count else np.zeros(len(position_m))).astype(np.intp)

    def trace(values: Floats, channels: Sequence[str]) -> Trace:
        if not np.isfinite(values).all():
            channel = channels[np.argwhere(~np.isfinite(values))[0, 1]]
            raise InputError(f"Coil {coil.id!r}: channel {channel!r} has missing values. Fill them, or leave it out.")
        return Trace(coil.facts, bins, values)

    quality = None
    if with_quality:
        samples = tracking.samples_at(place_of(line, line.quality_channel), position_m)
        quality = trace(tracking.recorded(line.quality_channel)[samples, None], [line.quality_channel])
    setups = [_setup(coil, section.setups[each]) if each in section.setups else 0.0 for each in section.places]
    deviations = rows.values[kept] - setups
    return Rows(trace(deviations, list(section.places)), rows.arrival[kept], quality)


def _setup(coil: Coil, fact: str) -> float:
    value = coil.facts.get(fact)
    if not isinstance(value, Real) or not math.isfinite(value):
        raise InputError(f"Coil {coil.id!r}: has no number for {fact!r}, as the training coils had. Fill it in.")
    return float(value)


class SectionMonitor:
    def __init__(
        self,
        section: Section,
        training: Sequence[Rows],
        build: Callable[[Section, Profiles], BaseMonitor],
        most_rows: int | None,
        seed: int,
    ) -> None:
        self.section = section
        if not (training := [rows for rows in training if len(rows.arrival)]):
            raise InputError(f"No training coil shows strip in section {section.name}. Check that forces are in kN.")
        self.profiles = Profiles([rows.trace for rows in training])
        self.monitor = build(section, self.profiles)
        training = [rows for rows in training if self.profiles.knows(rows.trace.facts)]
        z, coils = _stacked(self.profiles, [rows.trace for rows in training])
        if most_rows is None or isinstance(self.monitor, ResidualMonitor):  # its lags need consecutive rows
            most_rows = len(z)
        kept = sample_rows(len(z), most_rows, seed)
        y = None
        if isinstance(self.monitor, QualityMonitor):
            qualities = [rows.quality for rows in training if rows.quality is not None]
            y = _stacked(Profiles(qualities), qualities)[0][kept]
        self.monitor.fit(z[kept], y, coils[kept])

    def calibrate(self, healthy: Sequence[Rows]) -> None:
        self.monitor.calibrate(*_stacked(self.profiles, [rows.trace for rows in healthy]))

    def ratios(self, rows: Rows) -> Floats:
        """Rows x statistics, each over its limit."""
        return self.monitor.ratios(self.profiles.scale(rows.trace))


def _stacked(profiles: Profiles, traces: Sequence[Trace]) -> tuple[Floats, Codes]:
    coils = np.repeat(np.arange(len(traces)), [len(trace.bins) for trace in traces])
    return np.concatenate([profiles.scale(trace) for trace in traces]), coils
