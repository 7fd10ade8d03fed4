"""What a table's cells show of it, whatever its headings say: times, counters, and a row for each tag and time."""

import re
import warnings
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from millbench.records.arrays import Floats
from millbench.records.errors import InputError
from millbench.records.importing.clocks import usual_step_s
from millbench.records.importing.columns import Plan
from millbench.records.importing.mapping import SourceMapping
from millbench.records.importing.numbers import AmbiguousCellError, blanked, parse_numbers
from millbench.records.importing.table import Block
from millbench.records.importing.times import EARLIEST_S, LATEST_S, Clock

if TYPE_CHECKING:
    from millbench.records.importing.reader import Reader

MOST_LONG_COLUMNS = 16
_EPOCH_UNITS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
_HAS_CLOCK = re.compile(r"\d:\d\d")
_HAS_DATE = re.compile(r"\d[-./ 年]\w{1,9}[-./ 月]\d")
_MOST = 0.8
_MOST_TAG_PARTS = 3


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
            some = parse_numbers(blanked(self.cells.drop_null()[:200]).drop_null(), self._decimal or ".")
            if 0 < len(some) >= 2 * np.isfinite(some).sum():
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
                seconds = Clock(SourceMapping(kind="coils", date_order=order), "", self._decimal).seconds(self.cells)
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


def joined_tags(parts: Sequence[pa.Array]) -> pa.Array:
    """A tag whose name is spread over several columns, such as a stand and a quantity."""
    if len(parts) == 1:
        return parts[0]
    return pc.binary_join_element_wise(*(each.cast(pa.string()) for each in parts), ".", null_handling="replace")


def tag_places(columns: Mapping[int, Cells], time_s: Floats) -> tuple[int, ...]:
    """The fewest columns that part the rows into series on clocks of their own, as a long file's tags do.

    No time comes twice in a series, and the rows show in one of three ways that they are not a single one.
    Names come before numbers, which an export may give anew each time.
    """
    readings, steps_s = readings_among(columns, time_s), np.diff(time_s)
    has_one_value = sum(not columns[at].is_whole for at in readings) <= 1
    few = [at for at, each in columns.items() if 2 <= len(each.distinct) <= len(time_s) / 2 and each.seconds is None]
    named = [at for at in few if columns[at].numbers is None]
    most = _MOST_TAG_PARTS if has_one_value and len(named) <= MOST_LONG_COLUMNS else 1
    by_name = (places for count in range(1, most + 1) for places in combinations(named, count))
    for places in (*by_name, *((at,) for at in few if columns[at].is_whole)):
        is_text, others = places[0] in named, [columns[at].numbers for at in readings if at not in places]
        cells = Cells(joined_tags([columns[at].cells for at in places]), None)
        if not others or len(cells.distinct) > len(time_s) / 2:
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
            return places
    return ()


def _explained(values: Floats, codes: Floats) -> float:
    """The share of the variance that lies between the codes."""
    series = pd.Series(values)
    return float(series.groupby(codes).transform("mean").var() / (series.var() or np.inf))


def check_wide(reader: "Reader", block: Block, time_s: Floats) -> None:
    """Read as a wide file, a long one would mix its tags in one channel."""
    is_steady = len(reader.plan.columns) > MOST_LONG_COLUMNS and not (np.diff(time_s) <= 0).any()
    if is_steady or reader.has("coil"):
        return
    columns = [each for each in reader.plan.columns if each.place is not None and each.name not in ("time", "date")]
    candidates = [each for each in columns if each.may_be_truth or each.name == "label"]
    if not candidates or ((np.diff(time_s) > 0).all() and all(each.is_number for each in columns) and len(columns) > 3):
        return
    cells = {each.place or 0: Cells(block.cells[each.place or 0], reader.table.decimal) for each in columns}
    places = tag_places(cells, time_s)
    if tags := [each.heading.name for each in candidates if each.place in places]:
        raise InputError(
            f"{reader.table.path}: seems to have a row for each tag and time, with the tag in column "
            f'{" and ".join(map(repr, tags))}. In the mapping, name that "tag" and the readings "value"; --draft '
            f'offers this. If it tells coils apart, name it "coil". Otherwise leave it out, with "{tags[0]}" = "".'
        )


def check_one_clock(reader: "Reader", read: Plan, block: Block, time_s: Floats) -> None:
    """A trend's export has a column of times before each column of readings, and they need not keep step."""
    if len(read.columns) == len(reader.plan.columns):
        return
    kept = {each.place for each in read.columns}
    last = max((each.place or 0 for each in read.columns if each.is_number), default=0)
    for column in reader.plan.columns:
        if column.place is None or column.place in kept or column.place > last:
            continue
        cells = Cells(block.cells[column.place], reader.table.decimal)
        if 2 * len(cells.distinct) > len(cells.cells.drop_null()) and not cells.is_date and cells.seconds is not None:
            apart_s = pd.Series(cells.seconds - time_s)
            if apart_s.max() - apart_s.min() > max(2 * usual_step_s(time_s), 1):
                raise InputError(
                    f"{reader.table.path}, column {column.heading.name!r}: holds other times than the time's column. "
                    "If they are those of the readings beside it, give the file a [[source]] for each column of "
                    f'times, with unlisted = "leave". Otherwise leave it out, with "{column.heading.name}" = "".'
                )
