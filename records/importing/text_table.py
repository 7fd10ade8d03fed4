"""Text files: CSV, and the exports of ibaAnalyzer and ibaPDA."""

import _csv
import csv
import io
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import TextIO

import clevercsv
import numpy as np
import pyarrow as pa
import pyarrow.csv as arrow_csv

from millbench.records.errors import InputError
from millbench.records.importing.layout import find_layout, is_comment
from millbench.records.importing.mapping import SourceMapping
from millbench.records.importing.report import ImportReport
from millbench.records.importing.table import SAMPLE_ROWS, Block, ExportTable
from millbench.records.importing.text_encoding import encoding_of

LONGEST_LINE = 1_000_000  # characters
BLOCK_CHARACTERS = 8_000_000
_SAMPLE_CHARACTERS, _LEAST_SAMPLE_LINES = 60_000, 40
_SNIFFED_LINES, _FOLLOWING_LINES = 6, 2
_MOST_QUOTED_LINES = 100
_PARTING_COMMA = re.compile(r",((?<=\D,)|\D)")  # not between digits; a pattern that starts with it is found fastest
_TWO_MARKS = re.compile(r",(\d+,|(\d{1,2}|\d{4,})\.)|\.\d{1,2},")  # as no one number has them
_SEPARATORS = {";": "semicolons", "\t": "tabs", ",": "commas", "|": "bars", " ": "spaces"}


