"""Reading one table into millbench's names and units, and reporting each cell that will not go."""

import io
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from millbench.records.arrays import Floats
from millbench.records.errors import InputError
from millbench.records.importing.columns import Column, Plan
from millbench.records.importing.contents import check_one_clock, check_wide
from millbench.records.importing.mapping import SourceMapping
from millbench.records.importing.names import TIMES, tidy
from millbench.records.importing.numbers import AmbiguousCellError, blanked, is_empty, parse_numbers
from millbench.records.importing.readings import Readings
from millbench.records.importing.report import ImportReport
from millbench.records.importing.table import Block, ExportTable
from millbench.records.importing.times import DAY_S, EARLIEST_S, Clock

ROW = " row"  # no heading starts with a space
_NO_NUMBERS = "an unmapped column without numbers"


class Reader:
    """Times come as seconds, numbers as floats with NaN, and text tidied, with nulls."""

    is_held = False  # whether a reading stands until the next, however late that comes

    def __init__(
        self, table: ExportTable, plan: Plan, source: SourceMapping, report: ImportReport, coil: str | None = None
    ) -> None:
        """``coil`` is the id in the file's name, if the mapping finds one there."""
        self.table, self.plan, self.source, self.coil, self._report = table, plan, source, coil, report
        self._timed = [column for column in plan.columns if column.mapped and column.name in TIMES]
        self._clocks = {column.name: Clock(source, column.unit, table.decimal) for column in self._timed}
        self._read: set[str] = set()
        self._rows = 0

    def has(self, name: str) -> bool:
        return name in self.plan.names or (name == "coil" and self.coil is not None)

    @property
    def zoned(self) -> bool | None:
        return next((clock.zoned for clock in self._clocks.values() if clock.zoned is not None), None)

    @property
    def zone(self) -> str | None:
        return next((clock.zone for clock in self._clocks.values() if clock.zone), None)

    def first_moment_s(self) -> float:
        """When a recording starts. 0 if its times are not moments."""
        places = [column.place for column in self._timed if column.place is not None]
        if not places or (block := self.table.first_rows(places)) is None:
            return 0.0
        seconds = self._times(block, ImportReport(io.StringIO()), None)["time"]
        for clock in self._clocks.values():
            clock.rewind()
        return float(next((each for each in seconds if each > EARLIEST_S), 0.0))

    def blocks(self) -> Iterator[pa.Table]:
        """Each has the rows' numbers in ``ROW``."""
        rows, name, plan, unread = 0, self.table.name, self.plan, Counter[int]()
        for number, reason, text in self.table.layout.passed_over:
            self._report.not_used(name, number, reason, value=text)
        for block in self.table.blocks(*_places(plan, self.source.kind), self._report):
            if len((block := self._without_padding(block)).rows):
                plan = plan if rows else self._settled(block)
                for place in {column.place for column in self.plan.columns} - {column.place for column in plan.columns}:
                    unread[place or 0] += int((~is_empty(block.cells[place or 0])).sum())
                rows += len(block.rows)
                yield self._converted(block, plan)
        for column in self._timed:
            if column.name not in self._read and rows:
                raise InputError(
                    f"{self.table.path}, column {column.heading.name!r}: holds no time that can be read. "
                    "Write times like 2026-03-12 15:49:15.73, or as seconds."
                )
        headings, self._rows = self.table.layout.headings, rows
        left_out = [(place, _NO_NUMBERS, count) for place, count in unread.items() if count]
        for place, reason, count in (*left_out, *((place, reason, rows) for place, _, reason in plan.left_out)):
            self.table.leave_out(place, reason, count, self._report)
        for place, _, _ in left_out:
            self._report.note(
                f"Column {headings[place].name!r} of the {self.source.kind} is unmapped, and is left out."
            )
        if self.table.guessed_encoding:
            self._report.note(
                f"Text that is not UTF-8 is read as {self.table.guessed_encoding}, which is a guess. If names or "
                "values are garbled, set encoding in the mapping."
            )
        self._report.tables.append(f"{name}: {rows:,} rows of {self.source.kind} ({self.table.form})")

    def leave_out(self, name: str, reason: str) -> None:
        """A column that has been read."""
        for column in self.plan.columns:
            if column.name == name and column.place is not None:
                self.table.leave_out(column.place, reason, self._rows, self._report)

    def _without_padding(self, block: Block) -> Block:
        """Without empty rows, and without the header where it comes again."""
        if block.finished or any(
            isinstance(each, pa.DoubleArray) and not each.null_count for each in block.cells.values()
        ):
            return block
        empty, header = np.ones(len(block.rows), bool), np.full(len(block.rows), bool(self.table.layout.header))
        for place, cells in block.cells.items():
            if empty.any():
                empty &= is_empty(cells)
            if header.any():
                is_text = pa.types.is_string(cells.type)
                header &= is_text and np.asarray(pc.equal(cells.fill_null(""), self.table.layout.header[place]))
            elif not empty.any():
                return block
        self._report.not_used(self.table.name, block.rows[header], "the header again")
        self._report.used(self.table.name, block.rows[empty])
        if (kept := ~(empty | header)).all():
            return block
        return Block(block.rows[kept], {place: cells.filter(kept) for place, cells in block.cells.items()})

    def _settled(self, block: Block) -> Plan:
        """Which unmapped columns hold numbers is judged on the first block."""
        in_table = self.source.kind == "coils"
        numeric = tuple(
            _holds_numbers(block.cells[column.place or 0], in_table, bool(column.heading.name))
            for column in self.plan.columns
            if not column.mapped
        )
        plan, fates = _with_numeric(self.plan, self.source.kind, numeric)
        self._report.columns |= fates
        return plan

    def _converted(self, block: Block, plan: Plan) -> pa.Table:
        readings = Readings.of(plan, self.source.kind)
        made: dict[str, Any] = {ROW: pa.array(block.rows), **block.finished}
        for column in readings.others:
            cells, name = block.cells_of(column.place, column.heading.value), column.name
            if column.is_role and name == "value":
                made[name] = pc.coalesce(blanked(made[name]), cells) if name in made else cells
            elif name in made:
                joined = (made[name], texts(cells), ";" if name == "causes" else ".")
                made[name] = pc.binary_join_element_wise(*joined, null_handling="replace")
            elif name not in self._clocks:
                made[name] = cells if column.is_role and name != "tag" else texts(cells, is_id=name == "coil")
        times = self._times(block, self._report, made.get("tag") if "value" in made else None)
        if self.source.kind == "signals" and not self.source.is_long and np.isfinite(times.get("time", ())).any():
            check_wide(self, block, times["time"])
            check_one_clock(self, plan, block, times["time"])
        made |= {name: pa.array(seconds) for name, seconds in times.items()}
        made |= readings.read(self.table, block, self._report)
        if self.coil is not None and "coil" not in made:
            made["coil"] = pa.repeat(pa.scalar(self.coil, pa.string()), len(block.rows))
        names = [name for name in dict.fromkeys((ROW, *readings.order, *made)) if name in made]
        return pa.Table.from_arrays([made[name] for name in names], names)

    def _times(self, block: Block, report: ImportReport, tags: pa.Array | None) -> dict[str, Floats]:
        made = {column.name: self._seconds(block, column, report, tags) for column in self._timed}
        if (dates_s := made.pop("date", None)) is None:
            return made
        # A date beside a time of day. Alone, it is the time.
        if not made:
            return {"time" if self.source.kind == "signals" else "start": dates_s}
        for name, seconds in made.items():
            made[name] = self._clocks["date"].on_dates(dates_s, seconds, tags)
        if "start" in made and "end" in made:
            made["end"] = made["end"] + DAY_S * (made["end"] < made["start"])
        return made

    def _seconds(self, block: Block, column: Column, report: ImportReport, tags: pa.Array | None) -> Floats:
        cells, heading = block.cells_of(column.place, column.heading.value), column.heading.name
        try:
            seconds = self._clocks[column.name].seconds(cells, tags) * column.conversion.factor
        except AmbiguousCellError as error:
            raise InputError(f"{self.table.path}, row {block.rows[error.index]}, column {heading!r}: {error}") from None
        if not (usable := np.isfinite(seconds)).all():
            if (empty := is_empty(cells)).any():
                report.empty_cells[heading] += int(empty.sum())
            at = np.flatnonzero(~usable & ~empty)
            report.not_used(
                self.table.name, block.rows[at], "not a time", heading, lambda each: cells[at[each]].as_py()
            )
        if usable.any():
            self._read.add(column.name)
        return seconds


