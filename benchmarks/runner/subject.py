"""A subject: some tracks, the data that they share, and what they add to the reports."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from matplotlib.figure import Figure

from millbench.benchmarks.runner.exam import Exam
from millbench.records.data_set import DataSet
from millbench.scenarios.recording.assembling import Progress
from millbench.scenarios.suite import Suite
from millbench.simulator.spec import MillSpec

if TYPE_CHECKING:
    from millbench.benchmarks.reports.scorecard import Scorecard

# The subject's table of the suite, the mill, the folder to write, and the seed.
Simulation = Callable[[Any, MillSpec, Path, int, Executor | None, Progress], DataSet]


@dataclass(frozen=True)
class Material:
    """One data set, made ready for a subject."""

    data: DataSet
    census: dict[str, Any]  # campaigns and coils by role, faulty_test_coils and left_out
    # Writes an exam to a path, only when a result is not in the cache. The tracks of one exam share a fit.
    # A key holds those tracks and, if a track has several exams, a name for each.
    exams: Mapping[tuple[str, ...], Callable[[Path], Exam]]
    details: Any = None  # for the subject's pictures


@dataclass(frozen=True)
class Picture:
    title: str
    # From the cases of all methods, by track, and the subject's first material. None if there is nothing to show.
    draw: Callable[[Mapping[str, pd.DataFrame], Material], Figure | None]


@dataclass(frozen=True)
class Subject:
    table: str  # its field of Suite, which may name mills of its own
    tracks: tuple[str, ...]
    simulate: Simulation
    # From the data set, the suite and the seed. An InputError skips the subject's tracks, with that reason.
    prepare: Callable[[DataSet, Suite, int], Material]
    pictures: Mapping[str, Picture] = field(default_factory=dict)  # by file name
    sections: Sequence[Callable[["Scorecard"], Iterable[str]]] = ()  # each gives blocks of Markdown
    exam_settings: tuple[str, ...] = ()  # keys of its table that change no coil, so that the data is not rolled again
