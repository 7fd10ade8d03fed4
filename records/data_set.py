"""Reading a data set folder, a few coils at a time."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from millbench.records.coil import Coil
from millbench.records.digests import digest
from millbench.records.errors import InputError
from millbench.records.line import Line
from millbench.records.validation import read_json, validated

LINE_FILE, COILS_FILE, SIGNALS_FILE, TRUTH_FOLDER = "line.json", "coils.parquet", "signals.parquet", "truth"
PROFILES_FILE, _PROFILE_COLUMNS = "profiles.parquet", ("position_m", "from_centre_mm", "thickness_mm")
_LEAST_FILLED_SHARE = 0.1  # of the cells of a strip map
IMPORT_REPORT_FILE, IMPORT_UNUSED_FILE = "import-report.txt", "import-unused.csv"


def open_parquet(path: Path) -> pq.ParquetFile:
    try:
        return pq.ParquetFile(path)
    except (OSError, pa.ArrowException) as error:
        cause = f"is not a whole Parquet file ({error})" if path.exists() else "is missing"
        raise InputError(f"{path}: {cause}. Copy, simulate or import the data set again.") from None


def read_table(path: Path) -> pd.DataFrame:
    with open_parquet(path) as file:
        return file.read().to_pandas()


def part_name(number: int, coil_id: str) -> str:
    """A table that grows is a folder with a file for each coil. The names give their order, and find a coil."""
    return f"{number:09}-{digest(coil_id)}.parquet"


def parts_of(path: Path, coil_ids: Iterable[str] | None = None) -> list[Path]:
    """The files of a table that may hold these coils, in stored order."""
    if not path.is_dir():
        return [path]
    wanted = None if coil_ids is None else set(map(digest, coil_ids))
    return sorted(part for part in path.glob("*.parquet") if wanted is None or part.stem.partition("-")[2] in wanted)


def value_count(path: Path) -> int:
    count = 0
    for part in parts_of(path):
        with open_parquet(part) as file:
            count += file.metadata.num_rows * file.metadata.num_columns
    return count


def read_by_coil(
    path: Path, coil_ids: Iterable[str] | None = None, tidy: Callable[[pa.Table], pa.Table] = lambda rows: rows
) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each wanted coil's rows, in stored order. One row group is in memory at a time."""
    wanted = None if coil_ids is None else set(coil_ids)
    for part in parts_of(path, wanted):
        yield from _read_file(part, wanted, tidy)


def _read_file(
    path: Path, wanted: set[str] | None, tidy: Callable[[pa.Table], pa.Table]
) -> Iterator[tuple[str, pd.DataFrame]]:
    with open_parquet(path) as file:
        unfinished: list[pa.Table] = []
        current, finished = "", set()
        for group in range(file.num_row_groups):
            runs = _runs(file.read_row_group(group, ["coil"])["coil"])
            runs = [run for run in runs if wanted is None or run[0] in wanted]
            rows = tidy(file.read_row_group(group, use_threads=False).drop_columns("coil")) if runs else None
            for coil_id, start, length in runs:
                # Other writers may cut a coil at the end of a row group.
                if unfinished and coil_id != current:
                    yield current, pa.concat_tables(unfinished).to_pandas(use_threads=False)
                    unfinished = []
                    finished.add(current)
                if coil_id in finished:
                    raise InputError(f"{path}: the rows of coil {coil_id!r} are not together. Sort by coil and time.")
                assert rows is not None
                current = coil_id
                unfinished.append(rows.slice(start, length))
        if unfinished:
            yield current, pa.concat_tables(unfinished).to_pandas(use_threads=False)


def _finite(rows: pa.Table) -> pa.Table:
    """An infinity is no reading, so that whoever reads a coil meets one kind of gap."""
    for place, column in enumerate(rows.columns):
        if pa.types.is_floating(column.type) and pc.any(infinite := pc.is_inf(column)).as_py():
            rows = rows.set_column(place, rows.field(place), pc.if_else(infinite, None, column))
    return rows


def _is_number(kind: pa.DataType) -> bool:
    return bool(pa.types.is_floating(kind) or pa.types.is_integer(kind))


def as_strip_map(points: pd.DataFrame) -> pd.DataFrame:
    return points.pivot_table("thickness_mm", "position_m", "from_centre_mm")


def _runs(ids: pa.ChunkedArray) -> list[tuple[str, int, int]]:
    encoded = ids.combine_chunks().dictionary_encode()
    codes = encoded.indices.to_numpy()
    edges = [*np.flatnonzero(np.diff(codes, prepend=-1)).tolist(), len(codes)]
    return [(encoded[start].as_py(), start, end - start) for start, end in pairwise(edges)]


class DataSet:
    """What a plant would have recorded. Truth lies apart, and is read by ``millbench.records.truth``."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)
        path = self.folder / LINE_FILE
        try:
            content = read_json(path)
        except OSError:
            raise InputError(
                f"{folder}: is not a data set, as it has no {LINE_FILE}. Simulate or import one."
            ) from None
        self.line = validated(Line, content, path)

    @cached_property
    def coils(self) -> pd.DataFrame:
        """A row per coil, in rolling order, indexed by coil id."""
        return read_table(self.folder / COILS_FILE).set_index("coil")

    @property
    def has_signals(self) -> bool:
        """An imported table of coils may come without any."""
        return bool(self.line.channels)

    @property
    def has_truth(self) -> bool:
        return (self.folder / TRUTH_FOLDER / COILS_FILE).exists()

    def read(self, coil_ids: Iterable[str] | None = None) -> Iterator[Coil]:
        """These coils, or all, in stored order."""
        if not self.has_signals:
            raise InputError(f"{self.folder}: is a table of coils without signals. Import their recordings with it.")
        wanted = list(self.coils.index if coil_ids is None else coil_ids)  # a live line may have added coils since
        if unknown := [coil_id for coil_id in wanted if coil_id not in self.coils.index]:
            raise InputError(f"{self.folder}: has no coil {unknown[0]!r}. The ids are in {COILS_FILE}.")
        for coil_id, signals in read_by_coil(self.folder / SIGNALS_FILE, wanted, _finite):
            yield Coil(coil_id, self.coils.loc[coil_id].to_dict(), signals)

    def coil(self, coil_id: str) -> Coil:
        return next(self.read([coil_id]))

    def profile(self, coil_id: str) -> pd.DataFrame | None:
        """Thickness in mm, by metres from the head and mm from the centre line. None if no gauge has recorded it."""
        if not (path := self.folder / PROFILES_FILE).exists():
            return None
        with open_parquet(path) as file:
            types = dict(zip(file.schema_arrow.names, file.schema_arrow.types, strict=True))
        numbers = {name for name, kind in types.items() if _is_number(kind)}
        if "coil" not in types.keys() - numbers or not numbers.issuperset(_PROFILE_COLUMNS):
            raise InputError(f"{path}: needs text in coil, and numbers in {', '.join(_PROFILE_COLUMNS)}.")
        for _, rows in read_by_coil(path, [coil_id], _finite):
            points = rows.dropna(subset=_PROFILE_COLUMNS)
            # Off a grid, the map would be nearly empty, and grow with the square of the points.
            if len(points) < _LEAST_FILLED_SHARE * points["position_m"].nunique() * points["from_centre_mm"].nunique():
                raise InputError(
                    f"{path}: the points of coil {coil_id!r} lie on no grid. "
                    "Give each scan one position_m, and round from_centre_mm to the gauge's pitch."
                )
            return as_strip_map(points) if len(points) else None
        return None
