"""Writing a plant's recordings coil by coil, each under its id and joined to its rows of the coil tables."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, groupby, islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from millbench.records.arrays import Floats
from millbench.records.errors import InputError
from millbench.records.importing.coil_table import CoilTable, id_key
from millbench.records.importing.cutting import TABLE, Cutter
from millbench.records.importing.names import ORDERED_THICKNESS, is_fact
from millbench.records.importing.reader import ROW
from millbench.records.importing.recording import Recording, SideRecording, held
from millbench.records.importing.report import ImportReport
from millbench.records.writing import CoilWriter

_CUTS = {
    "coil": "where the coil id changes",
    "force": "by the first stand's force",
    "table": "at the coil table's times",
    "file": "a file to a coil",
}


@dataclass
class RecordedCoil:
    facts: dict[str, Any]  # its id, its start, and what the recording itself says of it
    table_rows: list[int | None]  # in each coil table
    period_s: float
    samples: int


@dataclass
class SignalImport:
    main: Recording
    sides: Sequence[SideRecording]
    tables: Sequence[CoilTable]
    report: ImportReport
    coils: dict[str, RecordedCoil] = field(default_factory=dict)  # by the id's key
    channels: list[str] = field(default_factory=list)

    def write(self, writer: CoilWriter) -> None:
        forces = [name for stand in range(1, 10) if self.main.readers[0].has(name := f"f{stand}_force_kn")]
        cutter = Cutter(self.main.table_names, forces, self.report)
        for name, rows in self._named(self._cut(cutter)):
            if len(rows) < 2:
                cutter.drop(rows, "a coil of one sample")
                continue
            time_s = rows["time"].to_numpy()
            coil_id, table_rows = self._identified(name, rows, time_s[0] if self.main.has_moments else None)
            if id_key(coil_id) in self.coils:
                raise InputError(
                    f"{cutter.place(rows)}: coil {coil_id!r} comes a second time. Sort the rows by coil and time, and "
                    "give each coil once, under an id or file name of its own."
                )
            columns = self._columns(coil_id, rows, time_s)
            facts = {"coil": coil_id} | ({"start": time_s[0]} if self.main.has_moments else {})
            for fact in [name for name in columns if is_fact(name)]:
                facts["thickness_mm" if fact == ORDERED_THICKNESS else fact] = _usual(columns.pop(fact))
            self.channels = list(columns)
            writer.add(coil_id, pa.table({"time_s": np.round(time_s - time_s[0], 6), **columns}))
            period_s = float(np.median(np.diff(time_s)))
            self.coils[id_key(coil_id)] = RecordedCoil(facts, table_rows, period_s, len(rows))
        if not self.coils or not self.channels:
            lacking = "channel of numbers" if self.coils else "whole coil"
            remedy = "Check the columns' names and units, and the source's kind and cut, in the mapping."
            raise InputError(
                "\n".join(
                    [
                        f"{self.main.table_names[0]}: has no {lacking}. {remedy}",
                        *self.report.notes,
                        *self.report.problems(),
                    ]
                )
            )

    def _cut(self, cutter: Cutter) -> Iterator[pa.Table]:
        timed = next((table.timed for table in self.tables if len(table.timed) and self.main.has_moments), None)
        possible = {"coil": self.main.readers[0].has("coil"), "force": cutter.forces, "table": timed is not None}
        cut: str = self.main.source.cut or next((name for name, can in possible.items() if can), "file")
        if not possible.get(cut, True):
            needs = {
                "coil": "a coil id",
                "force": "a stand's force",
                "table": "dates, and a coil table with start times",
            }
            raise InputError(
                f'{self.main.table_names[0]}: cut = "{cut}" needs {needs[cut]}. Map it, or choose another cut.'
            )
        self.report.note(f"The signals are cut {_CUTS[cut]}.")
        if cut == "force":
            return cutter.by_force(self.main.blocks())
        if cut == "table" and timed is not None:
            return cutter.by_times(self.main.blocks(), timed["start"].to_numpy(), timed["end"].to_numpy())
        return cutter.by_column(self.main.blocks(), "coil" if cut == "coil" else TABLE)

    def _named(self, coils: Iterator[pa.Table]) -> Iterator[tuple[str, pa.Table]]:
        """After the file that it starts in, and numbered if that holds more than one."""
        for table, own in groupby(coils, key=lambda rows: rows[TABLE][0].as_py()):
            stem, first = self.main.readers[table].table.stem, list(islice(own, 2))
            for number, rows in enumerate(chain(first, own), start=1):
                yield stem if len(first) == 1 else f"{stem}-{number:03}", rows

    def _identified(self, name: str, rows: pa.Table, bite_s: float | None) -> tuple[str, list[int | None]]:
        """The id in the recording comes first, then that of a coil table, then the file's name."""
        coil_id = _usual(rows["coil"]) if "coil" in rows.column_names else None
        found = []
        for table in self.tables:
            row = table.find(coil_id or name, None if coil_id and table.by_id else bite_s)
            if row is not None and table.by_id:
                coil_id = coil_id or table.rows["coil"][row]
            found.append(row)
        return coil_id or name, found

    def _columns(self, coil_id: str, rows: pa.Table, time_s: Floats) -> dict[str, pa.ChunkedArray | pa.Array]:
        named = zip(rows.column_names, rows.columns, strict=True)
        columns = {name: cells for name, cells in named if name not in (ROW, TABLE, "time", "coil")}
        for name, cells in columns.items():
            if pa.types.is_floating(cells.type) and _is_slower(values := cells.to_numpy()):
                columns[name] = pa.array(held(time_s, values, time_s))
                self.report.note(f"{name!r} is recorded at a slower rate, so each reading is held until the next.")
        for side in self.sides:
            if (found := side.at(coil_id, time_s)) is None:
                self.report.note(f"{side.name}: has no readings for coil {coil_id!r}.")
            for each in side.fields:
                if each.name in columns:
                    raise InputError(
                        f"{side.name}: {each.name!r} is in two sources of signals. Leave it out of one; or, if the "
                        "files hold other coils, list them in one source."
                    )
                columns[each.name] = pa.array(found[each.name] if found else np.full(len(rows), np.nan), each.type)
        return columns


def _is_slower(values: Floats) -> bool:
    """An export leaves a slower channel's cells empty between its readings."""
    if not 0 < np.count_nonzero(lost := np.isnan(values)) <= len(values) - 3:
        return False
    return bool(np.median(np.diff(np.flatnonzero(~lost))) > 1)


def _usual(cells: pa.ChunkedArray | pa.Array) -> Any:
    """The most common value, as the last coil's may linger at the start."""
    given = cells.filter(pc.invert(cells.is_null(nan_is_null=True)))
    counts = Counter({each["values"]: each["counts"] for each in given.value_counts().to_pylist()})
    return counts.most_common(1)[0][0] if counts else None
