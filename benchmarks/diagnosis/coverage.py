"""How much of the strip the exit instruments measured, so that a gap in them does not pass for sound strip."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from millbench.benchmarks.diagnosis.part import Finding, recorded
from millbench.records.coil import Coil
from millbench.records.importing.cutting import SHOWS_STRIP
from millbench.records.line import Line
from millbench.records.views.alignment import Tracking, place_of

LEAST_MENTIONED_SHARE = 0.02  # less may be only the doubt about when head and tail pass
MOST_UNMEASURED_SHARE = 0.1  # for a clean verdict


def qualified(finding: Finding, line: Line, coil: Coil, gauges: Sequence[str]) -> Finding:
    """Says what share of the strip lacks a reading of any of those gauges that the line has."""
    if not (gauges := [name for name in gauges if name in line.channels]):
        return finding
    lost = _lost(line, coil, gauges)
    share = float(np.any(list(lost.values()), axis=0).mean())
    finding = replace(finding, answer={**finding.answer, "unmeasured_share": share})
    if share < LEAST_MENTIONED_SHARE:
        return finding
    names = ", ".join(name for name, flags in lost.items() if flags.any())
    gap = f"{share:.0%} of the strip went unmeasured ({names})."
    if finding.tone == "good" and share > MOST_UNMEASURED_SHARE:
        return replace(finding, tone="open", summary=f"No verdict, as {gap} On the rest: {finding.summary}")
    return replace(finding, summary=f"{finding.summary} {gap}")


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
    return {name: ~(readings[name].to_numpy() > least.get(name, -np.inf)) for name in gauges}
