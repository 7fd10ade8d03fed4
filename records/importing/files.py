"""From the paths that a user gives to tables, each known by its content and not by its suffix."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import count
from pathlib import Path
from typing import NamedTuple

from millbench.records.errors import InputError
from millbench.records.importing.mapping import SourceMapping
from millbench.records.importing.names import tidy
from millbench.records.importing.table import ExportTable
from millbench.records.importing.text_table import TextTable
from millbench.records.importing.typed_tables import ParquetTable, SheetTable, sheet_names

SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".parquet")
LARGEST_FILE_BYTES = 100_000_000_000
MOST_FILES = 100_000
_WORKBOOK_STARTS, _PARQUET_START = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"), b"PAR1"


class Found(NamedTuple):
    name: str  # its file's, with folders if another has the same; ``book.xlsx:Sheet`` in a workbook of several
    path: str  # what a mapping's patterns are tried on
    open: Callable[[SourceMapping | None, ExportTable | None], ExportTable]  # with the table that was opened before it


def opened(tables: Iterable[Found]) -> Iterator[ExportTable]:
    """Without a mapping."""
    table = None
    for found in tables:
        yield (table := found.open(None, table))


def find_tables(paths: Sequence[str | Path]) -> list[Found]:
    files: dict[Path, Path] = {}
    resolved = cache(Path.resolve)
    for path in (path for given in paths for path in _files(Path(given))):
        files.setdefault(path.resolve() if path.is_symlink() else resolved(path.parent) / path.name, path)
        if len(files) > MOST_FILES:
            raise InputError(f"{path}: is past the {MOST_FILES:,} files that one import takes. Import fewer.")
        if path.stat().st_size > LARGEST_FILE_BYTES:
            raise InputError(f"{path}: has more than {LARGEST_FILE_BYTES:,} bytes. Export it in parts.")
    names = _distinct_names(list(files.values()))
    return [table for path in sorted(files.values(), key=_natural) for table in _tables(path, names[path])]


def _distinct_names(paths: list[Path]) -> dict[Path, str]:
    names, alike = {path: path.name for path in paths}, paths
    for depth in count(2):
        times = Counter(names[path] for path in alike)
        if not (alike := [path for path in alike if times[names[path]] > 1]):
            break
        names |= {path: "/".join(path.absolute().parts[-depth:]) for path in alike}
    return names


def passed_over(paths: Sequence[str | Path]) -> list[Path]:
    """The files in these folders that their suffix keeps out, other than mappings."""
    named = {Path(path).resolve() for path in paths}
    inside = (path for folder in named if folder.is_dir() for path in _shown(folder))
    return sorted(path for path in inside if path.suffix.lower() not in (*SUFFIXES, ".toml") and path not in named)


def _shown(folder: Path) -> list[Path]:
    return [path for path in folder.iterdir() if path.is_file() and not path.name.startswith((".", "~$"))]


def _files(given: Path) -> list[Path]:
    if given.is_file():
        return [given]
    if not given.is_dir():
        raise InputError(f"{given}: there is no such file or folder.")
    if files := [path for path in _shown(given) if path.suffix.lower() in SUFFIXES]:
        return files
    raise InputError(f"{given}: holds no file that ends in {', '.join(SUFFIXES)}. Name the files themselves.")


def _natural(path: Path) -> list[str]:
    """So that coil9 comes before coil10."""
    return [part.zfill(30) if part.isdigit() else part for part in re.split(r"(\d+)", str(path).casefold())]


def _tables(path: Path, name: str) -> Iterator[Found]:
    with path.open("rb") as file:
        start = file.read(len(_PARQUET_START))
    whole = tidy(path.absolute().as_posix())
    if start in _WORKBOOK_STARTS:
        if not (sheets := sheet_names(path)):
            raise InputError(f"{path}: is empty. Export it again, or leave it out.")
        for sheet in sheets:
            ending = f":{sheet}" * (len(sheets) > 1)
            yield Found(name + ending, tidy(whole + ending), _alone(partial(SheetTable, path, name + ending, sheet)))
    elif start == _PARQUET_START:
        yield Found(name, whole, _alone(partial(ParquetTable, path, name)))
    else:
        yield Found(name, whole, partial(TextTable, path, name))


def _alone(
    opener: Callable[[SourceMapping | None], ExportTable],
) -> Callable[[SourceMapping | None, ExportTable | None], ExportTable]:
    return lambda source, _: opener(source)
