"""Whole coils as methods meet them: shuffled, renamed and stripped of whatever hints at their labels."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from millbench.benchmarks.runner.exam import Exam, exam_of
from millbench.benchmarks.runner.keys import digest
from millbench.benchmarks.runner.labels import Label
from millbench.benchmarks.runner.split import Part, Split
from millbench.benchmarks.scoring.jackknife import blocks_of
from millbench.benchmarks.tracks.track import Case, Timeline
from millbench.records.arrays import Flags, Floats
from millbench.records.channels import stand_of
from millbench.records.coil import Coil
from millbench.records.data_set import SIGNALS_FILE, DataSet
from millbench.records.errors import InputError
from millbench.records.importing.names import is_fact
from millbench.records.line import Line
from millbench.records.truth import Intervals

# They tell a coil's place among the others, and a fault may run through a campaign or from its nth coil on.
HIDDEN_FACTS = ("campaign", "coils_on_rolls")


def write_exam(data: DataSet, split: Split, seed: int, show_gauges: bool, path: Path, allow_gaps: bool = False) -> Exam:
    """The exam of the detect and isolate tracks. Their baseline watches every process channel, and takes no gaps."""
    line = data.line
    roles = {coil: role for role, coils in split.coils.items() for coil in coils}
    aliases = aliases_of(roles, line, seed)
    blocks = blocks_of(split.campaigns[coil] for coil in split.coils["test"])
    test_channels = [name for name in line.channels if show_gauges or name not in line.gauges]
    learning: dict[str, list[Coil]] = {"train": [], "limits": []}

    def questions() -> Iterator[tuple[Case, Coil, Timeline]]:
        """Also fills ``learning``, so that the data set is read once."""
        for coil in _read(data, split, list(roles)):
            check_coil(coil, data)
            if not allow_gaps:
                _refuse_gaps(coil := _with_empty_stands_at_zero(coil), data)
            shown = _from_zero(coil) if coil.id in split.parts else coil
            if (role := roles.pop(coil.id)) != "test":
                learning[role].append(shown_coil(shown, aliases[coil.id], line.channels))
                continue
            label, campaign = split.labels.get(coil.id), split.campaigns[coil.id]
            case = labelled_case(Case(coil.id, campaign, blocks[campaign], len(coil.signals)), label)
            yield case, shown_coil(shown, aliases[coil.id], test_channels), _timeline(line, coil.signals, label)

    exam = exam_of(path, (line, learning["train"], learning["limits"]), questions())
    if roles:
        raise InputError(f"{data.folder / SIGNALS_FILE}: has no rows for coil {next(iter(roles))!r}. Add them.")
    return under_aliases(exam, aliases)


def _read(data: DataSet, split: Split, ids: Sequence[str]) -> Iterator[Coil]:
    """A part of a run keeps the run's clock, on which its labels are."""
    wanted: dict[str, list[tuple[str, Part | None]]] = {}
    for each in ids:
        part = split.parts.get(each)
        wanted.setdefault(part.run if part else each, []).append((each, part))
    for coil in data.read(wanted):
        for each, part in wanted[coil.id]:
            if part is None:
                yield coil
            else:
                inside = coil.signals["time_s"].between(part.start_s, part.end_s, inclusive="left")
                yield Coil(each, coil.facts, coil.signals[inside].reset_index(drop=True))


def _from_zero(coil: Coil) -> Coil:
    """A late start would tell that this part has the fault."""
    return replace(coil, signals=coil.signals.assign(time_s=coil.signals["time_s"] - coil.signals["time_s"].iloc[0]))


def _with_empty_stands_at_zero(coil: Coil) -> Coil:
    """A stand that records only while it has strip leaves its other channels empty, which is no gap in the record."""
    signals, filled = coil.signals, {}
    for name in signals.columns[signals.isna().any()]:
        if (force := f"f{stand_of(name)}_force_kn") in signals:
            filled[name] = signals[name].mask(signals[name].isna() & (signals[force] == 0), 0)
    return replace(coil, signals=signals.assign(**filled)) if filled else coil


def aliases_of(coils: Iterable[str], line: Line, seed: int) -> dict[str, str]:
    return {coil: digest(seed, line.name, coil)[:16] for coil in coils}


def under_aliases(exam: Exam, aliases: Mapping[str, str]) -> Exam:
    """In the order of the aliases, which tells nothing."""
    cases = sorted(exam.cases, key=lambda case: aliases[case.coil])
    return replace(exam, cases=cases, real_ids={alias: coil for coil, alias in aliases.items()})


def check_coil(coil: Coil, data: DataSet) -> None:
    path = data.folder / SIGNALS_FILE
    if missing := [name for name in ("time_s", *data.line.channels) if name not in coil.signals]:
        raise InputError(f"{path}: has no column {missing[0]!r}. It needs time_s and every channel of the line.")
    if not (np.diff(coil.signals["time_s"]) > 0).all():
        raise InputError(f"{path}: the rows of coil {coil.id!r} are out of order. Sort the file by coil and time_s.")


def _refuse_gaps(coil: Coil, data: DataSet) -> None:
    channels = data.line.process_channels
    if len(gaps := np.argwhere(~np.isfinite(coil.signals[channels].to_numpy(float)))):
        sample, column = gaps[0]
        raise InputError(
            f"{data.folder / SIGNALS_FILE}: coil {coil.id!r} has a missing or infinite {channels[column]!r} at "
            f"{coil.signals['time_s'].iloc[sample]:g} s, which detect and isolate do not take. Fill the gaps, leave "
            "that coil or channel out of the data set, or choose other tracks with --track."
        )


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
