"""What an import read, and the account of every row and cell that it did not use."""

import csv
from collections import Counter
from collections.abc import Callable, Iterator
from typing import TextIO

import numpy as np
from numpy.typing import ArrayLike, NDArray

from millbench.records.data_set import IMPORT_REPORT_FILE, IMPORT_UNUSED_FILE

BY_THE_MAPPING = "left out by the mapping"
_LONGEST_VALUE = 80
_MOST_SHOWN = 12
_ROW_BITS = 40  # a row's number, below that of its table
_MOST_LOOSE_RUNS = 64

Rows = NDArray[np.int64]


class _Account:
    """Which of a table's rows are settled: written to the data set, empty, or listed as unused."""

    def __init__(self) -> None:
        self.first, self.last = 1 << _ROW_BITS, 0
        self._runs: list[tuple[Rows, Rows]] = []  # first and last rows

    def settle(self, firsts: Rows, lasts: Rows) -> None:
        self._runs.append((firsts, lasts))
        if len(self._runs) > _MOST_LOOSE_RUNS:
            self._runs = [self._merged()]

    def open_runs(self) -> tuple[Rows, Rows]:
        firsts, lasts = self._merged() if self._runs else (np.zeros(0, np.int64),) * 2
        starts = np.maximum(np.append(self.first, lasts + 1), self.first)
        ends = np.minimum(np.append(firsts - 1, self.last), self.last)
        return starts[starts <= ends], ends[starts <= ends]

    def _merged(self) -> tuple[Rows, Rows]:
        firsts, lasts = (np.sort(np.concatenate(each)) for each in zip(*self._runs, strict=True))
        apart = firsts[1:] > lasts[:-1] + 1
        return firsts[np.append(True, apart)], lasts[np.append(apart, True)]


class ImportReport:
    """``print`` gives a summary. The list of unused cells goes straight to its file, so it takes no memory.

    Whatever reads a file says which rows it passed, and whatever writes the data set says which it took. ``close``
    lists the difference, so no step between them can lose a row unseen.
    """

    def __init__(self, unused_file: TextIO) -> None:
        self.outcome = ""
        self.tables: list[str] = []  # a line on each table that was read
        self.files_not_read: list[str] = []
        self.columns: dict[str, None] = {}  # a line on what became of each column
        self.notes: dict[str, None] = {}
        self.unused: Counter[str] = Counter()  # cells or rows, by reason
        self.empty_cells: Counter[str] = Counter()  # by column
        self._first_places: dict[str, str] = {}
        self._accounts: dict[str, _Account] = {}
        self._numbered: list[str] = []
        self._writer = csv.writer(unused_file)
        self._writer.writerow(["file", "first_row", "last_row", "column", "first_value", "reason"])

    def note(self, text: str) -> None:
        self.notes[text] = None

    def row_base(self, table: str) -> int:
        """Added to a row's number, it names the table too. Such rows may be given with the name of any table."""
        self._numbered.append(table)
        return len(self._numbered) << _ROW_BITS

    def place(self, table: str, row: int) -> str:
        name, rows = next(self._by_table(table, np.array([row])))
        return f"{name}, row {rows[0]}"

    def read(self, table: str, first: int, last: int) -> None:
        account = self._account(table)
        account.first, account.last = min(account.first, first), max(account.last, last)

    def used(self, table: str, rows: ArrayLike) -> None:
        for name, own in self._by_table(table, np.atleast_1d(rows)):
            self._account(name).settle(*_runs(own))

    def not_used(
        self, table: str, rows: ArrayLike, reason: str, column: str = "", value: Callable[[int], object] | str = ""
    ) -> None:
        """Whole rows, unless a column is named. ``value`` is given a place in ``rows``. Neighbours share a line."""
        given = np.atleast_1d(rows)
        if not len(given):
            return
        numbers, places = np.unique(given, return_index=True)
        done = 0
        for name, own in self._by_table(table, numbers):
            firsts, lasts = _runs(own)
            if not column:
                self._account(name).settle(firsts, lasts)
            for first, last in zip(firsts.tolist(), lasts.tolist(), strict=True):
                shown = value(int(places[done])) if callable(value) else value
                self._list(name, first, last, last - first + 1, reason, column, str(shown))
                done += last - first + 1

    def left_out(self, table: str, column: str, reason: str, count: int) -> None:
        """A whole column or tag of a table that has been read."""
        account = self._account(table)
        if count:
            self._list(table, account.first, account.last, count, reason, column)

    def close(self) -> None:
        for table, account in self._accounts.items():
            for first, last in zip(*(each.tolist() for each in account.open_runs()), strict=True):
                self._list(table, first, last, last - first + 1, "it belongs to no coil")

    def _account(self, table: str) -> _Account:
        return self._accounts.get(table) or self._accounts.setdefault(table, _Account())

    def _by_table(self, table: str, rows: Rows) -> Iterator[tuple[str, Rows]]:
        if not len(rows):
            return
        rows = rows if (rows[1:] >= rows[:-1]).all() else np.sort(rows)
        if not rows[0] >> _ROW_BITS:
            yield table, rows
            return
        for own in np.split(rows, np.flatnonzero(np.diff(rows >> _ROW_BITS)) + 1):
            yield self._numbered[(own[0] >> _ROW_BITS) - 1], own & ((1 << _ROW_BITS) - 1)

    def _list(
        self, table: str, first: int, last: int, count: int, reason: str, column: str = "", value: str = ""
    ) -> None:
        kind, shown = f"{'cells' if column else 'rows'}: {reason}", value[:_LONGEST_VALUE]
        self.unused[kind] += count
        if kind not in self._first_places:
            place = [f"{table}, row {first}", column and f"column {column!r}", shown and repr(shown)]
            self._first_places[kind] = ", ".join(filter(None, place))
        self._writer.writerow([_inert(table), first, last, _inert(column), _inert(shown), reason])

    def problems(self) -> list[str]:
        return [f"{count:,} {kind} (first: {self._first_places[kind]})" for kind, count in self.unused.items()]

    def text(self, most: int | None = None) -> str:
        """With ``most``, each list is cut to that many lines, and the columns are left out."""
        empty = [f"{count:,} in {column!r}" for column, count in self.empty_cells.most_common()]
        sections = {
            "Read": self.tables,
            "Files NOT read": self.files_not_read,
            "Columns": [] if most else list(self.columns),
            "Notes": list(self.notes),
            "Empty cells": empty,
            f"Not used (each is listed in {IMPORT_UNUSED_FILE})": self.problems(),
        }
        lines = [self.outcome]
        for title, entries in sections.items():
            rest = len(entries[most:]) if most else 0
            shown = entries[:most] + [f"and {rest:,} more, in {IMPORT_REPORT_FILE}"] * bool(rest)
            lines += [f"{title}:", *(f"  {entry}" for entry in shown)] if entries else []
        if not self.files_not_read and set(self.unused) <= {f"cells: {BY_THE_MAPPING}"}:
            lines.append(f"Every row was used{', but for what the mapping leaves out' * bool(self.unused)}.")
        return "\n".join(lines)

    def __str__(self) -> str:
        return self.text(_MOST_SHOWN)


def _runs(rising: Rows) -> tuple[Rows, Rows]:
    ends = np.flatnonzero(rising[1:] - rising[:-1] > 1)
    return np.concatenate([rising[:1], rising[ends + 1]]), np.concatenate([rising[ends], rising[-1:]])


def _inert(text: str) -> str:
    """A spreadsheet would run it as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
