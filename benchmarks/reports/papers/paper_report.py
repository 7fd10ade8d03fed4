"""What a run's reports add for one of the papers."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd
from matplotlib.figure import Figure

from millbench.benchmarks.output.blocks import Block
from millbench.benchmarks.reports.scorecard import Scorecard
from millbench.benchmarks.tracks.evaluation_set import TrackData
from millbench.benchmarks.tracks.track import Family


@dataclass(frozen=True)
class Picture:
    title: str
    # From the cases of all methods, by track, and the family's first data set. None if there is nothing to show.
    draw: Callable[[Mapping[str, pd.DataFrame], TrackData], Figure | None]


@dataclass(frozen=True)
class PaperReport:
    family: Family
    pictures: Mapping[str, Picture]  # by file name
    sections: Sequence[Callable[[Scorecard], Iterable[Block]]]
