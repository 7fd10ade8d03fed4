"""What every kind of file offers: one table, with a layout, to be read a block at a time."""

import io
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, compress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from millbench.records.importing.layout import Layout, Row, is_comment, numbered
from millbench.records.importing.numbers import decimal_mark
from millbench.records.importing.report import ImportReport

SAMPLE_ROWS = 2_000  # in which the data must start


@dataclass(frozen=True)
class Block:
    rows: NDArray[np.int64]  # counted from 1, as a spreadsheet shows them
    cells: dict[int, pa.Array]  # by place in the row: text, or values where the file had nothing else
    finished: dict[str, pa.Array] = field(default_factory=dict)  # columns that need no reading, by name
    own_rows: Callable[[int], NDArray[np.int64]] | None = None  # of a column whose cells each have a row of their own

    def cells_of(self, place: int | None, key_value: str | None) -> pa.Array:
        """A key row has no place, and one value for every row."""
        return pa.repeat(key_value, len(self.rows)) if place is None else self.cells[place]

    def rows_of(self, place: int | None) -> NDArray[np.int64]:
        return self.own_rows(place) if self.own_rows and place is not None else self.rows


class ExportTable(ABC):
    layout: Layout
    decimal: str | None
    form: str  # how it is written, for the report
    guessed_encoding = ""  # where no mark or rule settles it

    def __init__(self, path: Path, name: str) -> None:
        self.path, self.name = path, name

    @property
    def stem(self) -> str:
        """The id of its coil, if it holds just one."""
        folders, _, sheet = self.name.partition(self.path.name)
        return folders + (sheet[1:] or self.path.stem)

    @abstractmethod
    def blocks(self, places: Sequence[int], numbers: Collection[int], report: ImportReport) -> Iterator[Block]:
        """These columns. ``numbers`` are those of them that should hold nothing else."""

    def leave_out(self, place: int, reason: str, count: int, report: ImportReport) -> None:
        report.left_out(self.name, self.layout.headings[place].name or numbered(place), reason, count)

    def first_rows(self, places: Sequence[int]) -> Block | None:
        """A few at least. No account is kept of them."""
        return self.first_block(places)

    def first_block(self, places: Sequence[int]) -> Block | None:
        return next(self.blocks(places, (), ImportReport(io.StringIO())), None)

    def _shown_mark(self, data: Sequence[Row]) -> str | None:
        numeric = [heading.numeric for heading in self.layout.headings]
        return decimal_mark("\n".join(chain.from_iterable(compress(row, numeric) for row in data)))

    def _block(self, rows: Iterable[tuple[int, Row]], places: Sequence[int], report: ImportReport) -> Block:
        """Passes over empty rows, and over those that would put a value in the wrong column."""
        headings, kept = self.layout.headings, {}
        for number, row in rows:
            report.read(self.name, number, number)
            if not any(map(str.strip, row)):
                report.used(self.name, number)
            elif is_comment(row):
                report.not_used(self.name, number, "a comment", value=" ".join(row))
            elif any(map(str.strip, row[len(headings) :])):
                report.not_used(self.name, number, "more cells than the header", value=" ".join(row))
            elif any(heading.numeric for heading in headings[len(row) :]):
                report.not_used(self.name, number, "fewer cells than the header", value=" ".join(row))
            else:
                kept[number] = [*row, *[""] * (len(headings) - len(row))]
        cells = {place: pa.array([row[place] or None for row in kept.values()], pa.string()) for place in places}
        return Block(np.array(list(kept), np.int64), cells)


def runs_of(values: pa.Array) -> Iterator[tuple[Any, int, int]]:
    """Each stretch of equal values: that value, its first row, and the row after its last."""
    runs = pc.run_end_encode(values)
    ends = runs.run_ends.to_pylist()
    return zip(runs.values.to_pylist(), [0, *ends], ends, strict=False)
