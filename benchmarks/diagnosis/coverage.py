"""How much of the strip was measured, so that a gap in the record does not pass for sound strip."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from millbench.benchmarks.diagnosis.part import Finding, named, recorded
from millbench.benchmarks.diagnosis.words import sentence
from millbench.records.coil import Coil
from millbench.records.importing.cutting import SHOWS_STRIP
from millbench.records.line import Line
from millbench.records.views.alignment import LOADED_KN, Tracking, place_of

LEAST_MENTIONED_SHARE = 0.02  # less may be only the doubt about when head and tail pass
MOST_UNMEASURED_SHARE = 0.1  # for a clean verdict
_MOST_IDLE_SHARE = 0.25  # of a record: a plant may log a stand only while it has strip
_MOST_HELD_S, _MOST_HELD_SHARE = 10.0, 0.2  # a scanning or coarse gauge holds its value too, but not past both


class ProcessCoverage:
    """What a coil's process channels lack, beyond what they lack in the healthy coils."""

    def __init__(self, line: Line, channels: Sequence[str], healthy: Sequence[Coil]) -> None:
        self._line, self._channels = line, channels
        self._usual = pd.DataFrame(map(self._missing, healthy)).median().clip(upper=_MOST_IDLE_SHARE)

    def doubts(self, coil: Coil) -> list[str]:
        missing = self._missing(coil)
        if not len(lost := missing[missing - self._usual > MOST_UNMEASURED_SHARE].sort_values(ascending=False)):
            return []
        return [f"up to {lost.max():.0%} of the strip went unmeasured ({named(lost.index.tolist())})"]

    def _missing(self, coil: Coil) -> pd.Series:
        read = np.isfinite(coil.signals[list(self._channels)].to_numpy(float)).mean(axis=0)
        return pd.Series(1 - read * _kept_share(self._line, coil), self._channels)


def qualified(finding: Finding, line: Line, coil: Coil, gauges: Sequence[str]) -> Finding:
    """Says what share of the strip lacks a reading of any of those gauges that the line has."""
    if not (gauges := [name for name in gauges if name in line.channels]):
        return finding
    lost = _lost(line, coil, gauges)
    share = float(1 - (1 - np.any(list(lost.values()), axis=0).mean()) * _kept_share(line, coil))
    finding = replace(finding, answer={**finding.answer, "unmeasured_share": share})
    names = ", ".join(name for name, flags in lost.items() if flags.any()) or "rows are missing"
    gaps = [f"{share:.0%} of the strip went unmeasured ({names})"] * (share >= LEAST_MENTIONED_SHARE)
    if ends := lacking_ends(line, coil):
        gaps.append(f"the record lacks the coil's {' and '.join(ends)}")
    if not gaps:
        return finding
    gap = ", and ".join(gaps)
    is_grave = ends or share > MOST_UNMEASURED_SHARE
    finding = replace(finding, doubts=[*finding.doubts, *map(sentence, gaps if is_grave else ())])
    if finding.tone == "good" and is_grave:
        return replace(finding, tone="open", summary=f"No verdict, as {gap}. On the rest: {finding.summary}")
    return replace(finding, summary=f"{finding.summary} {sentence(gap)}")


def _kept_share(line: Line, coil: Coil) -> float:
    """Of the samples between the record's first and last."""
    steps = np.diff(coil.signals["time_s"].to_numpy(float)) / line.sample_period_s
    return float(len(coil.signals) / (1 + np.fmax(np.rint(steps), 1).sum()))


def lacking_ends(line: Line, coil: Coil) -> list[str]:
    """A whole record starts before the last stand has strip, and ends after the first has lost it."""
    if line.stand_count < 2:
        return []
    forces = coil.signals.reindex(columns=[f"f{line.stand_count}_force_kn", "f1_force_kn"]).to_numpy(float)
    return [end for end, force_kn in (("head", forces[0, 0]), ("tail", forces[-1, 1])) if force_kn > LOADED_KN]


def _lost(line: Line, coil: Coil, gauges: Sequence[str]) -> dict[str, np.ndarray]:
    """By gauge, a flag for each sample at which there was strip under it, or may have been."""
    passing, force = np.ones(len(coil.signals), bool), f"f{line.stand_count}_force_kn"
    if is_tracked := force in recorded(coil):
        arrival = Tracking(line, coil).rows({force: place_of(line, gauges[0])}).arrival
        if is_tracked := bool(len(arrival)):
            passing = coil.signals[force].isna().to_numpy(copy=True)
            passing[arrival] = True
    readings = coil.signals.reindex(columns=gauges)[passing]
    least = SHOWS_STRIP if is_tracked else {}
    return {
        name: ~(values > least.get(name, -np.inf)).to_numpy() | has_stopped(line, values)
        for name, values in readings.items()
    }


def has_stopped(line: Line, values: pd.Series) -> np.ndarray:
    """The samples of a gauge that has stopped moving."""
    longest = max(_MOST_HELD_S / line.sample_period_s, _MOST_HELD_SHARE * len(values))
    runs = values.ffill().diff().ne(0).cumsum().to_numpy()
    return np.asarray(np.bincount(runs)[runs] > longest)
