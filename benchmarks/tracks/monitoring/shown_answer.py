"""A method's answers on the few coils that reports draw."""

from collections.abc import Sequence
from math import inf
from typing import Any

import numpy as np
import pandas as pd

from millbench.benchmarks.scoring.metric import Metric
from millbench.benchmarks.tracks.monitoring.stored_scores import StoredScores
from millbench.benchmarks.tracks.monitoring.timeline import Timeline
from millbench.benchmarks.tracks.track import Case
from millbench.benchmarks.tracks.worst_first import worst_first
from millbench.methods.answers import Detection

MOST_POINTS = 2000
WORST = "worst_"  # starts the columns that only the page needs


class ShownAnswers:
    """``shown_*`` hold one coil, which the truth chooses, so all methods show the same: the first of the most severe
    faults that harm thickness, or else any quality, and that start within the coil.
    ``worst_*`` hold this method's worst coil of each fault.
    """

    def __init__(self) -> None:
        self._merits: list[tuple[float, ...]] = []
        self._highest_quiet, self._lowest_alarm = -inf, inf

    def offer(self, case: Case, timeline: Timeline, answer: Detection) -> None:
        score, alarm = answer.score.astype(float), answer.alarm
        self._highest_quiet = score[~alarm].max(initial=self._highest_quiet)
        self._lowest_alarm = score[alarm].min(initial=self._lowest_alarm)
        merit = bool(case.harmful_to_thickness), bool(case.harmful), timeline.began > 0, case.severity or 0.0
        self._merits.append(() if case.fault is None else merit)

    def add_to(self, cases: Sequence[Case], rows: list[dict[str, Any]], stored: StoredScores, metric: Metric) -> None:
        if merit := max(self._merits):
            place = self._merits.index(merit)
            rows[place] |= self._trace("shown_", stored, place)
        scored = {place: vars(cases[place]) | row for place, row in enumerate(rows) if metric.name in row}
        if scored:
            table = pd.DataFrame(scored.values(), scored, ["coil", "fault", "severity", "harmful", metric.name])
            for place in worst_first(table, metric).drop_duplicates("fault").index:
                began_s = stored.samples(place)["time_s"][rows[place]["began_sample"]]
                rows[place] |= self._trace(WORST, stored, place) | {f"{WORST}began_s": began_s}

    def _trace(self, prefix: str, stored: StoredScores, place: int) -> dict[str, Any]:
        """With the method's own limit, if one level of the score parts all its alarms from the rest."""
        samples = stored.samples(place)
        starts = np.arange(0, len(samples), 1 + len(samples) // MOST_POINTS)
        is_parted = -inf < self._highest_quiet < self._lowest_alarm < inf
        trace: dict[str, Any] = {
            name: np.maximum.reduceat(samples[name], starts) for name in ("score", "alarm", "active")
        }
        trace |= {"time_s": samples["time_s"][starts], "limit": self._highest_quiet if is_parted else np.nan}
        return {prefix + name: values for name, values in trace.items()}
