"""Finding the table in a file's first rows: titles, iba's channel ids, names, units, keys, and then the data."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, compress, islice, pairwise, repeat, zip_longest

from millbench.records.errors import InputError
from millbench.records.importing.mapping import SourceMapping
from millbench.records.importing.names import REMEMBERED_NAMES, folded, split_unit, tidy
from millbench.records.importing.units import is_unit

MOST_COLUMNS = 5_000
UNNAMED_INDEX = "unnamed index"  # how the heading starts of an index that pandas has saved with no name
_BODY_ROWS = 20  # at the end of the sample, which show what a row of data looks like
_HEADER_SHARE = 0.75  # of the columns, which a title does not fill
_IBA_ID = re.compile(r"\[\d+[:.]\d+\](_text)?")
# A number, a date, a time or an overflow.
_VALUE = re.compile(r"[-+\u2212(]?[.,]?\d[\d.,:/'\s+\-TZeE)]*|\d\d?[-/ ][A-Za-z]{3}[-/ ]\d\d[\d.,:\s]*|\*{2,}")

Row = Sequence[str]


class NoDataError(InputError):
    """A table has no rows."""


@dataclass(frozen=True)
class Heading:
    name: str
    unit: str = ""  # as the file states it
    id: str = ""  # iba's, such as [0:1]
    numeric: bool = False  # in the first rows
    description: str = ""  # in a row of its own, below the names
    value: str | None = None  # of a key row, which holds for the whole file

    @property
    def keys(self) -> set[str]:
        """What a mapping may call it."""
        return {folded(self.name), folded(f"{self.name} {self.unit}"), self.id} - {""}


@dataclass(frozen=True)
class Layout:
    headings: tuple[Heading, ...]
    keys: tuple[Heading, ...] = ()
    header: tuple[str, ...] = ()  # as written, to know it when it comes again
    skipped_rows: int = 0  # above the data
    passed_over: tuple[tuple[int, str, str], ...] = ()  # those of them that could be data: number, reason and text


def numbered(place: int) -> str:
    """What a column is called if it has no name of its own."""
    return f"column_{place + 1}"


def is_comment(row: Row) -> bool:
    return bool(row) and row[0].startswith(("# ", "//", "```", "sep="))


def find_layout(name: str, sample: Sequence[Row], source: SourceMapping | None) -> Layout:
    """Rows are counted from 0 here, and from 1 in messages."""
    rows = {number: row for number, row in enumerate(sample) if any(map(str.strip, row)) and not is_comment(row)}
    if not rows:
        raise NoDataError(f"{name}: is empty. Export it again, or leave it out.")
    body = list(rows.values())[-max(1, min(_BODY_ROWS, len(rows) // 2)) :]
    if max(map(len, body)) > MOST_COLUMNS:
        raise InputError(f"{name}: has more than {MOST_COLUMNS:,} columns. Export fewer.")
    width = sorted(map(_reach, body))[len(body) // 2]
    top = _top(name, rows, width, source)
    if not (source and source.header_row):
        top = _past_preamble(rows, top, width, body)
    if top is None:
        first = next(number for number, row in rows.items() if _reach(row) >= width)
        names = [numbered(place) for place in range(max(map(len, body)))]
        unnamed = (Heading(name, numeric=each) for name, each in zip(names, _numeric(body, len(names)), strict=True))
        return Layout(tuple(unnamed), (), (), first, _passed_over(sample, first, first, width))

    below = [number for number in rows if number >= top]
    ids = rows[below.pop(0)] if _is_ids(rows[top]) else []
    has_names = not ids or (bool(below) and _is_text(rows[below[0]]) and not _is_units(rows[below[0]]))
    header = rows[below.pop(0)] if has_names else ids
    numeric = _numeric([rows[number] for number in below[-len(body) :]], len(header))
    is_described = len(below) > 2 and sum(numeric) > 1 and _is_descriptions(rows[below[0]], rows[below[1]], numeric)
    descriptions = rows[below.pop(0)] if is_described and not ids else []
    has_units = len(below) > 1 and any(numeric) and _is_units(rows[below[0]], lenient=bool(ids))
    units = rows[below.pop(0)] if has_units else []
    keys = _key_rows(rows, below, numeric)
    if len(below) == len(keys):
        raise NoDataError(
            f"{name}: has a header, in row {top + 1}, but no rows of data. Export it again, or leave it out."
        )
    if width > len(header):
        raise InputError(
            f"{name}: its header, in row {top + 1}, has {len(header)} cells, and its data has {width}. If commas part "
            "both cells and decimals, save it with semicolons. Otherwise set separator or header_row in the mapping."
        )
    headings = map(heading_of, numeric, header, _padded(units), _padded(ids), _padded(descriptions))
    pairs = [rows[number] for number in (*(each for each in rows if each < top), *keys) if _reach(rows[number]) == 2]
    constants = (Heading(tidy(row[0]), value=row[1]) for row in pairs)
    first = below[len(keys)]
    return Layout(tuple(headings), tuple(constants), tuple(header), first, _passed_over(sample, top, first, width))


def _passed_over(sample: Sequence[Row], top: int, first: int, width: int) -> tuple[tuple[int, str, str], ...]:
    found = []
    for number, row in enumerate(sample[:first]):
        if is_comment(row) and (number >= top or top == first) and _reach(row) >= min(width, 2):
            found.append((number + 1, "a comment", " ".join(row)))
        elif number < top and _values(row) and (top == first or _filled(row) >= width > 2):
            found.append((number + 1, "above the table", " ".join(row)))
    return tuple(found)


def _past_preamble(rows: dict[int, Row], top: int | None, width: int, body: Sequence[Row]) -> int | None:
    """A logger's settings may be as wide as its table. The header is then the last row of names before any data."""
    numeric, is_indented = _numeric(body, width), not any(row[0].strip() for row in body)
    if not any(numeric) or (top is not None and _is_ids(rows[top])):
        return top

    def is_data(row: Row) -> bool:
        has_values = all(_VALUE.fullmatch(cell.strip()) for cell in compress(row, numeric))
        return _reach(row) >= width and has_values and not (is_indented and row[0].strip())

    # Whole numbers may name columns, as those of stands do. Fractions and times do not.
    if top is not None and is_data(rows[top]) and not all(map(str.isdigit, compress(rows[top], numeric))):
        return None
    later = [number for number in rows if top is None or number > top]
    before = top
    for number, following in pairwise(later):
        row = rows[number]
        if is_data(row):
            break
        names = [cell for cell in map(str.strip, row) if cell]
        are_distinct = len(set(names)) > (len(names) / 2 if is_data(rows[following]) else len(names) - 1)
        is_names = are_distinct and len(names) >= max(2, _HEADER_SHARE * width) and not _values(row)
        # A row just below the header belongs to it, or is data, unless the header is marked as a remark.
        is_apart = top is None or before != top or rows[top][0].startswith("#")
        if is_names and is_apart and not _is_units(row) and 2 * _values(rows[following]) >= sum(numeric):
            # Below a header that fits the data, a row of words is a coil whose readings are missing.
            fits = top is not None and _reach(rows[top]) == _reach(rows[later[0]]) == width and not numeric[0]
            return top if fits and not rows[top or 0][0].startswith("#") else number
        before = number
    return top


