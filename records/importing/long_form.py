"""Files with a row for each tag and time, turned into a table with a row for each scan and a column for each tag."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from millbench.records.arrays import Floats
from millbench.records.errors import InputError
from millbench.records.importing.clocks import Indices, made_up_s, steadied, usual_step_s
from millbench.records.importing.columns import Plan, plan_columns
from millbench.records.importing.layout import MOST_COLUMNS, Heading, Layout, heading_of
from millbench.records.importing.mapping import SourceMapping
from millbench.records.importing.names import TEXTS, folded, split_unit
from millbench.records.importing.numbers import AmbiguousCellError, is_empty, parse_numbers
from millbench.records.importing.reader import ROW, Reader, texts
from millbench.records.importing.report import ImportReport
from millbench.records.importing.spool import Spool
from millbench.records.importing.suspects import listed
from millbench.records.importing.table import Block, ExportTable
from millbench.records.importing.times import EARLIEST_S
from millbench.records.importing.units import same_unit

ORIGINS = " origins"  # the rows that a scan is made of
WINDOW_READINGS = 500_000  # are put in order at a time
_BLOCK_CELLS = 2_000_000
_COIL_APART_S = 1e6  # where each coil counts its own seconds, they are sorted as if this far apart
_MARK_EVERY = 1_000

_TagNumbers = NDArray[np.int16]


class _Tags:
    """The tags of all of a source's files, numbered as they are met."""

    def __init__(self, source: SourceMapping) -> None:
        self.numbers: dict[str, int] = {}
        self.units: dict[int, str] = {}
        self.words: dict[str, int] = {}  # a tag of text holds a word's number
        self.coils: dict[str | None, int] = {}
        self._worded = {folded(key) for key, rule in source.tags.items() if rule.name in TEXTS}

    def numbered(self, cells: pa.Array, where: object) -> _TagNumbers:
        distinct = cells.dictionary_encode()
        numbers = [self.numbers.setdefault(tag, len(self.numbers)) for tag in distinct.dictionary.to_pylist()]
        if len(self.numbers) > MOST_COLUMNS:
            raise InputError(
                f'{where}: has more than {MOST_COLUMNS:,} tags. Export fewer, or name another column "tag".'
            )
        found: _TagNumbers = np.array(numbers, np.int16).take(distinct.indices)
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
class _File:
    reader: Reader
    chunks: list[tuple[int, Floats]] = field(default_factory=list)  # in the spool, each with some of its rising times
    tags: Counter[int] = field(default_factory=Counter)  # readings of each
    clocks: dict[int, tuple[float, float]] = field(default_factory=dict)  # by tag: its latest time, and what is added

    @property
    def start_s(self) -> float:
        return min((float(marks[0]) for _, marks in self.chunks), default=0.0)


def long_readers(readers: Sequence[Reader], spool: Spool, report: ImportReport) -> list[Reader]:
    """Files that follow each other with no tag in common, as one for each tag does, become one table."""
    source, first = readers[0].source, readers[0]
    if not (first.has("value") and (first.has("time") or first.has("date"))):
        raise InputError(f'{first.table.path}: has a row for each tag, so it needs columns named "time" and "value".')
    tags = _Tags(source)
    files = [each for reader in readers if (each := _spooled(reader, tags, spool, report)).chunks]
    if not files:
        raise InputError(f"{first.table.path}: has no reading that can be used. {' '.join(report.problems())}")
    if source.good and report.unused["cells: its quality is not good"] == sum(each.tags.total() for each in files):
        raise InputError(f"{first.table.path}: no reading has a quality in good, {listed(source.good)}. Correct it.")
    groups: list[list[_File]] = []
    for file in sorted(files, key=lambda each: (each.reader.coil or "", each.start_s)):
        joins = groups and groups[-1][0].reader.coil == file.reader.coil
        if joins and not any(file.tags.keys() & each.tags.keys() for each in groups[-1]):
            groups[-1].append(file)
        else:
            groups.append([file])
    layout = Layout(tags.headings())
    tables = [ScanTable(group, tags, layout, spool) for group in groups]
    by_tag = source.model_copy(update={"columns": source.tags, "tags": {}})
    plan = plan_columns(tables[0], by_tag)
    return [ScanReader(table, plan, by_tag, report) for table in tables]


