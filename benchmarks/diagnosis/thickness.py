"""Alarms along the coil, and the variables to blame for them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from millbench.benchmarks.diagnosis.coverage import ProcessCoverage
from millbench.benchmarks.diagnosis.origins import Origins, origins_for
from millbench.benchmarks.diagnosis.part import Finding, Origin, Reference, recorded, require
from millbench.benchmarks.diagnosis.watching import (
    LEAST_COILS,
    as_watched,
    has_every_channel,
    most_held,
    training_and_limits,
    watched_line,
)
from millbench.benchmarks.diagnosis.words import place_words, sentence
from millbench.benchmarks.output.blocks import Block, Tone
from millbench.benchmarks.tracks.monitoring.episodes import LEAST_SAMPLES, ON_DELAY_S, episode_starts
from millbench.methods.catalogue import DoesNotApplyError
from millbench.methods.line_monitoring import LineMonitor
from millbench.methods.residual.monitor import RelationMonitor
from millbench.records.coil import Coil
from millbench.records.errors import InputError
from millbench.records.line import Line
from millbench.records.views.temperature import number_fact
from millbench.simulator.spec import MillSpec

ENDS_SHARE = 0.1  # of a sound coil's samples may be out of tolerance, at its head and tail
_NO_CHANNEL = "no recorded channel"


class ThicknessPart:
    def __init__(
        self,
        reference: Reference,
        line: Line,
        name: str,
        monitor: LineMonitor | RelationMonitor,
        mill: MillSpec | None,
        seed: int,
    ) -> None:
        self._origins: Origins = (origins := origins_for(monitor))
        require("The reference has", line.channels, [line.quality_channel] * origins.uses_quality)
        coils = list(reference.data.read(reference.healthy[-most_held(reference.data) :]))
        self._line = watched_line(line, coils)
        as_read = [coil for coil in coils if has_every_channel(self._line, coil)]
        coils = [as_watched(self._line, coil) for coil in as_read]
        self._is_coarse = len(coils) < LEAST_COILS
        if not self._is_coarse:
            self._basis = self._fit(name, monitor, coils)
        elif coils and mill:
            from millbench.benchmarks.diagnosis.few_references import FewReferences  # it loads the simulator

            self._origins = few = FewReferences(reference.data, self._line, coils, mill, seed)
            self._basis = few.basis
        else:
            raise InputError(
                f"The reference has {len(coils)} healthy coils with all channels. Give at least {LEAST_COILS}, "
                "or one and a calibrated mill with --mill."
            )
        self._coverage = ProcessCoverage(self._line, self._origins.channels, as_read)
        self._basis += f" An alarm must last {ON_DELAY_S:g} s and {LEAST_SAMPLES} samples."
        if dead := self._origins.dead_channels:
            self._basis += f" Not watched, as they do not move in the reference: {', '.join(dead)}."

    def _fit(self, name: str, monitor: LineMonitor | RelationMonitor, coils: Sequence[Coil]) -> str:
        training, limits = training_and_limits(coils)
        try:
            monitor.fit(self._line, training, limits)
        except DoesNotApplyError as error:
            raise InputError(f"{name} does not apply: {error}. Choose another monitor, or give a mill.") from None
        alarmed = sum(bool(episode_starts(monitor.detect(coil).alarm, self._line.sample_period_s)) for coil in limits)
        return (
            f"{name} learned from {len(training)} healthy coils, and set its limits on {len(limits)} others for about "
            f"1 % false alarms. It alarms on {alarmed} of those {len(limits)}, and may do so more often on new coils."
        )

    def learn(self) -> None:
        pass

    def diagnose(self, coil: Coil) -> Finding:
        require("This coil has", recorded(coil), self._origins.channels)
        missing_count = int(coil.signals[self._origins.channels].isna().to_numpy().sum())
        as_read, coil, time_s = coil, as_watched(self._line, coil), coil.signals["time_s"].to_numpy()
        detection, find_origin = self._origins.examine(coil)
        starts_s = time_s[episode_starts(detection.alarm, self._line.sample_period_s)].tolist()
        outside = self._share_outside(as_read)
        blocks: list[Block] = []
        answer = {"alarm_starts_s": starts_s, "alarm_share": float(detection.alarm.mean()), "outside_share": outside}
        if origin := find_origin() if starts_s else None:
            answer |= {"stand": origin.stand, "channel": origin.channel or _NO_CHANNEL, "path": origin.path}
            summary = f"Alarm from {starts_s[0]:.1f} s. {self._points_to(origin)}"
            blocks += origin.blocks
            if detection.quality_related is not None:
                answer["quality_related"] = related = bool(detection.quality_related.any())
                blocks.append(f"The monitor takes this alarm {'' if related else 'not '}to be quality-related.")
        doubts = self._coverage.doubts(as_read) + self._origins.doubts(coil)
        if starts_s:
            summary += "".join(f" Note that {doubt}." for doubt in doubts)
        else:
            summary = f"No verdict, as {', and '.join(doubts)}. Nothing showed." if doubts else "No alarm."
        blocks.append(self._basis)
        if missing_count:
            blocks.append(f"{missing_count:,} missing readings were passed over.")
        tone: Tone = "bad" if starts_s or (outside or 0) > ENDS_SHARE else "open" if doubts else "good"
        if self._is_coarse and not starts_s:  # the whole coil is not called sound on such limits
            doubts.append("the reference has so few coils that only a large fault can show")
            summary += f" {sentence(doubts[-1])}"
        return Finding(
            tone, f"{summary} {_gauge_words(outside)}".strip(), answer, blocks, [*map(sentence, doubts)], origin
        )

    def _points_to(self, origin: Origin) -> str:
        place = place_words(self._line, origin.channel or "")
        return f"It points to {origin.channel or _NO_CHANNEL} {place}".strip() + "."

    def measure(self, coil: Coil) -> Finding:
        if (outside := self._share_outside(coil)) is None:
            raise InputError("This coil has no readings of thickness_mm, or no ordered thickness.")
        return Finding("bad" if outside > ENDS_SHARE else "open", _gauge_words(outside), {"outside_share": outside})

    def _band_mm(self, coil: Coil) -> tuple[float, float]:
        """NaN without an ordered thickness."""
        ordered_mm, tolerances = number_fact(coil, "thickness_mm"), self._line.tolerances
        half_mm = max(tolerances["thickness_um"] / 1000, tolerances["thickness_share"] * ordered_mm)
        return ordered_mm - half_mm, ordered_mm + half_mm

    def _share_outside(self, coil: Coil) -> float | None:
        (low_mm, high_mm), read_mm = self._band_mm(coil), _gauge(coil).dropna()
        return float(1 - read_mm.between(low_mm, high_mm).mean()) if len(read_mm) and np.isfinite(low_mm) else None


def _gauge(coil: Coil) -> pd.Series:
    """NaN with no strip under it."""
    read_mm = coil.signals.reindex(columns=["thickness_mm"])["thickness_mm"]
    return read_mm.where(read_mm > 0.5 * read_mm.quantile(0.9))


def _gauge_words(outside: float | None) -> str:
    return "" if outside is None else f"The gauge reads {100 * outside:.1f} % of its samples out of tolerance."
