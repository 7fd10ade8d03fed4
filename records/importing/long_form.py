"""Files with a row for each tag and time, turned into a table with a row for each scan and a column for each tag."""

from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise

import numpy as np
import pyarrow as pa

from millbench.records.arrays import Floats
from millbench.records.errors import InputError
from millbench.records.importing.clocks import Indices
from millbench.records.importing.columns import Plan, plan_columns
from millbench.records.importing.layout import Layout
from millbench.records.importing.mapping import SourceMapping
from millbench.records.importing.reader import ROW, Reader
from millbench.records.importing.report import ImportReport
from millbench.records.importing.spool import Spool
from millbench.records.importing.suspects import listed
from millbench.records.importing.table import Block, ExportTable
from millbench.records.importing.tag_readings import COIL_APART_S, MARK_EVERY, SpooledFile, TagNumbers, Tags, spooled
from millbench.records.importing.times import EARLIEST_S

ORIGINS = " origins"  # the rows that a scan is made of
WINDOW_READINGS = 500_000  # are put in order at a time
_BLOCK_CELLS = 2_000_000


def long_readers(readers: Sequence[Reader], spool: Spool, report: ImportReport) -> list[Reader]:
    """Files that follow each other with no tag in common, as one for each tag does, become one table."""
    source, first = readers[0].source, readers[0]
    if not (first.has("value") and (first.has("time") or first.has("date"))):
        raise InputError(f'{first.table.path}: has a row for each tag, so it needs columns named "time" and "value".')
    tags = Tags(source)
    files = [each for reader in readers if (each := spooled(reader, tags, spool, report)).chunks]
    if not files:
        raise InputError(f"{first.table.path}: has no reading that can be used. {' '.join(report.problems())}")
    if source.good and report.unused["cells: its quality is not good"] == sum(each.tags.total() for each in files):
        raise InputError(f"{first.table.path}: no reading has a quality in good, {listed(source.good)}. Correct it.")
    groups: list[list[SpooledFile]] = []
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


class ScanTable(ExportTable):
    """A scan ends before a tag comes again, and takes the time of its last reading. So every reading is in one."""

    def __init__(self, files: Sequence[SpooledFile], tags: Tags, layout: Layout, spool: Spool) -> None:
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
        every = max(1, WINDOW_READINGS // MARK_EVERY)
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
        wanted: TagNumbers,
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
            finished["time"] = pa.array(np.round((time_s + COIL_APART_S / 10) % COIL_APART_S - COIL_APART_S / 10, 6))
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