def _spooled(reader: Reader, tags: _Tags, spool: Spool, report: ImportReport) -> _File:
    file, name = _File(reader), reader.table.name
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
            time_s = time_s + _COIL_APART_S * np.array(coils)[np.asarray(distinct.indices)]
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
        file.chunks.append((spool.put(chunk), np.append(time_s[::_MARK_EVERY], time_s[-1])))
        file.tags.update({number: count for number, count in enumerate(np.bincount(tag).tolist()) if count})
    return file


def _note_units(block: pa.Table, tag: _TagNumbers, tags: _Tags, reader: Reader) -> None:
    if "unit" in block.column_names:
        pairs = pa.table({"tag": tag, "unit": block["unit"]}).drop_null().group_by(["tag", "unit"], use_threads=False)
        for pair in pairs.aggregate([]).to_pylist():
            if not same_unit(first := tags.units.setdefault(pair["tag"], str(pair["unit"])), str(pair["unit"])):
                raise InputError(
                    f"{reader.table.path}: the tag {list(tags.numbers)[pair['tag']]!r} is in both {first} and "
                    f"{pair['unit']}. Export it in one unit."
                )


def _values(block: pa.Table, tag: _TagNumbers, tags: _Tags, reader: Reader, report: ImportReport) -> Floats:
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


def _running_on(time_s: Floats, tag: _TagNumbers, file: _File, report: ImportReport) -> Floats:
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


