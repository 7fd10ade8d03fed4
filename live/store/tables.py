"""A data set that grows by a coil at a time, and that other programs may read meanwhile.

A large table is a folder with a file for each coil. A small one is written again whole. Every file appears complete.
"""

import os
import sys
from collections.abc import Collection, Mapping
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from millbench.records import truth
from millbench.records.data_set import COILS_FILE, SIGNALS_FILE, TRUTH_FOLDER, part_name, parts_of

LEDGER_FILE = f"{TRUTH_FOLDER}/{truth.LEDGER}"
_LARGE = (SIGNALS_FILE, *(f"{TRUTH_FOLDER}/{name}" for name in (truth.QUALITY, truth.TWINS, truth.STARTS)))
# The table of coils comes last, as readers go by it.
_SMALL = (f"{TRUTH_FOLDER}/{truth.FAULTS}", f"{TRUTH_FOLDER}/{truth.COILS}", COILS_FILE)
_UNFINISHED = ".unfinished"


def write_parts(folder: Path, number: int, coil: str, tables: Mapping[str, pa.Table]) -> int:
    """The coil's rows of the large tables. Returns their size in bytes."""
    paths = {name: folder / name / part_name(number, coil) for name in _LARGE if len(tables.get(name, ()))}
    for name, path in paths.items():
        write_table(folder, path, _with_id(tables[name], coil))
    return sum(path.stat().st_size for path in paths.values())


def list_coils(
    folder: Path, kept: Collection[str], coil: str = "", tables: Mapping[str, pa.Table] | None = None
) -> None:
    """The small tables get the rows of the kept coils, and then those of a new one."""
    for name in _SMALL:
        pieces = [_with_id(tables[name], coil)] if tables and name in tables else []
        if (path := folder / name).exists():
            with pq.ParquetFile(path) as file:
                before = file.read(use_threads=False)
            pieces.insert(0, before.filter(pc.is_in(before["coil"], pa.array(kept, pa.string()))))
            if len(pieces) == 1 and len(pieces[0]) == len(before):
                continue
            pieces[1:] = [_in_zones_of(before, piece) for piece in pieces[1:]]
        if pieces:
            write_table(folder, path, pa.concat_tables(pieces, promote_options="permissive"))


def _in_zones_of(before: pa.Table, rows: pa.Table) -> pa.Table:
    """A column has one time zone, and a source's may have changed since the store began."""
    times = {field.name: field for field in before.schema if pa.types.is_timestamp(field.type)}
    return rows.cast(pa.schema([times.get(field.name, field) for field in rows.schema]), safe=False)


def remove_parts(folder: Path, coils: Mapping[int, str]) -> None:
    for name in _LARGE:
        for number, coil in coils.items():
            (folder / name / part_name(number, coil)).unlink(missing_ok=True)


def has_parts_after(folder: Path, number: int) -> bool:
    signals, last = folder / SIGNALS_FILE, part_name(number, "").partition("-")[0]
    return signals.is_dir() and any(part.name.partition("-")[0] > last for part in parts_of(signals))


def remove_other_parts(folder: Path, kept: Mapping[int, str]) -> None:
    names = {part_name(number, coil) for number, coil in kept.items()}
    for table in filter(Path.is_dir, (folder / name for name in _LARGE)):
        for part in parts_of(table):
            if part.name not in names:
                part.unlink()


def write_table(folder: Path, path: Path, rows: pa.Table) -> None:
    sink = pa.BufferOutputStream()
    pq.write_table(rows, sink, compression="none", use_dictionary=["coil"], write_statistics=["coil"])
    write_whole(folder, path, sink.getvalue())


def write_whole(folder: Path, path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with (unfinished := folder / _UNFINISHED).open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    unfinished.replace(path)
    for parent in path.relative_to(folder).parents:  # any of them may be new
        _sync_names(folder / parent)


def _sync_names(directory: Path) -> None:
    """Or a power cut could undo a rename that SQLite already relies on. Windows cannot open a directory."""
    if sys.platform != "win32":
        descriptor = os.open(directory, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _with_id(rows: pa.Table, coil: str) -> pa.Table:
    rows = rows.drop_columns("coil") if "coil" in rows.column_names else rows
    return rows.add_column(0, "coil", pa.repeat(coil, len(rows))).replace_schema_metadata()
