"""What every kind of file offers: one table, with a layout, to be read a block at a time."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress, zip_longest
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from millbench.records.importing.layout import Layout, Row, is_comment
from millbench.records.importing.numbers import decimal_mark
from millbench.records.importing.report import ImportReport

SAMPLE_ROWS = 2_000  # in which the data must start


@dataclass(frozen=True)
class Block:
    rows: NDArray[np.int64]  # counted from 1, as a spreadsheet shows them
    cells: dict[int, pa.Array]  # by place in the row: text, or values where the file had nothing else


class Table(ABC):
    layout: Layout
    decimal: str | None
    form: str  # how it is written, for the report

    def __init__(self, path: Path, name: str) -> None:
        self.path, self.name = path, name

    @property
    def stem(self) -> str:
        """The id of its coil, if it holds just one."""
        return self.name.removeprefix(f"{self.path.name}:") if self.name != self.path.name else self.path.stem

    @abstractmethod
    def blocks(self, places: Sequence[int], numbers: Collection[int], report: ImportReport) -> Iterator[Block]:
        """These columns. ``numbers`` are those of them that should hold nothing else."""

    def first_block(self, places: Sequence[int], report: ImportReport) -> Block | None:
        return next(self.blocks(places, (), report), None)

    def _shown_mark(self, sample: Sequence[Row]) -> str | None:
        numeric = [heading.numeric for heading in self.layout.headings]
        columns = zip_longest(*sample[self.layout.skipped_rows :], fillvalue="")
        return decimal_mark(["\n".join(cells) for cells in compress(columns, numeric)])

    def _block(self, rows: Iterable[tuple[int, Row]], places: Sequence[int], report: ImportReport) -> Block:
        """Passes over empty rows, and over those that would put a value in the wrong column."""
        headings, kept = self.layout.headings, {}
        for number, row in rows:
            if not any(map(str.strip, row)):
                continue
            if is_comment(row):
                report.not_used(self.name, number, "a comment", value=" ".join(row))
            elif any(map(str.strip, row[len(headings) :])):
                report.not_used(self.name, number, "more cells than the header", value=" ".join(row))
            elif any(heading.numeric for heading in headings[len(row) :]):
                report.not_used(self.name, number, "fewer cells than the header", value=" ".join(row))
            else:
                kept[number] = [*row, *[""] * (len(headings) - len(row))]
        cells = {place: pa.array([row[place] or None for row in kept.values()], pa.string()) for place in places}
        return Block(np.array(list(kept), np.int64), cells)