def _is_descriptions(row: Row, following: Row, numeric: list[bool]) -> bool:
    """Words over every column, the first too, which holds times or numbers."""
    is_words = numeric[0] and not _values(row) and len(set(row)) > len(numeric) / 2 and not _is_units(row)
    return is_words and any(" " in cell.strip() for cell in row) and (_is_units(following) or not _is_text(following))


def _top(name: str, rows: dict[int, Row], width: int, source: SourceMapping | None) -> int | None:
    """The first row of the header, if there is one."""
    if source and source.header_row:
        if source.header_row - 1 not in rows:
            raise InputError(f"{name}: row {source.header_row} is empty, or too far down. Correct header_row.")
        return source.header_row - 1
    wide = (number for number, row in rows.items() if _filled(row) >= _HEADER_SHARE * width)
    for number in wide:
        row, gap_follows = rows[number], number + 1 not in rows
        following = next((rows[each] for each in rows if each > number), [])
        is_detail = _reach(row) <= 2 and _filled(following) >= _filled(row) and _is_text(following) and gap_follows
        if _is_ids(row) or (_is_text(row) and not is_detail):
            return number
        if _reach(row) > 2:
            # Names just above the data are its header, even if they are too few for it.
            above = rows.get(number - 1, [])
            return number - 1 if _filled(above) > 1 and _is_text(above) else None
    return None


def _key_rows(rows: dict[int, Row], below: list[int], numeric: list[bool]) -> list[int]:
    """iba sets its key;value rows apart with an empty row on each side."""
    if not below or below[0] - 1 in rows or not any(numeric):
        return []
    block = [number for place, number in enumerate(below) if number - place == below[0]]
    fits = all(_reach(rows[each]) <= 2 and not _VALUE.fullmatch(rows[each][0].strip()) for each in block)
    return block if fits and len(block) < len(below) and (numeric[0] or len(numeric) > 2) else []


def _padded(row: Row) -> Iterator[str]:
    return chain(row, repeat(""))


@lru_cache(REMEMBERED_NAMES)
def heading_of(numeric: bool, written: str, unit: str = "", iba_id: str = "", description: str = "") -> Heading:
    written, unit, iba_id, description = map(tidy, (written, unit, iba_id, description))
    name, bracketed = split_unit(written)
    if not is_unit(bracketed):
        name, bracketed = written, ""
    iba_id = iba_id if _IBA_ID.fullmatch(iba_id) else ""
    numeric &= not iba_id.endswith("_text")
    return Heading(name or iba_id, unit.strip("[]()") or bracketed, iba_id, numeric, description)


def _filled(row: Row) -> int:
    return sum(map(bool, map(str.strip, row)))


def _reach(row: Row) -> int:
    return next((place + 1 for place in reversed(range(len(row))) if row[place].strip()), 0)


def _values(row: Row) -> int:
    return sum(map(bool, map(_VALUE.fullmatch, map(str.strip, row))))


def _is_text(row: Row) -> bool:
    return 2 * _values(row) < _filled(row)


def _is_ids(row: Row) -> bool:
    return 2 * sum(_IBA_ID.fullmatch(cell.strip()) is not None for cell in row) >= _filled(row)


def _is_units(row: Row, lenient: bool = False) -> bool:
    """Only iba's third row is taken for units without showing some."""
    return not _values(row) and (lenient or 2 * sum(map(is_unit, row)) >= _filled(row))


def _numeric(body: Sequence[Row], width: int) -> list[bool]:
    columns = islice(chain(zip_longest(*body, fillvalue=""), repeat(())), width)
    half = (len(body) + 1) // 2  # which settles it for most columns
    return [_values(cells[:half]) == half > 0 or 2 * _values(cells) >= _filled(cells) > 0 for cells in columns]
