"""Reading a table of answers from CSV or Parquet."""

import csv
from collections.abc import Collection
from pathlib import Path
from typing import NoReturn

import pandas as pd

from millbench.benchmarks.tracks.track import AnswerForm, Kind
from millbench.records.data_set import read_table
from millbench.records.errors import InputError

LARGEST_BYTES = 2_000_000_000
_FLAGS = {"true": 1.0, "1": 1.0, "1.0": 1.0, "yes": 1.0, "false": 0.0, "0": 0.0, "0.0": 0.0, "no": 0.0}
_WANTED = {"number": "a number such as 1234.5", "flag": "true, false, 1 or 0"}


def read_sheet(path: Path, form: AnswerForm, cases: Collection[str]) -> pd.DataFrame:
    """The form's columns. Numbers and flags are floats, and an empty cell is NaN."""
    if path.stat().st_size > LARGEST_BYTES:
        raise InputError(f"{path}: a file of answers may hold at most {LARGEST_BYTES:,} bytes. Save it as Parquet.")
    table, decimal_commas = _read_csv(path) if path.suffix.lower() == ".csv" else (read_table(path), False)
    table = table.reset_index(drop=table.index.names == [None]).dropna(how="all")
    table.columns = [str(name).strip().lower() for name in table.columns]
    columns = {}
    for name, kind in form.columns.items():
        count = list(table.columns).count(name)
        if count > 1 or (not count and name not in form.optional):
            raise InputError(
                f"{path}: has {'more than one' if count else 'no'} column {name!r}. "
                f"Its first line must name the columns {', '.join(form.columns)}."
            )
        cells = table[name] if count else pd.Series(index=table.index, dtype=float)
        columns[name] = _converted(path, cells, kind, decimal_commas)
    sheet = pd.DataFrame(columns)
    keys = [form.case, *form.keys]
    for name in keys:
        if sheet[name].isna().any():
            _refuse(path, sheet[name].isna(), f"{name} is empty. Fill it in, or remove the row")
    if (unknown := ~sheet[form.case].isin(cases)).any():
        named = sheet[form.case][unknown].iloc[0]
        _refuse(path, unknown, f"{named!r} is no {form.case} of these tasks. Use the key that was written with them")
    if (repeated := sheet.duplicated(keys)).any():
        _refuse(path, repeated, f"an earlier row has the same {' and '.join(keys)}. Keep one of them")
    return sheet


def _read_csv(path: Path) -> tuple[pd.DataFrame, bool]:
    """Also whether commas are decimal marks, as they are where semicolons part the columns."""
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            head = file.readline(100_000)
        separator = max(",;\t", key=head.count)
        table = pd.read_csv(path, sep=separator, header=None, dtype=str, skipinitialspace=True, skip_blank_lines=False)
    except UnicodeError:
        raise InputError(f"{path}: is not UTF-8 text. Save it with the encoding UTF-8.") from None
    except (ValueError, csv.Error) as error:
        raise InputError(f"{path}: is not a table with its columns named in the first line: {error}".strip()) from None
    return table.iloc[1:].set_axis(table.iloc[0], axis=1), separator == ";"


def _converted(path: Path, cells: pd.Series, kind: Kind, decimal_commas: bool) -> pd.Series:
    if kind != "text" and pd.api.types.is_numeric_dtype(cells):
        return cells.astype(float)
    text = cells.dropna().astype(str).str.strip()
    text = text[text != ""]
    if kind == "text":
        return text.reindex(cells.index)
    if kind == "flag":
        wrong = (values := text.str.lower().map(_FLAGS)).isna()
    else:
        commas = decimal_commas and not text.str.contains(".", regex=False).any()
        values = text.str.replace(",", ".") if commas else text
        wrong = pd.to_numeric(values, errors="coerce").isna()  # it only checks, as it rounds the last digits
    if wrong.any():
        _refuse(path, wrong, f"{cells.name} is {text[wrong].iloc[0]!r}. Write {_WANTED[kind]}")
    return values.astype(float).reindex(cells.index)


def _refuse(path: Path, rows: pd.Series, complaint: str) -> NoReturn:
    place = f"line {rows.idxmax() + 2}" if path.suffix.lower() == ".csv" else f"row {rows.idxmax() + 1}"
    raise InputError(f"{path}: {place}: {complaint}.")