@lru_cache(64)
def _places(plan: Plan, kind: str) -> tuple[list[int], frozenset[int]]:
    """Those to read, and those of them that hold numbers. An unmapped column of a coil table may hold codes."""
    placed = [(each.place, each) for each in plan.columns if each.place is not None]
    numbers = {at for at, each in placed if (each.is_number and (each.mapped or kind == "signals"))}
    numbers |= {at for at, each in placed if each.is_role and each.name == "value"}
    return list(dict(placed)), frozenset(numbers)


@lru_cache(64)
def _with_numeric(plan: Plan, kind: str, numeric: tuple[bool | None, ...]) -> tuple[Plan, dict[str, None]]:
    """Also what became of each column. Only a coil table keeps unmapped text."""
    columns, fates, verdicts = [], [], iter(numeric)
    for column in plan.columns:
        holds = None if column.mapped else next(verdicts)
        column = column if column.mapped else replace(column, heading=replace(column.heading, numeric=bool(holds)))
        kept = column.mapped or (kind == "coils" and holds is not None) or (kind == "signals" and bool(holds))
        columns += [column] * kept
        fates.append(column.fate if kept else f"{column.name!r} is left out")
    fates += [f"{heading!r} is not read ({reason})" for _, heading, reason in plan.left_out]
    return replace(plan, columns=tuple(columns)), dict.fromkeys(f"{kind}: {fate}" for fate in fates)


def _holds_numbers(cells: pa.Array, in_table: bool, is_named: bool) -> bool | None:
    """None for what is no column: it has neither a name nor a cell.

    A historian fills a tag with words while it has no reading, so in a recording one number is enough.
    """
    if not is_named and is_empty(cells).all():
        return None
    if not pa.types.is_string(cells.type):
        return not pa.types.is_temporal(cells.type)
    some = cells.drop_null()[:1000] if in_table else cells.drop_null().unique()[:10_000]
    given = blanked(some).drop_null()
    if in_table and pc.any(pc.match_substring_regex(given, r"^\s*0\d+\s*$")).as_py():
        return False
    numbers = int(np.isfinite(parse_numbers(given, ".")).sum())
    return 2 * numbers >= len(given) or (numbers > 0 and not in_table)


def texts(cells: pa.Array, is_id: bool = False) -> pa.Array:
    """An id that went through a spreadsheet or a recorder may have gained a decimal zero."""
    distinct = cells.dictionary_encode()
    written = distinct.dictionary.to_pylist()
    tidied = [(_whole(tidy(str(value))) if is_id else tidy(str(value))) or None for value in written]
    return (
        cells
        if tidied == written and pa.types.is_string(cells.type)
        else pa.array(tidied, pa.string()).take(distinct.indices)
    )


def _whole(text: str) -> str:
    digits, _, decimals = text.replace(",", ".").partition(".")
    return digits if digits.isdigit() and not decimals.strip("0") else text
