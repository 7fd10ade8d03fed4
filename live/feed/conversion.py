"""A feed's tags in millbench's names and units: scan by scan while a coil rolls, and as a whole once it has left."""

import io
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from millbench.live.feed.feed_file import STAMP_HEADING, FeedFile
from millbench.live.feed.scans import Scans
from millbench.records import truth
from millbench.records.channels import ENTRY_CHANNELS, ORDERED_THICKNESS, is_fact
from millbench.records.data_set import COILS_FILE, SIGNALS_FILE, TRUTH_FOLDER, DataSet
from millbench.records.errors import InputError
from millbench.records.importing.columns import plan_columns
from millbench.records.importing.exports import import_exports
from millbench.records.importing.facts import completed
from millbench.records.importing.imported_line import imported_line
from millbench.records.importing.layout import Heading, Layout
from millbench.records.importing.names import TEXTS
from millbench.records.importing.reader import texts
from millbench.records.importing.readings import Readings
from millbench.records.importing.report import ImportReport
from millbench.records.importing.table import Block, ExportTable
from millbench.records.scratch import scratch_folder

_TABLES = (SIGNALS_FILE, COILS_FILE, *(f"{TRUTH_FOLDER}/{name}" for name in (truth.COILS, truth.FAULTS)))


class _Tags(ExportTable):
    """The headings alone. The rows come from the plant."""

    form, decimal = "a feed", "."

    def __init__(self, path: Path, headings: Sequence[str]) -> None:
        super().__init__(path, path.name)
        self.layout = Layout(tuple(Heading(name, numeric=True) for name in headings))

    def blocks(self, places: Sequence[int], numbers: Collection[int], report: ImportReport) -> Iterator[Block]:
        return iter(())


class Conversion:
    """A converted scan is a record of ``dtype``. It keeps what the plant sent, for the import of the whole coil."""

    def __init__(self, path: Path, feed: FeedFile) -> None:
        self._mapping, self._table = feed.mapping(), _Tags(path, [*feed.names, STAMP_HEADING])
        plan = plan_columns(self._table, self._mapping.source[0])
        self._readings, self._tags = Readings(plan, "signals", most_spikes=1.0), feed.names
        results = [column for column in plan.results if column.name != "time"]
        self._words = {column.name: feed.names[column.place or 0] for column in results if column.name in TEXTS}
        self._facts = [column.name for column in results if is_fact(column.name)]
        channels = [column.name for column in results if column.is_number and not is_fact(column.name)]
        self.line = imported_line(feed.line, channels, {}, self._facts, feed.period_s)
        self.facts = ["thickness_mm" if name == ORDERED_THICKNESS else name for name in self._facts]
        self.has_ids, self.texts = "coil" in self._words, list(self._words.values())
        self.lasting = self.texts + [feed.names[each.place or 0] for each in results if is_fact(each.name)]
        self.forces = [name for stand in range(1, 10) if (name := f"f{stand}_force_kn") in channels]
        self._numbers = [tag for tag in feed.names if tag not in self.texts]
        leading = (*ENTRY_CHANNELS, *self.forces)
        self._leading = [each.heading.name for each in plan.columns if (each.part_of or each.name) in leading]
        self._targets = {
            each.name: ORDERED_THICKNESS if each.plus == "thickness_mm" else each.plus for each in results if each.plus
        }
        if not channels or not (self.has_ids or self.forces):
            raise InputError(
                f'{path}: needs channels, and a way to cut coils. Map a stand\'s force, or a tag to "coil".'
            )
        if set(feed.source[0].names) <= set(self.lasting):
            raise InputError(f"{path}: the first source gives the clock, so it needs channels. Put the fastest first.")
        if lacking := [name for name, target in self._targets.items() if target not in plan.names]:
            raise InputError(f"{path}: {lacking[0]} is a deviation. Map a tag to {self._targets[lacking[0]]} too.")
        self._number_facts = [name for name in self._facts if name not in self._words]
        self.dtype = np.dtype(
            [
                *(("stamp_s", float), ("lost", bool), ("coil", object)),
                *(("values", np.float32, (len(channels),)), ("facts", float, (len(self._number_facts),))),
                *(("numbers", float, (len(self._numbers),)), ("texts", object, (len(self.texts),))),
            ]
        )

    def converted(self, scans: Scans) -> np.ndarray:
        rows, cells = np.zeros(len(scans.stamps_s), self.dtype), scans.cells
        numbers = {place: pa.array(cells[tag]) for place, tag in enumerate(self._tags) if tag not in self.texts}
        read = self._readings.read(self._table, Block(np.arange(len(rows)), numbers), ImportReport(io.StringIO()))
        columns = {name: values.to_numpy(False) for name, values in read.items()}
        columns |= {name: columns[name] + columns[target] for name, target in self._targets.items()}
        rows["stamp_s"], rows["lost"], rows["coil"] = scans.stamps_s, scans.lost, None if self.has_ids else ""
        if self.has_ids:
            rows["coil"] = texts(pa.array(cells[self._words["coil"]], pa.string()), is_id=True).to_pylist()
        for field, names, source in (
            ("values", self.line.channels, columns),
            ("facts", self._number_facts, columns),
            ("numbers", self._numbers, cells),
            ("texts", self.texts, cells),
        ):
            if names:
                rows[field] = np.array([source[name] for name in names], rows[field].dtype).T
        return rows

    def order(self, row: Any) -> dict[str, Any]:
        """As the import would give it, from one scan."""
        words = dict(zip(self._words, texts(pa.array(row["texts"], pa.string())).to_pylist(), strict=True))
        known = dict(zip(self._number_facts, row["facts"].tolist(), strict=True)) | words
        facts = pd.DataFrame(
            [{"coil": "", **{name: known[own] for name, own in zip(self.facts, self._facts, strict=True)}}]
        )
        order: dict[str, Any] = completed(facts, 1, "UTC", ImportReport(io.StringIO())).iloc[0].to_dict()
        return order

    def as_recorded(self, rows: np.ndarray, bite_s: float) -> pa.Table:
        """Before the bite it keeps only what follows the bar, so that nothing else there can spoil the import."""
        rows = rows.copy()
        rows["numbers"][np.ix_(rows["stamp_s"] < bite_s, ~np.isin(self._numbers, self._leading))] = np.nan
        columns = {STAMP_HEADING: pa.array(rows["stamp_s"].copy())}
        columns |= {tag: pa.array(cells.copy()) for tag, cells in zip(self._numbers, rows["numbers"].T, strict=True)}
        words = {
            tag: pa.array(cells.tolist(), pa.string()) for tag, cells in zip(self.texts, rows["texts"].T, strict=True)
        }
        return pa.table(columns | words)

    def imported(self, recorded: pa.Table, bite_s: float) -> dict[str, pa.Table]:
        """The tables of the coil that starts nearest to the bite. Raises ``InputError`` as an import does."""
        with scratch_folder() as scratch:
            pq.write_table(recorded, path := scratch / "feed.parquet", compression="none", use_dictionary=False)
            import_exports([path], out := scratch / "coil", self._mapping)
            coil = (DataSet(out).coils["start"] - pd.Timestamp(bite_s, unit="s", tz="UTC")).abs().idxmin()
            tables = {name: pq.read_table(out / name, use_threads=False) for name in _TABLES if (out / name).exists()}
        return {name: rows.filter(np.asarray(rows["coil"]) == coil) for name, rows in tables.items()}
