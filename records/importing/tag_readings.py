"""Reading a file with a row for each tag and time into the spool, in chunks that are sorted by time."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from millbench.records.arrays import Floats
from millbench.records.errors import InputError
from millbench.records.importing.clocks import made_up_s, steadied, usual_step_s
from millbench.records.importing.layout import MOST_COLUMNS, Heading, heading_of
from millbench.records.importing.mapping import SourceMapping
from millbench.records.importing.names import TEXTS, folded, split_unit
from millbench.records.importing.numbers import AmbiguousCellError, is_empty, parse_numbers
from millbench.records.importing.reader import ROW, Reader, texts
from millbench.records.importing.report import ImportReport
from millbench.records.importing.spool import Spool
from millbench.records.importing.suspects import listed
from millbench.records.importing.times import EARLIEST_S
from millbench.records.importing.units import same_unit

COIL_APART_S = 1e6  # where each coil counts its own seconds, they are sorted as if this far apart
MARK_EVERY = 1_000

TagNumbers = NDArray[np.int16]


class Tags:
    """The tags of all of a source's files, numbered as they are met."""

    def __init__(self, source: SourceMapping) -> None:
        self.numbers: dict[str, int] = {}
        self.units: dict[int, str] = {}
        self.words: dict[str, int] = {}  # a tag of text holds a word's number
        self.coils: dict[str | None, int] = {}
        self._worded = {folded(key) for key, rule in source.tags.items() if rule.name in TEXTS}

    def numbered(self, cells: pa.Array, where: object) -> TagNumbers:
        distinct = cells.dictionary_encode()
        numbers = [self.numbers.setdefault(tag, len(self.numbers)) for tag in distinct.dictionary.to_pylist()]
        if len(self.numbers) > MOST_COLUMNS:
            raise InputError(
                f'{where}: has more than {MOST_COLUMNS:,} tags. Export fewer, or name another column "tag".'
            )
        found: TagNumbers = np.array(numbers, np.int16).take(distinct.indices)
        return found

    def of_text(self) -> list[int]:
        if not self._worded:
            return []
        return [
            number for tag, number in self.numbers.items() if {folded(tag), folded(split_unit(tag)[0])} & self._worded
        ]

    def headings(self) -> tuple[Heading, ...]:
        return tuple(heading_of(True, tag, self.units.get(number, "")) for tag, number in self.numbers.items())


@dataclass
class SpooledFile:
    reader: Reader
    chunks: list[tuple[int, Floats]] = field(default_factory=list)  # in the spool, each with some of its rising times
    tags: Counter[int] = field(default_factory=Counter)  # readings of each
    clocks: dict[int, tuple[float, float]] = field(default_factory=dict)  # by tag: its latest time, and what is added

    @property
    def start_s(self) -> float:
        return min((float(marks[0]) for _, marks in self.chunks), default=0.0)


def spooled(reader: Reader, tags: Tags, spool: Spool, report: ImportReport) -> SpooledFile:
    file, name = SpooledFile(reader), reader.table.name
    base = report.row_base(name)
    for block in reader.blocks():
        time_s = block["time"].to_numpy()
        if not (usable := np.asarray(block["tag"].is_valid()) & np.isfinite(time_s)).all():
            report.not_used(name, block[ROW].to_numpy()[~usable], "no tag or no time")
            block, time_s = block.filter(usable), time_s[usable]
        if not len(block):
            continue
        tag = tags.numbered(block["tag"].combine_chunks(), reader.table.path)
        _note_units(block, tag, tags, reader)
        if "coil" in block.column_names and time_s[0] < EARLIEST_S:
            distinct = block["coil"].combine_chunks().dictionary_encode(null_encoding="encode")
            coils = [tags.coils.setdefault(coil, len(tags.coils)) for coil in distinct.dictionary.to_pylist()]
            time_s = time_s + COIL_APART_S * np.array(coils)[np.asarray(distinct.indices)]
        time_s = _running_on(time_s, tag, file, report)
        own = {"time": time_s, " tag": tag, " value": _values(block, tag, tags, reader, report)}
        own[ROW] = block[ROW].to_numpy() + base
        carried = block.drop_columns(
            [each for each in (*own, "tag", "value", "quality", "unit") if each in block.column_names]
        )
        chunk = pa.table(own | dict(zip(carried.column_names, carried.columns, strict=True)))
        if (time_s[1:] < time_s[:-1]).any():
            chunk = chunk.take(np.argsort(time_s, kind="stable"))
        time_s = chunk["time"].to_numpy()
        file.chunks.append((spool.put(chunk), np.append(time_s[::MARK_EVERY], time_s[-1])))
        file.tags.update({number: count for number, count in enumerate(np.bincount(tag).tolist()) if count})
    return file


