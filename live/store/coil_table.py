"""The overview's table of a store's coils. It reads only the rows that have changed since it was last asked."""

from threading import Lock

import pandas as pd

from millbench.benchmarks.diagnosis.overview.rows import coil_row, table_of
from millbench.live.store.database import Database, Row

_BATCH = 500  # rows, after which the line gets its turn with the database
_SUMMARY_KEYS = ("verdict", "headline", "cause", "channel", "bad_m", "path")
_SUMMARY_PATHS = ", ".join(f"'$.{key}'" for key in _SUMMARY_KEYS)
_CHANGED = (
    "SELECT number, revision, coil, start_s, alarm, kept, figures, symptom, causes, note, suggested, "
    f"json_extract(summary, {_SUMMARY_PATHS}) AS summary "
    "FROM coils LEFT JOIN ledger USING (coil) WHERE (revision, number) > (?, ?) ORDER BY revision, number LIMIT ?"
)


class CoilTable:
    def __init__(self, database: Database) -> None:
        self._database, self._lock = database, Lock()
        self._table: pd.DataFrame | None = None
        self._read_to = (-1, 0)

    def latest(self) -> pd.DataFrame:
        """In rolling order. All readers share it, so none may change it."""
        with self._lock:
            changed: dict[int, Row] = {}
            while rows := self._database.rows(_CHANGED, *self._read_to, _BATCH):
                changed |= {row["number"]: _overview_row(row) for row in rows}
                self._read_to = rows[-1]["revision"], rows[-1]["number"]
            if self._table is None or not len(self._table):
                self._table = table_of(changed.values(), changed).sort_index()
            elif changed:  # a coil is deleted only as another is added
                (stored,) = self._database.rows("SELECT json_group_array(number) AS content FROM coils")
                table = pd.concat(
                    [self._table.drop(list(changed), errors="ignore"), table_of(changed.values(), changed)]
                )
                self._table = table[table.index.isin(stored["content"])].sort_index()
            return self._table


def _overview_row(row: Row) -> Row:
    figures = {"clock_s": row["start_s"], "is_utc": True} | (row["figures"] or {})
    entry = None if row["causes"] is None else row
    summary = row["summary"] and dict(zip(_SUMMARY_KEYS, row["summary"], strict=True))
    return coil_row(row["coil"], figures, summary, entry, row["alarm"], row["kept"])