class TextTable(ExportTable):
    def __init__(self, path: Path, name: str, source: SourceMapping | None, earlier: ExportTable | None = None) -> None:
        """``earlier`` is the table before it. File after file has the same layout, which takes long to find."""
        super().__init__(path, name)
        encoding = (source and source.encoding) or encoding_of(path)
        if encoding is None:
            raise InputError(f"{path}: is not text, a workbook or Parquet. Export it as text; iba's .dat is not read.")
        self.encoding = encoding
        self.guessed_encoding = "" if (source and source.encoding) or encoding.lower().startswith("utf") else encoding
        with self._opened() as file:
            if not (isinstance(earlier, TextTable) and self._follows(earlier, file)):
                file.seek(0)
                self._find_layout(file, source)
        marks = ", decimal commas" if self.decimal == "," else ""
        self.form = f"{self.encoding}, {_SEPARATORS.get(self._separator, repr(self._separator))}{marks}"

    def _find_layout(self, file: TextIO, source: SourceMapping | None) -> None:
        lines, size = list[str](), 0
        while line := self._line(file):
            lines.append(line)
            size += len(line)
            if len(lines) >= SAMPLE_ROWS or (size > _SAMPLE_CHARACTERS and len(lines) >= _LEAST_SAMPLE_LINES):
                break
        text = "".join(lines)
        lines[:1] = [line.removeprefix("\ufeff") for line in lines[:1]]
        self._separator: str = (source and source.separator) or _separator(lines)
        sample = list(self._rows("".join(lines)))
        self.layout = find_layout(str(self.path), sample, source)
        if self._separator == " " and len(sample[self.layout.skipped_rows]) != len(self.layout.headings):
            raise InputError(
                f"{self.path}: spaces part its cells, and also lie within names or times. Export it with tabs."
            )
        self._is_mark_stated: bool = bool(source and source.decimal)
        shown = self._shown_mark(sample[self.layout.skipped_rows :])
        self.decimal = (source and source.decimal) or shown or ("." if self._separator == "," else None)
        self._sample: list[list[str]] = sample[self.layout.skipped_rows :][:_SNIFFED_LINES]
        rows = self._rows(text)
        for _ in islice(rows, self.layout.skipped_rows):
            pass
        self._head: str = "".join(text.split("\n", rows.line_num)[: rows.line_num])
        self._head_lines: int = rows.line_num

    def _follows(self, earlier: "TextTable", file: TextIO) -> bool:
        """Takes over its layout if all above the data is the same, and the first rows are written alike."""
        head = "".join(self._line(file).removesuffix("\n") for _ in range(earlier._head_lines))
        if not earlier.layout.header or head != earlier._head:
            return False
        self._separator, self._head, self._head_lines = earlier._separator, head, earlier._head_lines
        self.layout, self.decimal, self._is_mark_stated = earlier.layout, earlier.decimal, earlier._is_mark_stated
        text = "".join(self._line(file) for _ in range(_FOLLOWING_LINES))
        self._sample = list(self._rows(text))
        shapes = [
            [(len(row), row[0][:1].isdigit()) for row in each._sample[:_FOLLOWING_LINES] if row]
            for each in (self, earlier)
        ]
        if shapes[0] != shapes[1] or not all(starts_with_digit for _, starts_with_digit in shapes[0]):
            return False
        is_plain = self._separator == "," and self.decimal == "." and '"' not in text
        return self._is_mark_stated or is_plain or self.decimal == self._shown_mark(self._sample) is not None

    def first_rows(self, places: Sequence[int]) -> Block:
        return self._block(enumerate(self._sample, self.layout.skipped_rows + 1), places, ImportReport(io.StringIO()))

    def blocks(self, places: Sequence[int], numbers: Collection[int], report: ImportReport) -> Iterator[Block]:
        """Each block is read the fastest way that it allows: as numbers, as cells of text, or row by row."""
        first = self.layout.skipped_rows + 1
        with self._opened() as file:
            for _ in range(self._head_lines):
                file.readline()
            while text := self._whole_rows(file):
                table = self._parsed(text, places, numbers if self.decimal else ())
                if table is None:
                    rows = list(self._rows(text))
                    count, block = len(rows), self._block(enumerate(rows, first), places, report)
                else:
                    cells = dict(zip(places, table.to_batches()[0].columns, strict=True))
                    count, block = len(table), Block(np.arange(first, first + len(table)), cells)
                if '"' in text and text.count("\n", 0, -1) >= count:
                    self._check_quotes(text, first)
                report.read(self.name, first, first + count - 1)
                first += count
                yield block

    def _check_quotes(self, text: str, first: int) -> None:
        """A cell may have several lines. If one of them is a whole row, a stray quotation mark has swallowed it."""
        lines, rows, start = text.split("\n"), self._rows(text), 0
        for number, _ in enumerate(rows, first):
            own, start = lines[start : rows.line_num], rows.line_num
            is_open = len(own) > 1 and sum(line.count('"') for line in own) % 2
            if is_open or any(line.count(self._separator) >= len(self.layout.headings) - 1 for line in own[1:]):
                raise InputError(
                    f"{self.path}: a quotation mark in row {number} is never closed in that row, and swallows the "
                    "rows below. Close it, or take it out."
                )

    def _parsed(self, text: str, places: Sequence[int], numbers: Collection[int]) -> pa.Table | None:
        """These columns, each in one chunk. None if rows differ in length."""
        content = pa.py_buffer(self._spaced(text).encode())
        names = [str(place) for place in range(len(self.layout.headings))]
        reading = arrow_csv.ReadOptions(use_threads=False, column_names=names, block_size=content.size + 1)
        parsing = arrow_csv.ParseOptions(
            delimiter=self._separator, newlines_in_values='"' in text, ignore_empty_lines=False
        )
        for typed in dict.fromkeys([frozenset(numbers), frozenset[int]()]):
            converting = arrow_csv.ConvertOptions(
                check_utf8=False,
                column_types={str(place): pa.float64() if place in typed else pa.string() for place in places},
                include_columns=[str(place) for place in places],
                null_values=[""],
                strings_can_be_null=True,
                decimal_point=self.decimal or ".",
            )
            with suppress(pa.ArrowInvalid), _uninterrupted():
                return arrow_csv.read_csv(content, reading, parsing, converting).combine_chunks()
        return None

    def _rows(self, text: str) -> "_csv.Reader":
        return csv.reader(io.StringIO(self._spaced(text)), delimiter=self._separator, skipinitialspace=True)

    def _spaced(self, text: str) -> str:
        """Columns that are lined up with spaces get one between them."""
        return re.sub(r"(?m)^ +| +$| +(?= )", "", text) if self._separator == " " else text

    def _whole_rows(self, file: TextIO) -> str:
        text = file.read(BLOCK_CHARACTERS) + self._line(file)
        quotes, more = text.count('"') if '"' in text else 0, list[str]()
        while quotes % 2 and len(more) < _MOST_QUOTED_LINES:
            more.append(self._line(file))
            quotes += more[-1].count('"')
        return text + "".join(more)

    def _line(self, file: TextIO) -> str:
        if len(line := file.readline(LONGEST_LINE + 1)) > LONGEST_LINE:
            raise InputError(f"{self.path}: has a line of more than {LONGEST_LINE:,} characters. Export fewer columns.")
        return line

    @contextmanager
    def _opened(self) -> Iterator[TextIO]:
        try:
            with self.path.open(encoding=self.encoding) as file:
                yield file
        except (UnicodeError, LookupError):
            raise InputError(
                f"{self.path}: is not {self.encoding} text throughout. Save it as UTF-8, or set its encoding in the "
                'mapping, such as encoding = "gb18030" or "cp1252".'
            ) from None
        except csv.Error as error:
            raise InputError(f"{self.path}: {error}. Look for a quotation mark that is never closed.") from None


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """To stop a read at Ctrl-C, Arrow starts a thread for it. That can take longer than reading a small file."""
    pa.enable_signal_handlers(False)
    try:
        yield
    finally:
        pa.enable_signal_handlers(True)


def _separator(lines: Sequence[str]) -> str:
    """Judged on the last lines, which are past any title. Spaces are in names too, so they are the last resort."""
    tail = [line for line in lines if line.strip() and not is_comment([line])][-_SNIFFED_LINES:]
    shown = [each for each in _SEPARATORS if 2 * sum(each in line for line in tail) > len(tail)]
    if shown == [",", " "] and _TWO_MARKS.search(tail[-1]):
        return ","
    if "," in shown and not any(_PARTING_COMMA.search(line) for line in lines if not is_comment([line])):
        shown = [each for each in shown if each != ","] or shown  # every comma may be a decimal one
    others = [each for each in shown if each != " "]
    if len(others) < 2:
        return (others or shown or [";"])[0]
    dialect = clevercsv.Detector().detect("".join(tail), delimiters=others)
    return str(dialect.delimiter) if dialect and dialect.delimiter else others[0]
