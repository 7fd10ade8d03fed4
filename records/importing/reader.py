"""Reading one table into millbench's names and units, and reporting each cell that will not go."""

import io
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from millbench.records.arrays import Flags, Floats
from millbench.records.errors import InputError
from millbench.records.importing.columns import Column
from millbench.records.importing.layout import UNNAMED_INDEX
from millbench.records.importing.mapping import Source
from millbench.records.importing.names import TIMES, generic, is_fact, tidy
from millbench.records.importing.numbers import AmbiguousCellError, parse_numbers
from millbench.records.importing.report import ImportReport
from millbench.records.importing.table import Block, Table
from millbench.records.importing.times import DAY_S, EARLIEST_S, Clock

ROW = " row"  # no heading starts with a space
_LARGEST = 1e30  # recorders mark a lost reading with the largest number that they have
_MARKERS = {-99_999, -32_768, -32_767, -9_999, -999, 9_999, 32_767, 65_535, 99_999}  # or with one of these
# Below these, the mark between thousands was taken for a decimal one, or the unit is wrong.
_LEAST = {"width_mm": 10, "furnace_exit_c": 10, "fn_setup_temperature_c": 10, "fn_setup_force_kn": 100}
_NO_VALUE = r"^\s*(\*+|#.*|n/?a|nan|null|none|-+|\?)?\s*$"


class Reader:
    """Times come as seconds, numbers as floats with NaN, and text tidied, with nulls."""

    def __init__(self, table: Table, columns: list[Column], source: Source, report: ImportReport) -> None:
        self.table, self.columns, self.source, self._report = table, columns, source, report
        timed = [column for column in self.columns if column.mapped and column.name in TIMES]
        self._clocks = {column.name: Clock(source, column.unit, table.decimal) for column in timed}
        self._read: set[str] = set()

    def has(self, name: str) -> bool:
        return any(column.mapped and column.name == name for column in self.columns)

    @property
    def zoned(self) -> bool | None:
        return next((clock.zoned for clock in self._clocks.values() if clock.zoned is not None), None)

    def first_moment_s(self) -> float:
        """When a recording starts. 0 if its times are not moments."""
        columns, quiet = [each for each in self.columns if each.name in ("time", "date")], ImportReport(io.StringIO())
        places = [column.place for column in columns if column.place is not None]
        if not places or (block := self.table.first_block(places, quiet)) is None:
            return 0.0
        seconds = self._converted(block, columns, quiet)["time"].to_numpy()
        for clock in self._clocks.values():
            clock.rewind()
        return float(next((each for each in seconds if each > EARLIEST_S), 0.0))

    def blocks(self) -> Iterator[pa.Table]:
        """Each has the rows' numbers in ``ROW``."""
        rows = 0
        for number, text in self.table.layout.comments:
            self._report.not_used(self.table.name, number, "a comment", value=text)
        for block in self._raw_blocks():
            if len((block := self._without_padding(block)).rows):
                if not rows:
                    self._settle_unmapped(block)
                rows += len(block.rows)
                yield self._converted(block, self.columns, self._report)
        for column in self.columns:
            if column.mapped and column.name in TIMES and column.name not in self._read and rows:
                raise InputError(
                    f"{self.table.path}, column {column.heading.name!r}: holds no time that can be read. "
                    "Write times like 2026-03-12 15:49:15.73, or as seconds."
                )
        self._report.tables.append(f"{self.table.name}: {rows:,} rows of {self.source.kind} ({self.table.form})")

    def _raw_blocks(self) -> Iterator[Block]:
        placed = {column.place: column for column in self.columns if column.place is not None}
        # Whether an unmapped column of a coil table holds numbers or codes is judged on its text.
        numbers = [
            at for at, each in placed.items() if each.is_number and (each.mapped or self.source.kind == "signals")
        ]
        return self.table.blocks(list(placed), numbers, self._report)

    def _without_padding(self, block: Block) -> Block:
        """Without empty rows, and without the header where it comes again."""
        empty, header = np.ones(len(block.rows), bool), np.full(len(block.rows), bool(self.table.layout.header))
        for place, cells in block.cells.items():
            is_text = pa.types.is_string(cells.type)
            if empty.any():
                empty &= _is_empty(cells)
            if header.any():
                header &= is_text and _flags(pc.equal(cells.fill_null(""), self.table.layout.header[place]))
            elif not empty.any():
                return block
        self._report.not_used(self.table.name, block.rows[header], "the header again")
        if (kept := ~(empty | header)).all():
            return block
        return Block(block.rows[kept], {place: cells.filter(kept) for place, cells in block.cells.items()})

    def _settle_unmapped(self, block: Block) -> None:
        """An unmapped column holds numbers if most of its values are. Only a coil table keeps the others."""
        columns = []
        for column in self.columns:
            if not column.mapped and column.place is not None:
                numeric = _holds_numbers(block.cells[column.place], self.source.kind == "coils")
                column = replace(column, heading=replace(column.heading, numeric=numeric))
            kept = column.mapped or self.source.kind == "coils" or (self.source.kind == "signals" and column.is_number)
            kept &= column.mapped or not column.heading.name.startswith(UNNAMED_INDEX)  # it may only count rows
            columns += [column] * kept
            fate = column.fate if kept else f"{column.name!r} is left out"
            self._report.columns[f"{self.source.kind}: {fate}"] = None
            if not kept:
                self._report.note(f"Column {column.name!r} of the {self.source.kind} is unmapped, and is left out.")
        self.columns = columns

    def _converted(self, block: Block, columns: list[Column], report: ImportReport) -> pa.Table:
        made: dict[str, Floats | pa.Array] = {}
        is_recording = self.source.kind == "signals"
        for column in columns:
            constant = column.place is None
            cells = pa.repeat(column.heading.value, len(block.rows)) if constant else block.cells[column.place or 0]
            if column.is_number or column.name in self._clocks:
                values = self._numbers(block, column, cells, report)
                # Instruments resolve less than single precision, but an unmapped column may be a counter.
                single = is_recording and column.mapped and column.is_number and not is_fact(column.name)
                made[column.name] = values.astype(np.float32) if single else values
            elif column.name in made:
                made[column.name] = pc.binary_join_element_wise(
                    made[column.name], _texts(cells), ";", null_handling="replace"
                )
            else:
                made[column.name] = _texts(cells, is_id=column.name == "coil")
        if (dates := made.pop("date", None)) is not None:
            made = self._with_dates(made, dates)
        return pa.table({ROW: block.rows, **made})

    def _with_dates(self, made: dict[str, Floats | pa.Array], dates_s: Floats) -> dict[str, Floats | pa.Array]:
        """A date beside a time of day. Alone, it is the time."""
        timed = [name for name in ("time", "start", "end") if name in made]
        if not timed:
            return made | {"time" if self.source.kind == "signals" else "start": dates_s}
        for name in timed:
            made[name] = np.where(made[name] > EARLIEST_S, made[name], dates_s + made[name] % DAY_S)
        if "start" in made and "end" in made:
            made["end"] = made["end"] + DAY_S * (made["end"] < made["start"])
        return made

    def _numbers(self, block: Block, column: Column, cells: pa.Array, report: ImportReport) -> Floats:
        clock, heading = self._clocks.get(column.name), column.heading.name
        try:
            values = clock.seconds(cells) if clock else parse_numbers(cells, self.table.decimal, column.unit)
        except AmbiguousCellError as error:
            raise InputError(f"{self.table.path}, row {block.rows[error.index]}, column {heading!r}: {error}") from None

        if clock or column.missing or not _are_ordinary(values):
            values = self._screened(values, block, column, cells, report)
        factor, offset = column.conversion
        values = values if (factor, offset) == (1, 0) else values * factor + offset
        least = _LEAST.get(generic(column.name))
        if least and len(small := np.flatnonzero((values > 1) & (values < least) & (values % 1 > 0))):
            other = "." if self.table.decimal == "," else ","
            raise InputError(
                f"{self.table.path}, row {block.rows[small[0]]}, column {heading!r}: {values[small[0]]:g} is too small "
                f'for {column.name}. If its mark parts thousands, set decimal = "{other}" '
                "for this source in the mapping. Otherwise correct its unit, or list it in missing."
            )
        return values

    def _screened(self, values: Floats, block: Block, column: Column, cells: pa.Array, report: ImportReport) -> Floats:
        """With NaN for whatever is no reading."""
        clock, heading = self._clocks.get(column.name), column.heading.name

        def refuse(flags: Flags, reason: str) -> None:
            at = np.flatnonzero(flags)
            report.not_used(self.table.name, block.rows[at], reason, heading, lambda each: cells[at[each]].as_py())

        if not (usable := np.abs(values) < _LARGEST).all():
            empty = _is_empty(cells)
            if empty.any():
                report.empty_cells[heading] += int(empty.sum())
            refuse(~usable & ~empty, "not a time" if clock else "overflow, or not a number")
            values = np.where(usable, values, np.nan)
        if clock and usable.any():
            self._read.add(column.name)
        if column.missing and not clock:
            refuse(unmeasured := np.isin(values, column.missing), "stands for not measured")
            values = np.where(unmeasured, np.nan, values)
        if not clock:
            for marker in (each for each in (np.fmin.reduce(values), np.fmax.reduce(values)) if each in _MARKERS):
                report.note(
                    f"Column {heading!r} holds {marker:g}, which is kept as a reading. If it stands for not measured, "
                    f"set missing = [{marker:g}] in the mapping."
                )
        return values


