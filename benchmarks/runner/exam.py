"""A data set as methods meet it: test coils shuffled, renamed and stripped of whatever hints at their labels."""

import pickle
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd

from millbench.benchmarks.runner.keys import digest
from millbench.benchmarks.runner.split import Label, Split
from millbench.benchmarks.scoring.jackknife import MOST_BLOCKS
from millbench.benchmarks.tracks.track import Case, Timeline
from millbench.records.arrays import Flags, Floats
from millbench.records.coil import Coil
from millbench.records.data_set import SIGNALS_FILE, DataSet
from millbench.records.errors import InputError
from millbench.records.importing.names import is_fact
from millbench.records.line import Line
from millbench.records.truth import Intervals

# They tell a coil's place among the others, and a fault may run through a campaign or from its nth coil on.
HIDDEN_FACTS = ("campaign", "coils_on_rolls")

_Place = tuple[int, int]  # offset and length in the exam's file


@dataclass(frozen=True)
class Exam:
    """An index to one scratch file, which is written once and read for every method."""

    mill: str
    blocks: int
    cases: list[Case]  # in the order that methods meet them
    path: Path
    learning_place: _Place
    places: dict[str, tuple[_Place, _Place]]  # by case: its question, its truth

    def learning(self) -> bytes:
        """The arguments of the fit, pickled. The first is the line."""
        with self.path.open("rb") as file:
            return _read(file, self.learning_place)

    def questions(self, cases: Sequence[Case]) -> Iterator[tuple[bytes, Any]]:
        """Each case's pickled question, for the method, and its truth, for the scoring."""
        with self.path.open("rb") as file:
            for case in cases:
                question, truth = self.places[case.coil]
                yield _read(file, question), pickle.loads(_read(file, truth))


def exam_of(
    path: Path, learning: tuple[Line, *tuple[object, ...]], questions: Iterable[tuple[Case, object, object]]
) -> Exam:
    """From the arguments of the fit, and each case with its question and its truth, in the order to ask them."""
    cases, places = [], {}
    with path.open("wb") as file:
        for case, question, truth in questions:
            cases.append(case)
            places[case.coil] = _write(file, question), _write(file, truth)
        learning_place = _write(file, learning)
    blocks = 1 + max((case.block for case in cases), default=0)
    return Exam(learning[0].name, blocks, cases, path, learning_place, places)


def write_exam(data: DataSet, split: Split, seed: int, show_gauges: bool, path: Path) -> Exam:
    line = data.line
    roles = {coil: role for role, coils in split.coils.items() for coil in coils}
    aliases = {coil: digest(seed, line.name, coil)[:16] for coil in roles}
    campaigns = sorted({split.campaigns[coil] for coil in split.coils["test"]})
    blocks = {campaign: place % MOST_BLOCKS for place, campaign in enumerate(campaigns)}
    test_channels = [name for name in line.channels if show_gauges or name not in line.gauges]
    learning: dict[str, list[Coil]] = {"train": [], "limits": []}
    cases, places = [], {}
    with path.open("wb") as file:
        for coil in data.read(roles):
            check_coil(coil, data)
            if (role := roles.pop(coil.id)) != "test":
                learning[role].append(shown_coil(coil, aliases[coil.id], line.channels))
                continue
            label, campaign = split.labels.get(coil.id), split.campaigns[coil.id]
            cases.append(labelled_case(Case(coil.id, campaign, blocks[campaign], len(coil.signals)), label))
            shown = shown_coil(coil, aliases[coil.id], test_channels)
            places[coil.id] = _write(file, shown), _write(file, _timeline(line, coil.signals, label))
        learning_place = _write(file, (line, learning["train"], learning["limits"]))
    if roles:
        raise InputError(f"{data.folder / SIGNALS_FILE}: has no rows for coil {next(iter(roles))!r}. Add them.")
    cases.sort(key=lambda case: aliases[case.coil])
    return Exam(line.name, min(len(campaigns), MOST_BLOCKS), cases, path, learning_place, places)


def check_coil(coil: Coil, data: DataSet) -> None:
    path = data.folder / SIGNALS_FILE
    if missing := [name for name in ("time_s", *data.line.channels) if name not in coil.signals]:
        raise InputError(f"{path}: has no column {missing[0]!r}. It needs time_s and every channel of the line.")
    if not (np.diff(coil.signals["time_s"]) > 0).all():
        raise InputError(f"{path}: the rows of coil {coil.id!r} are out of order. Sort the file by coil and time_s.")


def shown_coil(coil: Coil, alias: str, channels: Sequence[str]) -> Coil:
    facts = {name: value for name, value in coil.facts.items() if _is_shown(name)}
    return Coil(alias, facts, coil.signals[["time_s", *channels]])


def _is_shown(fact: str) -> bool:
    """Only the order, the furnace record and the set-up. A plant's other columns may tell how the rolling went."""
    return (is_fact(fact) or fact == "thickness_mm") and fact not in HIDDEN_FACTS


def labelled_case(case: Case, label: Label | None) -> Case:
    if label is None:
        return case
    return replace(
        case,
        fault=label.fault,
        severity=label.severity,
        harmful=label.harmful,
        channels=label.channels,
        stands=label.stands,
    )


def _timeline(line: Line, signals: pd.DataFrame, label: Label | None) -> Timeline:
    time_s = signals["time_s"].to_numpy(float)
    rolled_m = None
    if (speed := f"f{line.stand_count}_speed_mps") in signals and signals[speed].notna().any():
        speed_mps = signals[speed].ffill().bfill().to_numpy(float)
        rolled_m = np.cumsum(speed_mps * np.diff(time_s, prepend=time_s[0]))
    active_s, harmed_s = (label.active_s, label.harmed_s) if label else ([], [])
    return Timeline(line.sample_period_s, time_s, rolled_m, _within(time_s, active_s), _within(time_s, harmed_s))


def _within(time_s: Floats, intervals_s: Intervals) -> Flags:
    """Both ends count. An interval that falls between two samples takes the later one."""
    inside = np.zeros(len(time_s), bool)
    slack_s = 1e-7 * np.abs(time_s).max()  # times may be stored in single precision
    for start_s, end_s in intervals_s:
        first = min(int(time_s.searchsorted(start_s - slack_s)), len(time_s) - 1)
        inside[first : max(first + 1, int(time_s.searchsorted(end_s + slack_s, "right")))] = True
    return inside


def _write(file: BinaryIO, item: object) -> _Place:
    return file.tell(), file.write(pickle.dumps(item, pickle.HIGHEST_PROTOCOL))


def _read(file: BinaryIO, place: _Place) -> bytes:
    file.seek(place[0])
    return file.read(place[1])
