"""What a table's cells show of it, whatever its headings say: times, counters, and a row for each tag and time."""

import re
import warnings
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import pyarrow as pa

from millbench.records.arrays import Floats
from millbench.records.errors import InputError
from millbench.records.importing.mapping import Source
from millbench.records.importing.numbers import AmbiguousCellError, parse_numbers
from millbench.records.importing.table import Block
from millbench.records.importing.times import EARLIEST_S, LATEST_S, Clock

if TYPE_CHECKING:
    from millbench.records.importing.reader import Reader

MOST_LONG_COLUMNS = 16
_EPOCH_UNITS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
_HAS_CLOCK = re.compile(r"\d:\d\d")
_HAS_DATE = re.compile(r"\d[-./ 年]\w{1,9}[-./ 月]\d")
_MOST = 0.8


class Cells:
    """One column of a table's first block."""

    def __init__(self, cells: pa.Array, decimal: str | None) -> None:
        self.cells, self._decimal = cells, decimal

    @cached_property
    def distinct(self) -> list[str]:
        return [text for value in self.cells.drop_null().unique().to_pylist() if (text := str(value).strip())]

    @cached_property
    def codes(self) -> Floats:
        return np.asarray(self.cells.dictionary_encode().indices.fill_null(-1))

    @cached_property
    def numbers(self) -> Floats | None:
        if pa.types.is_temporal(self.cells.type):
            return None
        if pa.types.is_string(self.cells.type):  # words are told from a few cells
            some = parse_numbers(self.cells.drop_null()[:200], self._decimal or ".")
            if 2 * np.isfinite(some).sum() <= len(some):
                return None
        values = parse_numbers(self.cells, self._decimal or ".")
        return np.where(np.isfinite(values), values, np.nan) if np.isfinite(values).any() else None

    @property
    def is_whole(self) -> bool:
        return self.numbers is not None and not (self.numbers % 1 > 0).any()

    def shows(self, pattern: re.Pattern[str]) -> bool:
        some = [str(value) for value in self.cells.drop_null()[:20].to_pylist()]
        return self.numbers is None and sum(map(bool, map(pattern.search, some))) > _MOST * len(some)

    @property
    def is_date(self) -> bool:
        return self.shows(_HAS_DATE) and not self.shows(_HAS_CLOCK) and self.seconds is not None

    @property
    def fitness_as_time(self) -> tuple[bool, bool, int]:
        """What is written as a time is surer than a count, whose zero may not be 1970."""
        return not self.is_date, self.epoch_unit is None, len(self.distinct)

    @cached_property
    def epoch_unit(self) -> str | None:
        """Only one unit makes a count since 1970 fall in our time."""
        if self.numbers is None:
            return None
        lowest, highest = np.nanmin(self.numbers), np.nanmax(self.numbers)
        fitting = (unit for unit, s in _EPOCH_UNITS.items() if lowest * s > EARLIEST_S and highest * s < LATEST_S)
        return next(fitting, None)

    @cached_property
    def seconds(self) -> Floats | None:
        """If they are dates, clock times or counts since 1970. What is ambiguous is only good for their order."""
        if self.epoch_unit and self.numbers is not None:
            return self.numbers * _EPOCH_UNITS[self.epoch_unit]
        for order in ("dmy", "mdy") if self.shows(_HAS_CLOCK) or self.shows(_HAS_DATE) else ():
            try:
                seconds = Clock(Source(kind="coils", date_order=order), "", self._decimal).seconds(self.cells)
            except AmbiguousCellError:
                continue
            if np.isfinite(seconds).mean() > _MOST / 2:
                return seconds
        return None

    @cached_property
    def restarts(self) -> int | None:
        """How often it starts again, if it rises in even steps as a time or a sample's number does."""
        if self.numbers is None or len(counts := self.numbers[~np.isnan(self.numbers)]) < 3:
            return None
        steps = np.diff(counts)
        step, again = np.median(steps), steps < 0
        is_even = step > 0 and (np.abs(steps[~again] - step) <= 0.1 * step).mean() > _MOST
        return int(again.sum()) if is_even and (counts[1:][again] <= counts[0] + step).all() else None


def readings_among(columns: Mapping[int, Cells], time_s: Floats) -> list[int]:
    """The columns of numbers that vary, other than the time in another form."""
    varying = {at: each.numbers for at, each in columns.items() if each.numbers is not None and len(each.distinct) > 1}
    clock = pd.Series(time_s - np.nanmin(time_s))
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        return [at for at, values in varying.items() if not clock.corr(pd.Series(values)) > 0.99999]


def tag_place(columns: Mapping[int, Cells], time_s: Floats) -> int | None:
    """The column that parts the rows into series on clocks of their own, as a long file's tags do.

    No time comes twice in a series, and the rows show in one of three ways that they are not a single one.
    """
    readings, steps_s = readings_among(columns, time_s), np.diff(time_s)
    has_one_value = sum(not columns[at].is_whole for at in readings) <= 1
    for place, cells in sorted(columns.items(), key=lambda each: each[1].numbers is not None):
        is_text, others = cells.numbers is None, [columns[at].numbers for at in readings if at != place]
        is_few = 2 <= len(cells.distinct) <= len(time_s) / 2
        if not (others and is_few and (is_text or cells.is_whole)) or cells.seconds is not None:
            continue
        frame, changes = pd.DataFrame({"tag": cells.codes, "time": time_s}).dropna(), np.diff(cells.codes) != 0
        if frame.duplicated().mean() >= 0.1:
            continue
        levels = max(_explained(values, cells.codes) for values in others if values is not None)
        goes_back = steps_s < 0 if (steps_s < 0).mean() < 0.5 else steps_s > 0
        shares_times = frame["time"].duplicated().mean() > 0.3 or (goes_back.any() and changes[goes_back].all())
        takes_turns = changes.mean() > (0.4 if is_text else _MOST)
        if (
            (shares_times and (is_text or has_one_value))
            or (takes_turns and has_one_value and (levels > _MOST or (is_text and changes.mean() > _MOST)))
            or (is_text and len(others) == 1 and levels > 0.99)
        ):
            return place
    return None


def _explained(values: Floats, codes: Floats) -> float:
    """The share of the variance that lies between the codes."""
    series = pd.Series(values)
    return float(series.groupby(codes).transform("mean").var() / (series.var() or np.inf))


def long_form_error(reader: "Reader", block: Block, time_s: Floats) -> InputError | None:
    """Read as a wide file, a long one would mix its tags in one channel."""
    is_steady = len(reader.plan.columns) > MOST_LONG_COLUMNS and not (np.diff(time_s) <= 0).any()
    if is_steady or reader.has("coil") or reader.source.is_long:
        return None
    columns = [each for each in reader.plan.columns if each.place is not None and each.name not in ("time", "date")]
    candidates = [each for each in columns if each.may_be_truth or each.name == "label"]
    if not candidates or ((np.diff(time_s) > 0).all() and all(each.is_number for each in columns) and len(columns) > 3):
        return None
    cells = {each.place or 0: Cells(block.cells[each.place or 0], reader.table.decimal) for each in columns}
    place = tag_place(cells, time_s)
    if (tag := next((each for each in candidates if each.place == place), None)) is None:
        return None
    return InputError(
        f"{reader.table.path}: seems to have a row for each tag and time, with the tag in column {tag.heading.name!r}. "
        'In the mapping, name that column "tag" and the readings "value"; --draft offers this. If it tells coils '
        f'apart, name it "coil". Otherwise leave it out, with "{tag.heading.name}" = "".'
    )