def _are_ordinary(values: Floats) -> bool:
    """Whether all are there, and neither extreme may stand for a lost reading."""
    extremes = float(values[values.argmin()]), float(values[values.argmax()])  # a third of the time of min and max
    return all(abs(each) < _LARGEST and each not in _MARKERS for each in extremes)


def _flags(flags: pa.Array) -> np.ndarray:
    return np.asarray(flags.fill_null(True).to_numpy(zero_copy_only=False))


def _is_empty(cells: pa.Array) -> np.ndarray:
    if pa.types.is_string(cells.type):
        return _flags(pc.equal(pc.utf8_trim_whitespace(cells), ""))
    return _flags(cells.is_null(nan_is_null=True))


def _holds_numbers(cells: pa.Array, may_hold_codes: bool) -> bool:
    if not pa.types.is_string(cells.type):
        return not pa.types.is_temporal(cells.type)
    some = cells.drop_null()[:1000]
    given = some.filter(pc.invert(pc.match_substring_regex(some, _NO_VALUE, ignore_case=True)))
    if may_hold_codes and pc.any(pc.match_substring_regex(given, r"^\s*0\d+\s*$")).as_py():
        return False
    return bool(2 * np.isfinite(parse_numbers(given, ".")).sum() >= len(given))


def _texts(cells: pa.Array, is_id: bool = False) -> pa.Array:
    """An id that went through a spreadsheet or a recorder may have gained a decimal zero."""
    distinct = cells.dictionary_encode()
    texts = [tidy(str(value)) for value in distinct.dictionary.to_pylist()]
    if is_id:
        texts = [_whole(text) for text in texts]
    return pa.array([text or None for text in texts], pa.string()).take(distinct.indices)


def _whole(text: str) -> str:
    digits, _, decimals = text.replace(",", ".").partition(".")
    return digits if digits.isdigit() and not decimals.strip("0") else text
