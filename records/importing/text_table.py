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
from millbench.records.importing.mapping import Source
from millbench.records.importing.report import ImportReport
from millbench.records.importing.table import SAMPLE_ROWS, Block, Table
from millbench.records.importing.text_encoding import encoding_of

LONGEST_LINE = 1_000_000  # characters
BLOCK_CHARACTERS = 8_000_000
_SAMPLE_CHARACTERS, _LEAST_SAMPLE_LINES = 60_000, 40
_SNIFFED_LINES = 6
_MOST_QUOTED_LINES = 100
_PARTING_COMMA = re.compile(r",((?<=\D,)|\D)")  # not between digits; a pattern that starts with it is found fastest
_TWO_MARKS = re.compile(r",(\d+,|(\d{1,2}|\d{4,})\.)|\.\d{1,2},")  # as no one number has them
_SEPARATORS = {";": "semicolons", "\t": "tabs", ",": "commas", "|": "bars", " ": "spaces"}


class TextTable(Table):
    def __init__(self, path: Path, name: str, source: Source | None) -> None:
        super().__init__(path, name)
        encoding = (source and source.encoding) or encoding_of(path, source.words if source else ())
        if encoding is None:
            raise InputError(f"{path}: is not text, a workbook or Parquet. Export it as text; iba's .dat is not read.")
        self.encoding = encoding
        with self._opened() as file:
            lines, size = [], 0
            while line := self._line(file):
                lines.append(line)
                size += len(line)
                if len(lines) >= SAMPLE_ROWS or (size > _SAMPLE_CHARACTERS and len(lines) >= _LEAST_SAMPLE_LINES):
                    break
            lines[:1] = [line.removeprefix("\ufeff") for line in lines[:1]]
            self._separator = (source and source.separator) or _separator(lines)
            self._sample = list(self._rows("".join(lines)))
        self.layout = find_layout(str(path), self._sample, source)
        if self._separator == " " and len(self._sample[self.layout.skipped_rows]) != len(self.layout.headings):
            raise InputError(f"{path}: spaces part its cells, and also lie within names or times. Export it with tabs.")
        stated = source and source.decimal
        self.decimal = stated or self._shown_mark(self._sample) or ("." if self._separator == "," else None)
        marks = ", decimal commas" if self.decimal == "," else ""
        self.form = f"{self.encoding}, {_SEPARATORS.get(self._separator, repr(self._separator))}{marks}"
        self._sample = self._sample[self.layout.skipped_rows :][:_SNIFFED_LINES]

    def first_rows(self, places: Sequence[int]) -> Block:
        return self._block(enumerate(self._sample, self.layout.skipped_rows + 1), places, ImportReport(io.StringIO()))

    def blocks(self, places: Sequence[int], numbers: Collection[int], report: ImportReport) -> Iterator[Block]:
        """Each block is read the fastest way that it allows: as numbers, as cells of text, or row by row."""
        first = self.layout.skipped_rows + 1
        with self._opened() as file:
            for _ in islice(csv.reader(file, delimiter=self._separator), self.layout.skipped_rows):
                pass
            while text := self._whole_rows(file):
                table = self._parsed(text, places, numbers if self.decimal else ())
                if table is None:
                    rows = list(self._rows(text))
                    count, block = len(rows), self._block(enumerate(rows, first), places, report)
                else:
                    cells = {place: table[str(place)].chunk(0) for place in places}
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
            with suppress(pa.ArrowInvalid):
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
