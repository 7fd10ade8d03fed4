"""Tables with a row for each coil, and finding the row of a recorded coil by its id or its time."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial

import numpy as np
import pandas as pd

from millbench.records.errors import InputError
from millbench.records.importing.names import TRUTHS, folded
from millbench.records.importing.reader import ROW, Reader
from millbench.records.importing.readings import impossible
from millbench.records.importing.report import ImportReport
from millbench.records.importing.totals import totals

FILE = " file"
WHOLE = " whole"  # the id of the coil that a piece was cut from
MOST_TABLE_VALUES = 50_000_000
_SPREADSHEET_ID = r"\d[.,]\d+[eE]\+\d+"


def read_rows(readers: Sequence[Reader], report: ImportReport) -> pd.DataFrame:
    """All of a source's tables, one below the other, without the rows that are no coil's."""
    frames, values, spelling = [], 0, dict[str, str]()
    for reader in readers:
        for block in reader.blocks():
            if (values := values + block.num_rows * block.num_columns) > MOST_TABLE_VALUES:
                raise InputError(
                    f"{reader.table.path}: a table may have {MOST_TABLE_VALUES:,} values. Export fewer coils."
                )
            names = [name if name == ROW else spelling.setdefault(folded(name), name) for name in block.column_names]
            frames.append(block.rename_columns(names).to_pandas().assign(**{FILE: reader.table.name}))
    if not frames:
        raise InputError(f"{readers[0].table.path}: has no row that can be used. {' '.join(report.problems())}")
    rows = pd.concat(frames, ignore_index=True)
    for name in rows.columns[rows.dtypes == "object"]:
        rows[name] = rows[name].map(str, na_action="ignore")  # files may differ on whether a column holds numbers
    if "coil" in rows:
        if (damaged := rows["coil"].str.fullmatch(_SPREADSHEET_ID, na=False)).any():
            raise InputError(
                f"{place_of(rows[damaged].iloc[0])}: a spreadsheet has rounded the coil id to "
                f"{rows['coil'][damaged].iloc[0]}. Export it again, with the ids as text."
            )
        rows = without(rows, rows["coil"].isna(), "no coil id", report)
    own = rows.drop(columns=[ROW, FILE])
    remarks = totals(own, readers[0].source.skip, lambda at: place_of(rows.iloc[at]))
    rows = without(rows, remarks, "a total or a remark", report)
    for reader in readers:
        for column in (each for each in reader.plan.results if each.plus):
            if column.plus not in rows or column.plus == column.name:
                raise InputError(f"{reader.table.path}: has no other column {column.plus}, to add to {column.name}.")
            rows.loc[rows[FILE] == reader.table.name, column.name] += rows[column.plus]
    return rows


def _refusals(rows: pd.DataFrame, readers: Sequence[Reader]) -> dict[object, Callable[[], InputError]]:
    """For the rows with values that no mill has, by ``_row_keys``. They count only if their coil is imported."""
    refusals: dict[object, Callable[[], InputError]] = {}
    for reader in readers:
        for column in (each for each in reader.plan.results if each.mapped and each.is_number):
            values, (lowest, highest) = rows[column.name], column.possible
            outside = rows[(values != 0) & ((values < lowest) | (values > highest))]
            outside = outside[outside[FILE] == reader.table.name]
            for (name, row), value in zip(_row_keys(outside), outside[column.name], strict=True):
                refusal = partial(impossible, f"{name}, row {row}", column, value, reader.table.decimal)
                refusals.setdefault((name, row), refusal)
    return refusals


def _row_keys(rows: pd.DataFrame) -> list[tuple[str, int]]:
    return list(zip(rows[FILE], rows[ROW], strict=True))


def use(rows: pd.DataFrame, report: ImportReport) -> None:
    for name, own in rows.groupby(FILE, sort=False):
        report.used(name, own[ROW].to_numpy())


def without(rows: pd.DataFrame, unwanted: pd.Series, reason: str, report: ImportReport) -> pd.DataFrame:
    for name, own in rows[unwanted].groupby(FILE, sort=False):
        ids = own["coil"].fillna("").tolist() if "coil" in own else [""] * len(own)
        report.not_used(name, own[ROW].to_numpy(), reason, value=ids.__getitem__)
    return rows[~unwanted].reset_index(drop=True)


def place_of(row: pd.Series) -> str:
    return f"{row[FILE]}, row {row[ROW]}"


def id_key(coil_id: str) -> str:
    """Ids match whatever their case, and whether or not a spreadsheet has dropped their leading zeros."""
    return coil_id.lstrip("0") if coil_id.isdigit() else coil_id.casefold()


class CoilTable:
    def __init__(self, readers: Sequence[Reader], report: ImportReport) -> None:
        self.source, self.name, self._report = readers[0].source, readers[0].table.name, report
        self._rows_read = rows = read_rows(readers, report)
        self._refusals = _refusals(rows, readers)
        self.suspects = {each.name for reader in readers for each in reader.plan.columns if each.may_be_truth}
        self.rows = self._once_each(self._widened(rows.copy()) if "stand" in rows else rows)
        if unplaced := [name for name in self.rows if name.startswith(("fn_", "iscn_"))]:
            raise InputError(
                f'{self.name}: {unplaced[0]} needs a column named "stand", or the stand\'s number for its n.'
            )
        self.offsets_s: list[float] = []  # of the coils that were found by time
        self._taken: set[int] = set()

    @cached_property
    def by_id(self) -> dict[str, int]:
        return {id_key(coil): row for row, coil in enumerate(self.rows["coil"])} if "coil" in self.rows else {}

    @cached_property
    def timed(self) -> pd.DataFrame:
        """``start`` and ``end`` of the rows that have a start, in order of time."""
        return self.rows.reindex(columns=["start", "end"]).dropna(subset="start").sort_values("start", kind="stable")

    def find(self, coil_id: str | None, bite_s: float | None = None) -> int | None:
        """By time, it must be clearly the nearest row, and no other coil's."""
        row = self.by_id.get(id_key(coil_id)) if coil_id else None
        if row is None and bite_s is not None and len(self.timed):
            starts_s = self.timed["start"].to_numpy()
            after = int(np.searchsorted(starts_s, bite_s))
            near = sorted(
                range(len(starts_s))[max(after - 2, 0) : after + 2], key=lambda at: abs(starts_s[at] - bite_s)
            )
            nearest_s, next_s, *_ = np.append(np.abs(starts_s[near] - bite_s), np.inf)
            if nearest_s <= self.source.within_s and next_s > 2 * nearest_s:
                row = None if self.timed.index[near[0]] in self._taken else int(self.timed.index[near[0]])
                self.offsets_s.append(starts_s[near[0]] - bite_s)
        if row is not None:
            self._taken.add(row)
            if self._refusals:
                self._check(self.rows[row : row + 1])
        return row

    def settle(self, reason: str | None = None) -> None:
        """Without a reason for the rows that no coil has taken, all were."""
        rows = self.rows
        if reason is not None:
            rows = without(rows, pd.Series(~rows.index.isin(self._taken)), reason, self._report)
        if "stand" in (read := self._rows_read):
            rows = read[read["coil"].map(id_key).isin(rows["coil"].map(id_key))]
        self._check(rows)
        use(rows, self._report)

    def _check(self, rows: pd.DataFrame) -> None:
        for key in _row_keys(rows) if self._refusals else ():
            if key in self._refusals:
                raise self._refusals[key]()

    def _once_each(self, rows: pd.DataFrame) -> pd.DataFrame:
        if "coil" not in rows:
            return rows
        content = rows.drop(columns=[ROW, FILE]).assign(coil=rows["coil"].map(id_key))
        rows = without(rows, content.duplicated(), "the same as an earlier row", self._report)
        keys = rows["coil"].map(id_key)
        if self.source.pieces == "number":
            piece = keys.groupby(keys).cumcount() + 1
            ids = rows["coil"].where(piece == 1, rows["coil"] + "-" + piece.astype(str))
            rows, keys = rows.assign(**{"coil": ids, WHOLE: keys}), ids.map(id_key)
        elif self.source.pieces:
            return without(rows, keys.duplicated(self.source.pieces), "another piece of its coil is kept", self._report)
        if (again := keys.duplicated()).any():
            first, second = (row for _, row in rows[keys == keys[again].iloc[0]][:2].iterrows())
            raise InputError(
                f"{place_of(second)}: coil {second['coil']!r} has other values in {place_of(first)}. "
                'If the coil was cut into pieces, set pieces = "number", "first" or "last" in the mapping. If there '
                'is a row for each stand, name that column "stand"; if for each sample, set kind = "signals".'
            )
        return rows

    def _widened(self, rows: pd.DataFrame) -> pd.DataFrame:
        """From a row for each coil and stand. A column that differs between stands becomes one for each."""
        if "coil" not in rows:
            raise InputError(f'{self.name}: has a row for each stand, so it needs a column named "coil".')
        stands = rows.pop("stand").str.extract(r"^\D*([1-9])(?:\.0)?$")[0]
        rows, stands = without(rows, stands.isna(), "no stand from 1 to 9", self._report), stands.dropna().to_numpy()
        keys = rows["coil"].map(id_key)
        if (again := pd.DataFrame({"coil": keys, "stand": stands}).duplicated()).any():
            raise InputError(f"{place_of(rows[again].iloc[0])}: this coil has this stand twice. Keep one row.")
        groups = rows.groupby(keys, sort=False)
        wide = groups.first()
        for name in rows.columns.drop([ROW, FILE, "coil", "start", "end"], errors="ignore"):
            generic = name.startswith(("fn_", "iscn_"))
            if generic or groups[name].nunique().max() > 1:
                if name in TRUTHS:
                    raise InputError(
                        f"{self.name}: a coil's {name} differs from stand to stand. Give each coil one, or leave the "
                        "column out in the mapping."
                    )
                by_stand = rows[name].set_axis([keys, stands]).unstack()
                names = [name.replace("n_", f"{each}_", 1) if generic else f"F{each} {name}" for each in by_stand]
                self.suspects |= set(names) if name in self.suspects else set()
                wide = wide.drop(columns=name).join(by_stand.set_axis(names, axis=1))
        return wide.reset_index(drop=True)
