"""What an import read, and every cell or row that it could not use."""

import csv
from collections import Counter
from collections.abc import Callable
from typing import TextIO

import numpy as np
from numpy.typing import ArrayLike

from millbench.records.data_set import IMPORT_REPORT_FILE, IMPORT_UNUSED_FILE

_LONGEST_VALUE = 80
_MOST_SHOWN = 12


class ImportReport:
    """``print`` gives a summary. The list of unused cells goes straight to its file, so it takes no memory."""

    def __init__(self, unused_file: TextIO) -> None:
        self.outcome = ""
        self.tables: list[str] = []  # a line on each table that was read
        self.files_not_read: list[str] = []
        self.columns: dict[str, None] = {}  # a line on what became of each column
        self.notes: dict[str, None] = {}
        self.unused: Counter[str] = Counter()  # cells or rows, by reason
        self.empty_cells: Counter[str] = Counter()  # by column
        self._first_places: dict[str, str] = {}
        self._writer = csv.writer(unused_file)
        self._writer.writerow(["file", "first_row", "last_row", "column", "first_value", "reason"])

    def note(self, text: str) -> None:
        self.notes[text] = None

    def not_used(
        self, table: str, rows: ArrayLike, reason: str, column: str = "", value: Callable[[int], object] | str = ""
    ) -> None:
        """Whole rows, unless a column is named. ``value`` is given a place in ``rows``. Neighbours share a line."""
        numbers = np.atleast_1d(rows)
        if not len(numbers):
            return
        kind = f"{'cells' if column else 'rows'}: {reason}"
        self.unused[kind] += len(numbers)
        starts = np.flatnonzero(np.diff(numbers, prepend=-1) != 1)
        for start, end in zip(starts.tolist(), [*starts[1:].tolist(), len(numbers)], strict=True):
            shown = str(value(start) if callable(value) else value)[:_LONGEST_VALUE]
            place = [f"{table}, row {numbers[start]}", column and f"column {column!r}", shown and repr(shown)]
            self._first_places.setdefault(kind, ", ".join(filter(None, place)))
            self._writer.writerow(
                [_inert(table), numbers[start], numbers[end - 1], _inert(column), _inert(shown), reason]
            )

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
        return "\n".join(lines + ["Every row was used."] * (not self.unused and not self.files_not_read))

    def __str__(self) -> str:
        return self.text(_MOST_SHOWN)


def _inert(text: str) -> str:
    """A spreadsheet would run it as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