class ScanTable(ExportTable):
    """A scan ends before a tag comes again, and takes the time of its last reading. So every reading is in one."""

    def __init__(self, files: Sequence[_File], tags: _Tags, layout: Layout, spool: Spool) -> None:
        first = files[0].reader
        super().__init__(first.table.path, first.table.name)
        self.files, self._tags, self._spool = files, tags, spool
        self.layout, self.decimal = layout, "."
        self.form = f"scans of {len(set().union(*(each.tags for each in files)))} tags"
        self._hold_s = first.source.hold_s

    def leave_out(self, place: int, reason: str, count: int, report: ImportReport) -> None:
        for file in self.files:
            report.left_out(file.reader.table.name, self.layout.headings[place].name, reason, file.tags[place])

    def blocks(self, places: Sequence[int], numbers: Collection[int], report: ImportReport) -> Iterator[Block]:
        wanted = np.full(len(self.layout.headings), -1, np.int16)
        wanted[list(places)] = np.arange(len(places))
        # Each tag's latest reading: value, time and row.
        held = np.full(len(places), np.nan), np.full(len(places), -np.inf), np.zeros(len(places), np.int64)
        waiting = None
        for window, is_last in self._windows():
            if not (kept := wanted[window[" tag"].to_numpy()] >= 0).all():
                report.used(self.name, window[ROW].to_numpy()[~kept])  # as cells of a tag that is left out
                window = window.filter(kept)
            window = window if waiting is None else pa.concat_tables([waiting, window]).combine_chunks()
            if not len(window):
                continue
            window, starts = self._scans(window, report)
            edges = np.append(starts, len(window)) if is_last else starts  # the last scan may go on in the next window
            waiting, most = window[edges[-1] :], max(1, _BLOCK_CELLS // len(places))
            for first in range(0, len(edges) - 1, most):
                own = edges[first : first + most + 1]
                block, held = self._block_of(window[own[0] : own[-1]], own - own[0], wanted, places, held)
                yield block

    def _windows(self) -> Iterator[tuple[pa.Table, bool]]:
        chunks = [chunk for file in self.files for chunk in file.chunks]
        marks_s = np.sort(np.concatenate([marks for _, marks in chunks]))
        every = max(1, WINDOW_READINGS // _MARK_EVERY)
        for start_s, end_s in pairwise([-np.inf, *np.unique(marks_s[every::every]), np.inf]):
            parts = []
            for number, marks in chunks:
                if marks[0] < end_s and marks[-1] >= start_s:
                    chunk = self._spool.get(number)
                    parts.append(chunk[slice(*chunk["time"].to_numpy().searchsorted([start_s, end_s]))])
            if parts:
                window = pa.concat_tables(parts, promote_options="default").combine_chunks()
                time_s = window["time"].to_numpy()
                in_order = (time_s[1:] >= time_s[:-1]).all()
                yield window if in_order else window.take(np.argsort(time_s, kind="stable")), end_s == np.inf

    def _scans(self, readings: pa.Table, report: ImportReport) -> tuple[pa.Table, Indices]:
        """The readings without those that come twice, and the first of each scan."""
        time_s, tag = readings["time"].to_numpy(), readings[" tag"].to_numpy()
        by_tag = np.argsort(tag, kind="stable")
        goes_on = np.diff(tag[by_tag]) == 0
        earlier, later = by_tag[:-1][goes_on], by_tag[1:][goes_on]
        steps_s = time_s[later] - time_s[earlier]
        if len(twice := later[steps_s == 0]):
            rows = readings[ROW].to_numpy()[twice]
            if len(twice) > max(len(self.layout.headings), len(readings) // 4):
                raise InputError(
                    f"{report.place(self.name, rows.min())}: this tag has this time twice, as do many. Export times "
                    'with their fractions of a second, name every column that tells tags apart "tag", and give no '
                    "file twice."
                )
            report.not_used(self.name, rows, "its tag has this time twice")
            return self._scans(readings.take(np.delete(np.arange(len(readings)), twice)), report)
        firsts = np.flatnonzero(np.diff(time_s, prepend=-np.inf))  # of the readings that share a time
        comes_again_s = np.full(len(time_s), np.inf)
        comes_again_s[earlier] = time_s[later]
        period_s = np.median(steps_s[:: len(steps_s) // 1_000 + 1]) if len(steps_s) else np.inf
        ends_s = np.minimum.accumulate(np.minimum.reduceat(comes_again_s, firsts)[::-1])[::-1]
        ends_s = np.minimum(ends_s, time_s[firsts] + period_s * (1 - 1e-3))
        following = np.maximum(time_s[firsts].searchsorted(ends_s), np.arange(1, len(firsts) + 1)).tolist()
        starts, at = [], 0
        while at < len(following):
            starts.append(at)
            at = following[at]
        return readings, firsts[starts]

    def _block_of(
        self,
        readings: pa.Table,
        edges: Indices,
        wanted: _TagNumbers,
        places: Sequence[int],
        held: tuple[Floats, Floats, Indices],
    ) -> tuple[Block, tuple[Floats, Floats, Indices]]:
        count, scans = len(places), len(edges) - 1
        values = np.concatenate([held[0], readings[" value"].to_numpy()])
        times_s = np.concatenate([held[1], readings["time"].to_numpy()])
        rows = np.concatenate([held[2], readings[ROW].to_numpy()])
        latest = np.repeat(np.arange(count, dtype=np.int32), scans).reshape(count, scans)
        own = np.arange(count, count + len(readings))
        latest[wanted[readings[" tag"].to_numpy()], np.repeat(np.arange(scans), np.diff(edges))] = own
        np.maximum.accumulate(latest, axis=1, out=latest)
        closing = readings.drop_columns([" tag", " value", ROW]).take(edges[1:] - 1)
        time_s, matrix = closing["time"].to_numpy(), values[latest]
        if self._hold_s:
            matrix[time_s - times_s[latest] > self._hold_s + 1e-4] = np.nan
        flat, of_text = pa.array(matrix.ravel()), self._tags.of_text()
        cells = {place: flat.slice(at * scans, scans) for at, place in enumerate(places)}
        for place in cells.keys() & set(of_text):
            codes = pa.array(np.asarray(cells[place]), from_pandas=True).cast(pa.int64())
            cells[place] = pa.array(list(self._tags.words), pa.string()).take(codes)
        finished = {name: closing[name].combine_chunks() for name in closing.column_names}
        if self._tags.coils:
            finished["time"] = pa.array(np.round((time_s + _COIL_APART_S / 10) % _COIL_APART_S - _COIL_APART_S / 10, 6))
        finished[ORIGINS] = pa.ListArray.from_arrays(edges.astype(np.int32), rows[count:])
        block = Block(rows[count + edges[:-1]], cells, finished, lambda place: rows[latest[places.index(place)]])
        return block, (values[latest[:, -1]], times_s[latest[:, -1]], rows[latest[:, -1]])


class ScanReader(Reader):
    """The time, and any other column that the files have for each reading, has been read already."""

    is_held = True

    def __init__(self, table: ScanTable, plan: Plan, source: SourceMapping, report: ImportReport) -> None:
        super().__init__(table, plan, source, report, table.files[0].reader.coil)
        self._files = table.files
        if not plan.columns:
            raise InputError(f"{table.path}: the mapping leaves out every tag. Name some under [source.tags].")

    def has(self, name: str) -> bool:
        return super().has(name) or name == "time" or self._files[0].reader.has(name)

    @property
    def zoned(self) -> bool | None:
        return self._files[0].reader.zoned

    @property
    def zone(self) -> str | None:
        return self._files[0].reader.zone

    def first_moment_s(self) -> float:
        start_s = min(file.start_s for file in self._files)
        return start_s if start_s > EARLIEST_S and self.zoned is not None else 0.0
