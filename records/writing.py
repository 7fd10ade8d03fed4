"""Writing a data set whole or not at all, with memory that does not grow with the number of coils."""

import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from millbench.records.data_set import (
    COILS_FILE,
    IMPORT_REPORT_FILE,
    IMPORT_UNUSED_FILE,
    LINE_FILE,
    PROFILES_FILE,
    SIGNALS_FILE,
    TRUTH_FOLDER,
    DataSet,
)
from millbench.records.errors import InputError
from millbench.records.line import Line
from millbench.records.scratch import scratch_folder
from millbench.records.truth import TRUTH_FILES

# A writer keeps about 1 kB on each column of each row group until it closes, so small groups would add up.
_ROW_GROUP_BYTES_PER_COLUMN = 200_000
_MOST_WAITING = 100  # tables; a short coil's columns take more memory than their values
_FILES = (LINE_FILE, COILS_FILE, SIGNALS_FILE, PROFILES_FILE, IMPORT_REPORT_FILE, IMPORT_UNUSED_FILE)


class CoilWriter:
    """Appends each coil's rows to one Parquet file. No row group cuts a coil, and no rows means no file."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._file: pq.ParquetWriter | None = None
        self._waiting: list[pa.Table] = []
        self._waiting_bytes = 0

    def add(self, coil_id: str, rows: pa.Table) -> None:
        ids = pa.array([coil_id]).take(np.zeros(len(rows), np.int32))
        self.extend(rows.add_column(0, "coil", ids))

    def extend(self, rows: pa.Table) -> None:
        """Rows of whole coils, which have their ids already."""
        self._waiting.append(rows)
        self._waiting_bytes += rows.get_total_buffer_size()
        if self._waiting_bytes >= _ROW_GROUP_BYTES_PER_COLUMN * rows.num_columns:
            self._flush()
        elif len(self._waiting) > _MOST_WAITING:
            self._waiting = [pa.concat_tables(self._waiting).combine_chunks()]

    def _flush(self) -> None:
        rows = pa.concat_tables(self._waiting)
        self._waiting, self._waiting_bytes = [], 0
        if self._file is None:
            # Noisy floats do not compress, and the attempt takes longer than rolling the coil.
            self._file = pq.ParquetWriter(
                self._path, rows.schema, compression="none", use_dictionary=["coil"], write_statistics=["coil"]
            )
        self._file.write_table(rows, row_group_size=len(rows))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        if self._waiting and error_type is None:
            self._flush()
        if self._file is not None:
            self._file.close()


def drop_columns(path: Path, names: Collection[str]) -> None:
    """Writes a file of coils again without these, a row group at a time."""
    whole = path.replace(path.with_suffix(".whole"))
    with pq.ParquetFile(whole) as file, CoilWriter(path) as writer:
        kept = [name for name in file.schema_arrow.names if name not in names]
        for group in range(file.num_row_groups):
            writer.extend(file.read_row_group(group, use_threads=False).select(kept))
    whole.unlink()


@contextmanager
def staged_data_set(out: str | Path, line: Line) -> Iterator[Path]:
    """A hidden folder to fill, which has an empty ``truth/``. Its files move to ``out`` once the block succeeds.

    An earlier data set of the same origin in ``out`` is replaced. Every other file there is left alone.
    """
    with staged_folder(out, line.origin) as staged:
        yield staged
        write_line(staged, line)


def nearest_existing(out: Path) -> Path:
    """The folder itself, or the one in which it would be made."""
    return next(folder for folder in (out, *out.absolute().parents) if folder.exists())


def check_writable(out: Path) -> None:
    try:
        tempfile.TemporaryFile(dir=nearest_existing(out)).close()
    except OSError as error:
        raise InputError(f"{out}: cannot be written: {error.strerror}. Choose another folder.") from None


def write_line(folder: Path, line: Line) -> None:
    (folder / LINE_FILE).write_text(line.model_dump_json(indent=1), encoding="utf-8")


@contextmanager
def staged_folder(out: str | Path, origin: str) -> Iterator[Path]:
    """As ``staged_data_set``, for a block that learns what the line is only as it goes, and writes it itself."""
    out = Path(out)
    _check_replaceable(out, origin)
    check_writable(out)
    with scratch_folder(nearest_existing(out)) as staged:
        (staged / TRUTH_FOLDER).mkdir()
        yield staged
        (out / TRUTH_FOLDER).mkdir(parents=True, exist_ok=True)
        # line.json goes first and comes last, so that a half-moved folder is never taken for a data set.
        for name in (*_FILES, *(f"{TRUTH_FOLDER}/{name}" for name in TRUTH_FILES)):
            (out / name).unlink(missing_ok=True)
        for path in sorted(filter(Path.is_file, staged.rglob("*")), key=lambda path: path.name == LINE_FILE):
            path.replace(out / path.relative_to(staged))


def _check_replaceable(out: Path, origin: str) -> None:
    taken = [name for name in (*_FILES, TRUTH_FOLDER) if (out / name).exists()]
    if (out / SIGNALS_FILE).is_dir():
        raise InputError(f"{out}: is the store of a live line. Choose another folder.")
    try:
        replaceable = not taken or DataSet(out).line.origin == origin
    except InputError:
        replaceable = False
    if not replaceable:
        raise InputError(f"{out}: holds a {taken[0]} that is not from {origin} data. Choose another folder.")
