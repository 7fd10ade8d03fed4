"""One judged coil, and the ways to read it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from millbench.methods.answers import Detection, Isolation
from millbench.methods.line_monitoring.sections import nearest_stand
from millbench.methods.residual.blame import Ranking, with_stalls
from millbench.methods.residual.relations.relation import Link, Watched
from millbench.records.arrays import Flags, Floats
from millbench.records.line import Line


class Judgement(NamedTuple):
    """What a model makes of some samples."""

    ratios: Floats  # samples x watched relations, each over its limit
    score: Floats  # an alarm above 1
    behind: NDArray[np.intp]  # the relation behind the score
    quality_related: Flags | None


@dataclass(frozen=True)
class Break:
    """A relation that went over its limit."""

    relation: str
    start_s: float
    ratio: float  # the most that it reached, as a multiple of its limit
    suspects: tuple[str, ...]
    kind: Literal["mill", "sensor"] = "mill"  # a sensor or its record is wrong, and perhaps nothing else


class RelationReport:
    def __init__(
        self, line: Line, watched: Sequence[Watched], time_s: Floats, judged: Judgement, rank: Ranking
    ) -> None:
        self._line, self._watched, self._time_s, self._judged, self._rank = line, watched, time_s, judged, rank

    def detection(self) -> Detection:
        return Detection(self._judged.score, self._judged.score > 1, self._judged.quality_related)

    def isolation(self) -> Isolation:
        first = [name for row in self._ranked() for name in self._watched[row].suspects[:1]]
        channels = list(dict.fromkeys(first + [name for each in self._watched for name in each.suspects]))
        stands = dict.fromkeys(nearest_stand(self._line, name) for name in channels)
        return Isolation(channels, [stand for stand in stands if stand])

    def ratios(self) -> pd.DataFrame:
        """Each relation over its limit, by `time_s`. It is 0 while the relation cannot be checked."""
        return pd.DataFrame(self._judged.ratios, pd.Index(self._time_s, name="time_s"), list(map(str, self._watched)))

    def breaks(self) -> list[Break]:
        """The likeliest origin first."""
        found = []
        for row in self._ranked():
            if (ratios := self._judged.ratios[:, row]).max() > 1:
                each, start_s = self._watched[row], float(self._time_s[np.argmax(ratios > 1)])
                kind: Literal["mill", "sensor"] = "sensor" if each.link in (Link.STALL, Link.RECORD) else "mill"
                found.append(Break(str(each), start_s, float(ratios.max()), each.suspects, kind))
        return found

    def _ranked(self) -> list[int]:
        return with_stalls(self._rank, self._watched, self._judged.ratios, self._line.sample_period_s)
