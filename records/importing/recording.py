"""All the tables of one source of signals, as one stream of samples in order of time."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from millbench.records.arrays import Floats
from millbench.records.errors import InputError
from millbench.records.importing.coil_table import id_key
from millbench.records.importing.cutting import TABLE
from millbench.records.importing.names import folded
from millbench.records.importing.reader import ROW, Reader
from millbench.records.importing.report import ImportReport
from millbench.records.importing.times import EARLIEST_S

HELD_PERIODS = 1.5  # a slower channel keeps its value this long, in its own periods, so that a real gap stays one


class Recording:
    """The first table settles which columns there are. ``order`` gives files named after a coil their place."""

    def __init__(self, readers: Sequence[Reader], order: dict[str, int], report: ImportReport) -> None:
        first, self.source, self._report = readers[0], readers[0].source, report
        self.timed = first.has("time") or first.has("date")
        if not self.timed and self.source.sample_period_s is None:
            raise InputError(
                f'{first.table.path}: has no time. In the mapping, name a column "time", or give sample_period_s.'
            )
        starts_s = {reader: reader.first_moment_s() for reader in readers}
        self.readers = sorted(readers, key=lambda each: (starts_s[each], order.get(id_key(each.table.stem), 0)))
        self.has_moments = max(starts_s.values()) > EARLIEST_S
        self.table_names = [reader.table.name for reader in self.readers]
        self.schema: pa.Schema | None = None

    def blocks(self) -> Iterator[pa.Table]:
        for number, reader in enumerate(self.readers):
            samples = 0
            for block in reader.blocks():
                if not self.timed:
                    counted = np.arange(samples, samples := samples + len(block))
                    block = block.append_column("time", pa.array(counted * (self.source.sample_period_s or 0)))
                block = self._conformed(block.append_column(TABLE, pa.array(np.full(len(block), number))), reader)
                if not (timed := np.isfinite(block["time"].to_numpy())).all():
                    self._report.not_used(reader.table.name, block[ROW].to_numpy()[~timed], "no time")
                    block = block.filter(timed)
                if len(block):
                    yield block

    def _conformed(self, block: pa.Table, reader: Reader) -> pa.Table:
        self.schema = self.schema or block.schema
        if block.schema == self.schema:
            return block
        if block.column_names != self.schema.names:
            by_name = {name if name in (ROW, TABLE) else folded(name): block[name] for name in block.column_names}
            columns = []
            for field in self.schema:
                cells = by_name.pop(field.name if field.name in (ROW, TABLE) else folded(field.name), None)
                if cells is None:
                    self._report.note(f"{reader.table.name}: lacks {field.name!r}, which is left empty.")
                columns.append(pa.nulls(len(block), field.type) if cells is None else cells)
            for name in by_name:
                self._report.note(f"Column {name!r} is left out, as the first file, {self.table_names[0]}, lacks it.")
            block = pa.table(columns, self.schema.names)
        return block.cast(self.schema, safe=False)


class SideRecording:
    """Channels from other files, at their own rate. They wait on disk, and are looked up coil by coil."""

    def __init__(self, recording: Recording, main: Recording, spool: Path) -> None:
        self._by_id, self._spool = recording.readers[0].has("coil"), spool
        if recording.has_moments != main.has_moments or not (self._by_id or main.has_moments):
            raise InputError(
                f"{recording.readers[0].table.path}: cannot be lined up with {main.table_names[0]}. Give both a date "
                "and time, or both a coil id and seconds from the same zero."
            )
        self._spans: list[tuple[float, float, set[str]]] = []
        self._cached: dict[int, pa.Table] = {}
        spool.mkdir()
        for number, block in enumerate(recording.blocks()):
            if self._by_id:
                ids = block["coil"].combine_chunks().dictionary_encode()
                keys = pa.array([id_key(each) for each in ids.dictionary.to_pylist()], pa.string())
                block = block.set_column(block.column_names.index("coil"), "coil", keys.take(ids.indices))
            time_s = block["time"].to_numpy()
            self._spans.append(
                (time_s.min(), time_s.max(), set(block["coil"].unique().to_pylist() if self._by_id else ()))
            )
            with pa.ipc.new_file(spool / str(number), block.schema) as file:
                file.write(block)
        fields = recording.schema or ()
        self.fields = [
            each for each in fields if each.name not in (ROW, TABLE, "time") and pa.types.is_floating(each.type)
        ]
        self.name = recording.table_names[0]

    def at(self, coil_id: str, time_s: Floats) -> dict[str, Floats] | None:
        """Each channel's latest reading at these times. None if it has none near them."""
        early_s, late_s = time_s[0] - 60.0, time_s[-1] + 1e-4
        wanted = [
            number
            for number, (first_s, last_s, ids) in enumerate(self._spans)
            if first_s <= late_s and last_s >= early_s and (not self._by_id or id_key(coil_id) in ids)
        ]
        self._cached = {number: self._cached.get(number) or self._load(number) for number in wanted}
        if not wanted:
            return None
        near = (pc.field("time") >= early_s) & (pc.field("time") <= late_s)
        near &= pc.field("coil") == id_key(coil_id) if self._by_id else near
        rows = pa.concat_tables(self._cached.values()).filter(near).sort_by("time")
        if len(rows) < 2:
            return None
        own_s = rows["time"].to_numpy()
        return {field.name: held(own_s, rows[field.name].to_numpy(), time_s) for field in self.fields}

    def _load(self, number: int) -> pa.Table:
        with pa.OSFile(str(self._spool / str(number))) as file:
            return pa.ipc.open_file(file).read_all()


def held(own_s: Floats, values: Floats, time_s: Floats) -> Floats:
    """The latest reading at each time, and never a later one, so that a detector cannot see ahead."""
    read = np.flatnonzero(np.isfinite(values))
    if len(read) < 2:
        return np.full(len(time_s), np.nan, values.dtype)
    period_s = np.median(np.diff(own_s[read]))
    latest = read[np.maximum(np.searchsorted(own_s[read], time_s + 1e-4, side="right") - 1, 0)]
    age_s = time_s - own_s[latest]
    return np.where((age_s > -2e-4) & (age_s < HELD_PERIODS * period_s), values[latest], np.nan)