def _note_units(block: pa.Table, tag: TagNumbers, tags: Tags, reader: Reader) -> None:
    if "unit" in block.column_names:
        pairs = pa.table({"tag": tag, "unit": block["unit"]}).drop_null().group_by(["tag", "unit"], use_threads=False)
        for pair in pairs.aggregate([]).to_pylist():
            if not same_unit(first := tags.units.setdefault(pair["tag"], str(pair["unit"])), str(pair["unit"])):
                raise InputError(
                    f"{reader.table.path}: the tag {list(tags.numbers)[pair['tag']]!r} is in both {first} and "
                    f"{pair['unit']}. Export it in one unit."
                )


def _values(block: pa.Table, tag: TagNumbers, tags: Tags, reader: Reader, report: ImportReport) -> Floats:
    """NaN for a reading that is lost, which ends the hold of the one before."""
    cells, rows, name = block["value"].combine_chunks(), block[ROW].to_numpy(), reader.table.name
    headings = {column.name: column.heading.name for column in reader.plan.columns}
    try:
        values = parse_numbers(cells, reader.table.decimal)
    except AmbiguousCellError as error:
        raise InputError(
            f"{reader.table.path}, row {rows[error.index]}, column {headings['value']!r}: {error}"
        ) from None
    if (of_text := tags.of_text()) and len(worded := np.flatnonzero(np.isin(tag, of_text))):
        values, words = values.copy(), texts(cells.take(worded), is_id=True).to_pylist()
        values[worded] = [np.nan if word is None else tags.words.setdefault(word, len(tags.words)) for word in words]
    if np.isnan(values).any():
        at = np.flatnonzero(np.isnan(values) & ~is_empty(cells))
        report.not_used(
            name, rows[at], "overflow, or not a number", headings["value"], lambda each: cells[at[each]].as_py()
        )
    if "quality" not in block.column_names:
        return values
    quality = block["quality"].combine_chunks().dictionary_encode(null_encoding="encode")
    shown = texts(quality.dictionary, is_id=True).fill_null("").to_pylist()
    good = {each.casefold() for each in (reader.source.good if reader.source.good is not None else ("good", ""))}
    is_good = np.array([each.casefold() in good for each in shown])
    if is_good.all():
        return values
    if reader.source.good is None:
        raise InputError(
            f"{reader.table.path}, column {headings['quality']!r}: holds {listed(shown)}. In the mapping, list those "
            'that mark a good reading, such as good = ["Good"] or good = [192].'
        )
    codes = np.asarray(quality.indices)
    bad = np.flatnonzero(~is_good[codes])
    report.not_used(name, rows[bad], "its quality is not good", headings["value"], lambda each: shown[codes[bad[each]]])
    return np.where(is_good[codes], values, np.nan)


def _running_on(time_s: Floats, tag: TagNumbers, file: SpooledFile, report: ImportReport) -> Floats:
    """Each tag's times, with what makes up for a clock that was set back. Sorting would mix the two passes."""
    goes_on = all(latest_s <= time_s[0] and not added_s for latest_s, added_s in file.clocks.values())
    if goes_on and (time_s[1:] >= time_s[:-1]).all():
        file.clocks |= dict.fromkeys(np.flatnonzero(np.bincount(tag)).tolist(), (time_s[-1], 0.0))
        return time_s
    by_tag, result = np.argsort(tag, kind="stable"), time_s.copy()
    for rows in np.split(by_tag, np.flatnonzero(np.diff(tag[by_tag])) + 1):
        own_s, number = time_s[rows], int(tag[rows[0]])
        latest_s, added_s = file.clocks.get(number, (-np.inf, 0.0))
        order, steady_s = steadied(own_s)
        if order is None:
            if own_s[0] < latest_s and len(rows) > 1:
                added_s += float(made_up_s(own_s[:1] - latest_s, usual_step_s(own_s))[0])
            result[rows] = steady_s + added_s
            file.clocks[number] = own_s[-1], result[rows[-1]] - own_s[-1]
    if (moved := np.abs(result - time_s) > 0).any():
        report.note(
            f"{file.reader.table.name}: its clock is set back, {(result - time_s)[moved][0]:g} s. It is run on."
        )
    return result
