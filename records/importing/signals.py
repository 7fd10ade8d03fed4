"""Writing a plant's recordings coil by coil, each under its id and joined to its rows of the coil tables."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, count, groupby, islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from millbench.records.arrays import Floats
from millbench.records.channels import ORDERED_THICKNESS, is_fact
from millbench.records.errors import InputError
from millbench.records.importing.assembly import Assembly, Columns, recorded_columns
from millbench.records.importing.clocks import SAME_TIME_S, regular_clock, usual_step_s
from millbench.records.importing.coil_table import CoilTable, id_key
from millbench.records.importing.cutting import MOST_COIL_VALUES, SHOWS_STRIP, Cut, Cutter
from millbench.records.importing.ranges import possible_range
from millbench.records.importing.readings import impossible
from millbench.records.importing.recording import STAMP, TABLE, Recording
from millbench.records.importing.report import ImportReport
from millbench.records.importing.stations import Bar, Passage, SideSource
from millbench.records.importing.suspects import Suspect
from millbench.records.importing.table import runs_of
from millbench.records.views.alignment import LOADED_KN
from millbench.records.writing import CoilWriter

LabelRuns = list[tuple[str, float, float]]  # a label, and the times of its first and last sample
_TYPES = {4: pa.float32(), 8: pa.float64()}
_CUTS = {
    "coil": "where the coil id changes",
    "force": "by the first stand's force",
    "table": "at the coil table's times",
    "file": "a file to a coil",
    "restart": "where the time starts again",
}


@dataclass
class RecordedCoil:
    facts: dict[str, Any]  # its id, its start, and what the recording itself says of it
    table_rows: list[int | None]  # in each coil table
    period_s: float
    samples: int
    labels: LabelRuns


@dataclass
class SignalImport:
    main: Recording
    sides: Sequence[SideSource]
    tables: Sequence[CoilTable]
    report: ImportReport
    period_s: float | None = None  # of a regular clock for every coil
    coils: dict[str, RecordedCoil] = field(default_factory=dict)  # by the id's key
    units: dict[str, str | None] = field(default_factory=dict)  # by channel: its file's, unless it is mapped
    suspects: dict[str, Suspect] = field(default_factory=dict)
    _bite_before_s: float = -np.inf
    _thickest_mm: float = 0.0

    def write(self, writer: CoilWriter) -> None:
        cutter = Cutter(self.main, self.main.forces, self.report, bool(self.sides))
        for name, cut in self._named(self._cut(cutter)):
            if cut.end < 2:
                self.main.drop(cut.rows, "a coil of one sample")
            else:
                self._write_coil(name, cut, writer)
        for side in self.sides:
            for coil in side.close():
                self.report.note(f"Coil {coil!r} is NOT imported, as the source of {self.main.name} lacks it.")
        if not self.coils or not self.units:
            lacking = "channel of numbers" if self.coils else "whole coil"
            remedy = "Check the columns' names and units, and the source's kind and cut, in the mapping."
            raise InputError(
                "\n".join(
                    [f"{self.main.name}: has no {lacking}. {remedy}", *self.report.notes, *self.report.problems()]
                )
            )
        if 0 < self._thickest_mm < SHOWS_STRIP["thickness_mm"]:
            raise InputError(
                f"{self.main.name}: thickness_mm is never above {self._thickest_mm:.3g} mm, which is no strip. Correct "
                'its unit in the mapping; or, if it is a deviation from the order, add plus = "thickness_mm".'
            )

    def _write_coil(self, name: str, cut: Cut, writer: CoilWriter) -> None:
        start_s = cut.rows[STAMP][0].as_py()
        coil_id, table_rows = self._identified(name, cut.rows[: cut.end], start_s if self.main.has_moments else None)
        if (own_id := self._piece(coil_id, cut)) is None:
            return
        passages, clock_s, bar = self._passages(coil_id, cut, start_s)
        recorded = [(passage, recorded_columns(passage, self.report)) for passage in passages]
        facts = {"coil": own_id} | ({"start": start_s} if self.main.has_moments else {})
        for passage, columns in recorded:
            for fact in passage.recording.fact_names:
                facts["thickness_mm" if fact == ORDERED_THICKNESS else fact] = _usual(columns.pop(fact))
        for passage, columns in recorded:
            self._add_targets(passage, columns, facts, table_rows)
        placed = dict(
            zip(
                (each.recording for each in passages),
                Assembly(clock_s, bar, recorded, self.report).on_clock(),
                strict=True,
            )
        )
        columns, time_s = self._merged(placed, len(clock_s)), np.round(clock_s - clock_s[0], 6)
        labels = _label_runs(columns.pop("label"), time_s) if "label" in columns else []
        for channel, suspect in self.suspects.items():
            suspect.watch(columns[channel])
        if "thickness_mm" in columns:
            self._thickest_mm = np.fmax.reduce(np.abs(columns["thickness_mm"]), initial=self._thickest_mm)
        writer.add(own_id, _table(time_s, columns))
        self.coils[id_key(own_id)] = RecordedCoil(facts, table_rows, usual_step_s(time_s), len(time_s), labels)

    def _piece(self, coil_id: str, cut: Cut) -> str | None:
        """The id under which to write these rows, if any."""
        pieces = self.main.source.pieces
        if id_key(coil_id) not in self.coils:
            return coil_id
        if pieces == "number":
            return next(each for piece in count(2) if id_key(each := f"{coil_id}-{piece}") not in self.coils)
        if pieces == "first":
            self.main.drop(cut.rows, "a later piece of its coil")
            return None
        raise InputError(
            f"{self.main.place(cut.rows)}: coil {coil_id!r} comes a second time. If it was rolled in pieces, set "
            'pieces = "number" or "first" in the mapping. Otherwise sort the rows by coil and time, and give each '
            "coil once, under an id or file name of its own."
        )

    def _passages(self, coil_id: str, cut: Cut, start_s: float) -> tuple[list[Passage], Floats, Bar]:
        """The coil lasts until the last source has lost the strip."""
        added_s = cut.rows["time"][0].as_py() - start_s
        time_s = cut.rows["time"].to_numpy() - added_s
        force_kn = cut.rows[self.main.forces[0]].to_numpy()[: cut.end] if self.main.forces else np.zeros(0)
        loaded = np.flatnonzero(force_kn > LOADED_KN)
        end_s = time_s[cut.end - 1]
        tail_s = time_s[loaded[-1]] if len(loaded) else end_s
        bar = Bar(coil_id, start_s, tail_s, end_s, self._bite_before_s, bool(len(loaded)))
        self._bite_before_s = start_s if self.main.has_moments else -np.inf
        others = []
        for side in self.sides:
            if (passage := side.passage(bar)) is None:
                self.report.note(f"{side.recording.name}: has no readings for coil {coil_id!r}.")
            else:
                others.append(passage)
        end_s = max([end_s, *(passage.end_s for passage in others)])
        time_s = time_s[: time_s.searchsorted(end_s + SAME_TIME_S)]
        is_station = bool(others) and bar.is_rolled and len(time_s) == len(cut.rows) and end_s > time_s[-1]
        own = Passage(self.main, cut.rows[: len(time_s)], time_s, end_s, is_station, False, cut.with_lead, added_s)
        if self.period_s is None and self.main.is_named_by_coil and self.sides:
            self.period_s = _finest_period_s([each for each in (own, *others) if not each.is_upstream])
        if self.period_s:
            if (end_s - start_s) / self.period_s * max(len(self.units), cut.rows.num_columns) > MOST_COIL_VALUES:
                raise InputError(
                    f"{self.main.place(cut.rows)}: at {self.period_s:g} s, the coil that starts here has more than "
                    f"{MOST_COIL_VALUES:,} values. Give [line] a longer sample_period_s in the mapping."
                )
            return [own, *others], regular_clock(start_s, end_s, self.period_s), bar
        if is_station:
            return [own, *others], np.append(time_s, regular_clock(time_s[-1], end_s, usual_step_s(time_s))[1:]), bar
        return [own, *others], time_s, bar

    def _add_targets(
        self, passage: Passage, columns: Columns, facts: dict[str, Any], table_rows: list[int | None]
    ) -> None:
        """A coil table's target comes before the recording's own."""
        for column in (each for each in passage.recording.deviations if each.name in columns):
            fact = "thickness_mm" if column.plus == ORDERED_THICKNESS else column.plus
            tabled = [
                (table.rows[fact], row)
                for table, row in zip(self.tables, table_rows, strict=True)
                if fact in table.rows
            ]
            channel = [columns[fact]] if fact in columns and fact != column.name else []
            if not (tabled or channel or fact in facts):
                raise InputError(
                    f"{passage.recording.name}, column {column.heading.name!r}: is a deviation from {column.plus}, "
                    "which nothing gives. Import a table of coils that has it, or map a column to it."
                )
            targets = (*(values[row] for values, row in tabled if row is not None), facts.get(fact), *channel)
            target = next((each for each in targets if each is not None and not np.isnan(each).all()), np.nan)
            if np.isnan(target).all():
                self.report.note(f"Coil {facts['coil']!r} has no {fact}, so its {column.name} is left empty.")
                passage.recording.drop(passage.rows, "a deviation whose target is not known", column.heading.name)
            columns[column.name] = values = (columns[column.name] + target).astype(np.float32)
            lowest, highest = possible = possible_range(column.name, with_strip=True)
            if ((values < lowest) | (values > highest)).mean() > 0.25:
                at = int(((values < lowest) | (values > highest)).argmax())
                raise impossible(
                    passage.recording.place(passage.rows, at), replace(column, possible=possible), values[at]
                )

    def _merged(self, placed: dict[Recording, Columns], samples: int) -> Columns:
        """Every coil gets every channel. Stations may each have an unmapped column of one name."""
        merged = Columns()
        for recording in (self.main, *(side.recording for side in self.sides)):
            if recording not in placed:
                next(side for side in self.sides if side.recording is recording).learn_columns()
                kinds = {name: kind for kind, names in recording.names_by_type.items() for name in names}
                empty = {name: pa.nulls(samples, kinds[name]) for name in recording.recorded_names if not is_fact(name)}
                placed[recording] = {
                    name: each if name == "label" else np.asarray(each) for name, each in empty.items()
                }
            if self.coils and merged.keys().isdisjoint(placed[recording]):
                merged |= placed[recording]
                continue
            for name, values in placed[recording].items():
                column = recording.columns.get(name)
                if name in merged and (column is None or column.mapped):
                    raise InputError(
                        f"{recording.name}: {name!r} is in two sources of signals. Leave it out of one; or, if the "
                        "files hold other coils, list them in one source."
                    )
                name = (
                    name
                    if name not in merged
                    else next(each for n in count(2) if (each := f"{name} ({n})") not in merged)
                )
                merged[name] = values
                if name not in self.units and name != "label":
                    self.units[name] = None if column is None or column.mapped else column.unit
                    if column is not None and column.may_be_truth:
                        self.suspects[name] = Suspect(is_recording=True)
        return merged

    def _cut(self, cutter: Cutter) -> Iterator[Cut]:
        blocks = self.main.blocks()
        timed = next((table.timed for table in self.tables if len(table.timed) and self.main.has_moments), None)
        possible = {"coil": self.main.has_ids, "force": cutter.forces, "table": timed is not None}
        cut: str = self.main.source.cut or next((name for name, can in possible.items() if can), "file")
        if not possible.get(cut, True):
            needs = {
                "coil": "a coil id",
                "force": "a stand's force",
                "table": "dates, and a coil table with start times",
            }
            raise InputError(f'{self.main.name}: cut = "{cut}" needs {needs[cut]}. Map it, or choose another cut.')
        self.report.note(f"The signals are cut {_CUTS[cut]}.")
        if cut == "force":
            return cutter.by_force(blocks)
        if cut == "restart":
            return cutter.by_restart(blocks)
        if cut == "table" and timed is not None:
            return cutter.by_times(blocks, timed["start"].to_numpy(), timed["end"].to_numpy())
        return cutter.by_column(blocks, "coil" if cut == "coil" else TABLE)

    def _named(self, coils: Iterator[Cut]) -> Iterator[tuple[str, Cut]]:
        """After the file that it starts in, and numbered if that holds more than one."""
        for table, own in groupby(coils, key=lambda cut: cut.rows[TABLE][0].as_py()):
            stem, first = self.main.readers[table].table.stem, list(islice(own, 2))
            for number, cut in enumerate(chain(first, own), start=1):
                yield stem if len(first) == 1 else f"{stem}-{number:03}", cut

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


def _finest_period_s(passages: Sequence[Passage]) -> float:
    """Short enough for nearly every reading of the fastest station."""
    steps_s = [np.diff(passage.time_s) for passage in passages]
    return float(f"{min(np.quantile(each[each > 0], 0.02) for each in steps_s if (each > 0).any()):.2g}")


def _table(time_s: Floats, columns: Columns) -> pa.Table:
    """From the arrays' own memory, which is several times as fast as ``pa.array``."""
    arrays = [
        pa.Array.from_buffers(_TYPES[each.itemsize], len(time_s), [None, pa.py_buffer(np.ascontiguousarray(each))])
        for each in (time_s, *columns.values())
    ]
    return pa.Table.from_arrays(arrays, ["time_s", *columns])


def _label_runs(labels: pa.Array, time_s: Floats) -> LabelRuns:
    found = runs_of(labels)
    return [(label, float(time_s[start]), float(time_s[end - 1])) for label, start, end in found if label is not None]


def _usual(values: Floats | pa.ChunkedArray | pa.Array) -> Any:
    """The most common value, as the last coil's may linger at the start."""
    cells = pa.array(values) if isinstance(values, np.ndarray) else values
    given = cells.filter(pc.invert(cells.is_null(nan_is_null=True)))
    counts = Counter({each["values"]: each["counts"] for each in given.value_counts().to_pylist()})
    return counts.most_common(1)[0][0] if counts else None
