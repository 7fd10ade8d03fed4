"""The store's SQLite file. A change is on the disk before its function returns."""

import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from threading import RLock
from typing import Any

from millbench.live.messages import encoded
from millbench.records.errors import InputError

Row = dict[str, Any]

_FIRST_FORMAT = """
CREATE TABLE state (name TEXT PRIMARY KEY, content TEXT NOT NULL);
CREATE TABLE coils (
    number INTEGER PRIMARY KEY, coil TEXT UNIQUE NOT NULL, start_s REAL NOT NULL, end_s REAL NOT NULL,
    bytes INTEGER NOT NULL, "order" TEXT NOT NULL, alarm INTEGER, peak_score REAL, diagnosis TEXT
);
CREATE INDEX sizes ON coils (number, coil, bytes);
CREATE INDEX undiagnosed ON coils (number) WHERE diagnosis IS NULL;
CREATE TABLE alerts (
    id INTEGER PRIMARY KEY AUTOINCREMENT, coil TEXT NOT NULL, time_s REAL NOT NULL, stamp_s REAL NOT NULL,
    channel TEXT, first_channel TEXT, stand INTEGER, suspects TEXT NOT NULL, relation TEXT NOT NULL, score REAL,
    priority TEXT NOT NULL, last_coil TEXT NOT NULL, coil_count INTEGER NOT NULL, cleared_s REAL,
    acknowledged_s REAL, acknowledged_by TEXT, shelved_until_s REAL, kind TEXT NOT NULL, merged_into INTEGER
);
CREATE TABLE ledger (coil TEXT PRIMARY KEY, symptom TEXT NOT NULL, causes TEXT NOT NULL, entered_s REAL);
"""
_SECOND_FORMAT = """
ALTER TABLE coils ADD figures TEXT;
ALTER TABLE coils ADD summary TEXT;
ALTER TABLE coils ADD kept INTEGER NOT NULL DEFAULT 0;
ALTER TABLE coils ADD revision INTEGER NOT NULL DEFAULT 0;
DROP INDEX undiagnosed;
CREATE INDEX undiagnosed ON coils (number) WHERE summary IS NULL;
CREATE INDEX kept ON coils (number, coil) WHERE kept;
CREATE INDEX revisions ON coils (revision);
ALTER TABLE ledger ADD note TEXT NOT NULL DEFAULT '';
ALTER TABLE ledger ADD entered_by TEXT NOT NULL DEFAULT '';
ALTER TABLE ledger ADD suggested TEXT;
CREATE TABLE graphs (
    edition INTEGER PRIMARY KEY AUTOINCREMENT, content TEXT NOT NULL, change TEXT NOT NULL, changed_s REAL NOT NULL
);
CREATE TABLE scores (coil TEXT PRIMARY KEY REFERENCES coils (coil) ON DELETE CASCADE, curve BLOB NOT NULL);
DELETE FROM alerts WHERE merged_into IS NOT NULL;
ALTER TABLE alerts DROP merged_into;
ALTER TABLE alerts ADD effects TEXT NOT NULL DEFAULT '[]';
"""
_MIGRATIONS = (_FIRST_FORMAT, _SECOND_FORMAT)  # each leads from the format before it
FORMAT = len(_MIGRATIONS)
_JSON_COLUMNS = {"content", "order", "diagnosis", "suspects", "effects", "causes", "figures", "summary"}


class Database:
    """Any thread may use it. Names of tables and columns come from the code alone, and users' text is only bound."""

    def __init__(self, path: Path) -> None:
        self._lock = RLock()
        self._connection = sqlite3.connect(path, check_same_thread=False, isolation_level=None)
        try:
            (version,) = self._connection.execute("PRAGMA user_version").fetchone()
            if version > FORMAT:
                raise InputError(f"{path}: has the format {version}, and this millbench reads {FORMAT}. Upgrade it.")
            self._connection.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;"
            )
            for reached, migration in enumerate(_MIGRATIONS[version:], start=version + 1):
                self._connection.executescript(f"BEGIN; {migration} PRAGMA user_version = {reached}; COMMIT;")
        except sqlite3.DatabaseError as error:
            raise InputError(f"{path}: cannot be opened: {error}. Choose another folder with --store.") from None

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._lock, self._connection:
            self._connection.execute("BEGIN IMMEDIATE")
            yield

    def rows(self, statement: str, *values: object) -> list[Row]:
        with self._lock:
            cursor = self._connection.execute(statement, values)
            found = cursor.fetchall()
        names = [column[0] for column in cursor.description or ()]
        return [{name: _read(name, value) for name, value in zip(names, row, strict=True)} for row in found]

    def insert(self, table: str, row: Mapping[str, Any]) -> Row:
        """It replaces a row with the same key."""
        names, marks = ", ".join(f'"{name}"' for name in row), ", ".join("?" * len(row))
        return self.rows(f"REPLACE INTO {table} ({names}) VALUES ({marks}) RETURNING *", *_written(row))[0]

    def update(self, table: str, key: str, value: object, changes: Mapping[str, Any]) -> Row | None:
        settings = ", ".join(f'"{name}" = ?' for name in changes)
        found = self.rows(f"UPDATE {table} SET {settings} WHERE {key} = ? RETURNING *", *_written(changes), value)
        return found[0] if found else None

    def state(self, name: str) -> Any:
        return next((row["content"] for row in self.rows("SELECT content FROM state WHERE name = ?", name)), None)

    def save_state(self, name: str, content: object) -> None:
        self.insert("state", {"name": name, "content": content})


def _written(row: Mapping[str, Any]) -> Sequence[object]:
    return [encoded(value).decode() if name in _JSON_COLUMNS else value for name, value in row.items()]


def _read(name: str, value: Any) -> Any:
    if value is None:
        return None
    return json.loads(value) if name in _JSON_COLUMNS else bool(value) if name in ("alarm", "kept") else value
