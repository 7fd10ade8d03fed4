"""Files whose cells have types: workbooks and Parquet."""

import zipfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError, SheetVisibleEnum

from millbench.records.errors import InputError
from millbench.records.importing.layout import MOST_COLUMNS, UNNAMED_INDEX, Heading, Layout, Row, find_layout
from millbench.records.importing.mapping import SourceMapping
from millbench.records.importing.names import split_unit, tidy
from millbench.records.importing.numbers import EITHER_WAY
from millbench.records.importing.report import ImportReport
from millbench.records.importing.table import SAMPLE_ROWS, Block, ExportTable
from millbench.records.importing.units import is_unit

LARGEST_WORKBOOK_BYTES = 500_000_000  # unpacked, as a sheet is read whole
_BLOCK_CELLS = 1_000_000


@contextmanager
def _workbook(path: Path) -> Iterator[CalamineWorkbook]:
    try:
        size = path.stat().st_size
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                size = sum(member.file_size for member in archive.infolist())
        if size > LARGEST_WORKBOOK_BYTES:
            raise InputError(f"{path}: unpacks to more than {LARGEST_WORKBOOK_BYTES:,} bytes. Save it as CSV.")
        with path.open("rb") as file:
            yield CalamineWorkbook.from_filelike(file)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{path}: is no workbook that can be read ({error}). Save it again, with no password."
        ) from None


def _sheet(book: CalamineWorkbook, name: str) -> CalamineSheet:
    return book.get_sheet_by_name(name, load_merged_cells=False)


def sheet_names(path: Path) -> list[str]:
    """Those that show and may hold a table. A single column is notes."""
    with _workbook(path) as book:
        shown = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        return shown if len(shown) == 1 else [name for name in shown if _sheet(book, name).width > 1]


class SheetTable(ExportTable):
    def __init__(self, path: Path, name: str, sheet: str, source: SourceMapping | None) -> None:
        super().__init__(path, name)
        self._sheet, self.form = sheet, f"sheet {sheet!r}"
        cells = list(islice(self._cells(), SAMPLE_ROWS))
        self.layout = find_layout(f"{path}, {self.form}", [[_text(cell) for cell in row] for row in cells], source)
        # Only numbers that were typed as text say anything about the mark.
        typed = [[cell if isinstance(cell, str) else "" for cell in row] for row in cells]
        self.decimal = (source and source.decimal) or self._shown_mark(typed[self.layout.skipped_rows :])

    def blocks(self, places: Sequence[int], numbers: Collection[int], report: ImportReport) -> Iterator[Block]:
        numeric = {place for place, heading in enumerate(self.layout.headings) if heading.numeric} | set(numbers)

        def texts(row: Sequence[object]) -> Row:
            return [_text(cell, place in numeric) for place, cell in enumerate(row)]

        rows = islice(enumerate(map(texts, self._cells()), 1), self.layout.skipped_rows, None)
        while some := list(islice(rows, _BLOCK_CELLS // len(self.layout.headings))):
            yield self._block(some, places, report)

    def _cells(self) -> Iterator[Sequence[object]]:
        with _workbook(self.path) as book:
            sheet = _sheet(book, self._sheet)
            yield from sheet.iter_rows(preserve_errors=True) if sheet.height else ()


def _text(cell: object, as_number: bool = False) -> str:
    if isinstance(cell, float):
        text = repr(cell).removesuffix(".0")
        return f"{text}0" if as_number and EITHER_WAY.fullmatch(text) else text  # a fourth decimal leaves no doubt
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(cell.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}"
    return cell.value if isinstance(cell, CellError) else str(cell)


class ParquetTable(ExportTable):
    form = "Parquet"

    def __init__(self, path: Path, name: str, source: SourceMapping | None) -> None:
        super().__init__(path, name)
        self.decimal = source.decimal if source else None
        with self._opened() as file:
            self._fields = list(file.schema_arrow)
        if len(self._fields) > MOST_COLUMNS:
            raise InputError(f"{path}: has more than {MOST_COLUMNS:,} columns. Export fewer.")
        if nested := [field.name for field in self._fields if pa.types.is_nested(field.type)]:
            raise InputError(f"{path}: column {nested[0]!r} holds lists or records. Give each cell one value.")
        self.layout = Layout(tuple(map(_heading, self._fields)))

    def blocks(self, places: Sequence[int], numbers: Collection[int], report: ImportReport) -> Iterator[Block]:
        first, names = 1, {place: self._fields[place].name for place in places}
        with self._opened() as file:
            for batch in file.iter_batches(_BLOCK_CELLS // len(places), columns=names.values(), use_threads=False):
                cells = {place: _plain(batch[name]) for place, name in names.items()}
                report.read(self.name, first, first + len(batch) - 1)
                yield Block(np.arange(first, first + len(batch)), cells)
                first += len(batch)

    @contextmanager
    def _opened(self) -> Iterator[pq.ParquetFile]:
        try:
            with pq.ParquetFile(self.path) as file:
                yield file
        except (OSError, pa.ArrowException) as error:
            raise InputError(f"{self.path}: is not a whole Parquet file ({error}). Export it again.") from None


def _is_number(kind: pa.DataType) -> bool:
    return any(
        test(kind) for test in (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_boolean)
    )


def _heading(field: pa.Field) -> Heading:
    if field.name.startswith("__index_level_"):
        is_text = not (_is_number(field.type) or pa.types.is_temporal(field.type))
        return Heading(UNNAMED_INDEX + " of text" * is_text)
    name, unit = split_unit(tidy(field.name))
    return Heading(*((name, unit) if is_unit(unit) else (tidy(field.name), "")), numeric=_is_number(field.type))


def _plain(cells: pa.Array) -> pa.Array:
    timed = pa.types.is_temporal(cells.type) and not pa.types.is_time(cells.type)
    return cells if timed or _is_number(cells.type) else cells.cast(pa.string())
