"""What a table's cells show of it, whatever its headings say: times, counters, and a row for each tag and time."""

import re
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
        return values if np.isfinite(values).any() else None

    @property
    def is_whole(self) -> bool:
        return self.numbers is not None and not (self.numbers % 1 > 0).any()

    def shows(self, pattern: re.Pattern[str]) -> bool:
        some = [str(value) for value in self.cells.drop_null()[:20].to_pylist()]
        return self.numbers is None and sum(map(bool, map(pattern.search, some))) > _MOST * len(some)

    @property
    def is_date(self) -> bool:
        return self.shows(_HAS_DATE) and not self.shows(_HAS_CLOCK) and self.seconds is not None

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
        if self.numbers is None or len(self.numbers) < 3:
            return None
        steps = np.diff(self.numbers)
        step, again = np.median(steps), steps < 0
        is_even = step > 0 and (np.abs(steps[~again] - step) <= 0.1 * step).mean() > _MOST
        return int(again.sum()) if is_even and (self.numbers[1:][again] <= self.numbers[0] + step).all() else None


def tag_place(columns: Mapping[int, Cells], time_s: Floats) -> int | None:
    """The column that names each row's tag, if the rows are those of several tags on their own clocks.

    Its values then part the rows into series in which no time comes twice. Either the times of all rows are no such
    series, or the tags take turns.
    """
    steps_s, count = np.diff(time_s[np.isfinite(time_s)]), len(time_s)
    is_one_series = (steps_s > 0).all() or (steps_s < 0).all()
    numbers = {at: each.numbers for at, each in columns.items() if each.numbers is not None}
    for place, cells in sorted(columns.items(), key=lambda each: each[0] in numbers):
        if (place in numbers and not cells.is_whole) or not 2 <= len(cells.distinct) <= max(count / 2, 2):
            continue
        takes_turns = (np.diff(cells.codes) != 0).mean() > (_MOST if place in numbers else 0.4)
        if (is_one_series and not takes_turns) or cells.seconds is not None:
            continue
        frame = pd.DataFrame({"tag": cells.codes, "time": time_s}).dropna()
        others = [values for at, values in numbers.items() if at != place and len(columns[at].distinct) > 1]
        has_levels = any(_explained(values, cells.codes) > _MOST for values in others)
        spans = frame.groupby("tag")["time"].agg(["min", "max"]).sort_values("min")
        overlap = (spans["min"].to_numpy()[1:] <= spans["max"].to_numpy()[:-1]).any()
        if frame.duplicated().mean() < 0.1 and overlap and others:
            few_values = sum(not columns[at].is_whole for at in numbers) <= 1
            shares_times = frame["time"].duplicated().mean() > 0.3 or (steps_s < 0).any()
            if (few_values and has_levels) or (place not in numbers and few_values and (shares_times or takes_turns)):
                return place
            if shares_times and place not in numbers and has_levels:
                return place
    return None


def _explained(values: Floats, codes: Floats) -> float:
    """The share of the variance that lies between the codes."""
    series = pd.Series(values)
    return float(series.groupby(codes).transform("mean").var() / (series.var() or np.inf))


def long_form_error(reader: "Reader", block: Block, time_s: Floats) -> InputError | None:
    """Read as a wide file, a long one would mix its tags in one channel."""
    if not 3 <= len(reader.plan.columns) <= MOST_LONG_COLUMNS or reader.has("coil") or reader.source.is_long:
        return None
    columns = [each for each in reader.plan.columns if each.place is not None and each.name not in ("time", "date")]
    unmapped = [each for each in columns if not each.mapped]
    if not any(each.may_be_truth for each in unmapped):
        return None
    if (np.diff(time_s) > 0).all() and all(each.is_number for each in unmapped) and len(columns) > 3:
        return None
    cells = {each.place or 0: Cells(block.cells[each.place or 0], reader.table.decimal) for each in columns}
    place = tag_place(cells, time_s)
    if (tag := next((each for each in unmapped if each.place == place and each.may_be_truth), None)) is None:
        return None
    return InputError(
        f"{reader.table.path}: seems to have a row for each tag and time, with the tag in column {tag.heading.name!r}. "
        'In the mapping, name that column "tag" and the readings "value"; --draft offers this. If it tells coils '
        f'apart, name it "coil". Otherwise leave it out, with "{tag.heading.name}" = "".'
    )
