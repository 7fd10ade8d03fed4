"""A live line's folder: an ordinary data set, with an SQLite file beside it.

A coil is finished once SQLite lists it. Its files are written before that, so whatever a crash leaves half done
belongs to no listed coil, and is cleared at the next start.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from threading import Lock
from time import time
from typing import Any, Self

import filelock
import numpy as np
import pyarrow as pa

from millbench.benchmarks.diagnosis.overview.figures import coil_figures
from millbench.benchmarks.diagnosis.overview.rows import calls_faulty
from millbench.benchmarks.output.charts.trends import peaks
from millbench.live.events import CoilEnd, CoilStart
from millbench.live.store import tables
from millbench.live.store.coil_table import CoilTable
from millbench.live.store.database import Database, Row
from millbench.live.store.graphs import Graphs
from millbench.records.arrays import Floats
from millbench.records.coil import Coil
from millbench.records.data_set import COILS_FILE, LINE_FILE, SIGNALS_FILE, TRUTH_FOLDER
from millbench.records.errors import InputError
from millbench.records.line import Line
from millbench.records.truth import LEDGER_SCHEMA

DATABASE_FILE, _LOCK_FILE, REFERENCE_FOLDER = "live.sqlite", "live.lock", "reference"
MOST_COILS, MOST_REFUSED = 20_000, 50
MOST_KEPT, MOST_CASES = 200, 300  # good coils and entered cases that the diagnosis learns from
USUAL_GB, _SCORE_POINTS = 10.0, 500
_KEPT, _SUMMARY = "SELECT coil FROM coils WHERE kept", "SELECT summary FROM coils WHERE coil = ?"
_UNSHOWN = ("bytes", "figures", "summary", "revision")
_DATA_SET_NAMES = (LINE_FILE, COILS_FILE, SIGNALS_FILE, TRUTH_FOLDER, REFERENCE_FOLDER, "refused")


class Store:
    """Past ``most_gb`` of recordings, or ``MOST_COILS``, the oldest coils are deleted. Their ledger entries stay.

    Those that the diagnosis is taught by are never deleted. It remembers ``most_gb``, so that a restart without
    one deletes nothing.
    """

    def __init__(
        self,
        folder: str | Path,
        line: Line,
        identity: str,
        truth_files: Mapping[str, str],
        most_gb: float | None = None,
    ) -> None:
        if most_gb is not None and not most_gb > 0:
            raise InputError(f"--keep-gb must be above 0, not {most_gb:g}.")
        self.folder, self.line, self._writing = Path(folder).absolute(), line, Lock()
        path = self.folder / DATABASE_FILE
        if not path.exists() and (taken := [name for name in _DATA_SET_NAMES if (self.folder / name).exists()]):
            raise InputError(f"{folder}: holds a {taken[0]} that no live line wrote. Choose another --store.")
        self.folder.mkdir(parents=True, exist_ok=True)
        self._lock = filelock.FileLock(self.folder / _LOCK_FILE, blocking=False, thread_local=False)
        try:
            self._lock.acquire()
        except filelock.Timeout:
            raise InputError(f"{folder}: is in use by another live line. Stop it, or choose another --store.") from None
        try:
            self.database = Database(path)
            self.graphs, self.table = Graphs(self.database, line), CoilTable(self.database)
            self._adopt(line, identity, truth_files)
            self.most_gb = most_gb or float(self.database.state("most_gb") or USUAL_GB)
            self.database.save_state("most_gb", str(self.most_gb))  # as text, since JSON has no infinity
        except BaseException:
            self._lock.release()
            raise

    def _adopt(self, line: Line, identity: str, truth_files: Mapping[str, str]) -> None:
        if tables.has_parts_after(self.folder, self.finished_count() + 1):  # a crash leaves one coil unlisted at most
            raise InputError(
                f"{self.folder}: holds coils that its {DATABASE_FILE} does not list, and they would be deleted. Put "
                f"back the latest {DATABASE_FILE} with its {DATABASE_FILE}-wal, or choose another --store."
            )
        if (before := self.database.state("identity")) is None:
            self.database.save_state("identity", identity)
        elif before != identity:
            raise InputError(
                f"{self.folder}: holds the coils of another source, or of other settings or another version of its "
                "simulator. Start as before, or choose another --store."
            )
        tables.write_whole(self.folder, self.folder / LINE_FILE, line.model_dump_json(indent=1).encode())
        for name, text in truth_files.items():
            tables.write_whole(self.folder, self.folder / TRUTH_FOLDER / name, text.encode())
        kept = {row["number"]: row["coil"] for row in self.database.rows("SELECT number, coil FROM coils")}
        tables.list_coils(self.folder, list(kept.values()))
        tables.remove_other_parts(self.folder, kept)
        self._write_ledger()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.database.close()
        self._lock.release()

    def add(self, start: CoilStart, end: CoilEnd) -> Row:
        rows = dict(end.tables)
        if "start" not in rows[COILS_FILE].column_names:
            moment = pa.array([round(1e3 * start.stamp_s)], pa.timestamp("ms", "UTC"))
            rows[COILS_FILE] = rows[COILS_FILE].append_column("start", moment)
        signals, facts = (rows[name].to_pandas(use_threads=False) for name in (SIGNALS_FILE, COILS_FILE))
        figures = coil_figures(self.line, Coil(end.coil, facts.iloc[0].to_dict(), signals))
        with self._writing:
            number = self.finished_count() + 1
            size = tables.write_parts(self.folder, number, end.coil, rows)
            kept, dropped = self._made_room(size)
            tables.list_coils(self.folder, kept, end.coil, rows)
            entries = rows[tables.LEDGER_FILE].to_pylist() if tables.LEDGER_FILE in rows else []
            with self.database.transaction():
                timed = {"number": number, "coil": end.coil, "start_s": start.stamp_s, "end_s": end.stamp_s}
                described = {"bytes": size, "order": start.order, "figures": figures, "revision": self.next_revision()}
                row = self.database.insert("coils", timed | described)
                self.database.save_state("coils_finished", number)
                self.database.save_state("checkpoint", end.checkpoint)
                for entry in entries:
                    self.database.insert("ledger", entry)
            tables.remove_parts(self.folder, dropped)
            if entries or dropped:
                self._write_ledger()
        return _shown(row)

    def conclude(self, coil: str, alarm: bool, scores: Floats) -> Row | None:
        """Notes the detector's verdict, and its rows of time_s, score and alarm. None if the coil is not kept."""
        peak, thinned = float(scores[:, 1].max(initial=-np.inf)), scores[peaks(scores[:, 1], _SCORE_POINTS)]
        with self.database.transaction():
            if row := self._amended(coil, {"alarm": alarm, "peak_score": peak}):
                self.database.insert("scores", {"coil": coil, "curve": thinned.astype("<f8").tobytes()})
        return row

    def scores(self, coil: str) -> Floats:
        """As ``conclude`` got them, but thinned. A coil that was not watched has no rows."""
        found = self.database.rows("SELECT curve FROM scores WHERE coil = ?", coil)
        return np.frombuffer(found[0]["curve"] if found else b"", "<f8").reshape(-1, 3)

    def amend(self, coil: str, changes: Mapping[str, Any]) -> Row | None:
        with self.database.transaction():
            return self._amended(coil, changes)

    def _amended(self, coil: str, changes: Mapping[str, Any]) -> Row | None:
        row = self.database.update("coils", "coil", coil, {**changes, "revision": self.next_revision()})
        return row and _shown(row)

    def revision(self) -> int:
        """It rises with each change to a coil or to its entry. The coil's row notes it, so readers need no others."""
        return int(self.database.state("revision") or 0)

    def next_revision(self) -> int:
        """Within the transaction that makes the change."""
        self.database.save_state("revision", revision := self.revision() + 1)
        return revision

    def _made_room(self, size: int) -> tuple[list[str], dict[int, str]]:
        """The coils that stay, and those that go."""
        taught, rows = self.taught(), self.database.rows("SELECT number, coil, bytes FROM coils ORDER BY number DESC")
        kept, dropped = list[str](), dict[int, str]()
        for row in sorted(rows, key=lambda row: row["coil"] not in taught):
            size += row["bytes"]
            if row["coil"] in taught or (size <= 1e9 * self.most_gb and len(kept) + 1 < MOST_COILS):
                kept.append(row["coil"])
            else:
                dropped[row["number"]] = row["coil"]
        if dropped:
            self.database.rows("DELETE FROM coils WHERE number IN (SELECT value FROM json_each(?))", str(list(dropped)))
        return kept, dropped

    def set_aside(self, stamp_s: float, recorded: pa.Table) -> Path:
        """Keeps a feed's readings of a coil that the importer has refused, until many more have been."""
        with self._writing:
            tables.write_table(self.folder, path := self.folder / "refused" / f"{stamp_s:.0f}.parquet", recorded)
            for old in sorted(path.parent.glob("*.parquet"))[:-MOST_REFUSED]:
                old.unlink()
        return path

    def coils(self, limit: int = MOST_COILS, before: int | None = None) -> list[Row]:
        """The latest of those with a number below ``before``, in rolling order."""
        query = "SELECT * FROM coils WHERE number < coalesce(?, number + 1) ORDER BY number DESC LIMIT ?"
        return list(map(_shown, self.database.rows(query, before, limit)[::-1]))

    def coil(self, coil: str) -> Row | None:
        return next(map(_shown, self.database.rows("SELECT * FROM coils WHERE coil = ?", coil)), None)

    def finished_count(self) -> int:
        """With the coils that have been deleted since."""
        return int(self.database.state("coils_finished") or 0)

    def usage(self) -> Row:
        query = "SELECT count(*) AS coils, coalesce(sum(bytes), 0) / 1e9 AS gb FROM coils"
        return self.database.rows(query)[0] | {"most_coils": MOST_COILS, "most_gb": self.most_gb}

    def last_stamp_s(self) -> float:
        return max((row["end_s"] for row in self.coils(1)), default=0.0)

    def ledger(self) -> list[Row]:
        return self.database.rows("SELECT * FROM ledger ORDER BY rowid")

    def entry(self, coil: str) -> Row | None:
        return next(iter(self.database.rows("SELECT * FROM ledger WHERE coil = ?", coil)), None)

    def summary(self, coil: str) -> Row | None:
        """Of its diagnosis, as the overview shows it."""
        return next((row["summary"] for row in self.database.rows(_SUMMARY, coil)), None)

    def enter(self, coil: str, symptom: str, causes: Sequence[str], note: str = "", by: str = "") -> Row:
        """What the plant's staff found. Without symptom or cause, that is no fault. It replaces any earlier entry.

        ``suggested`` stays what the diagnosis said before the first entry, as it learns the answer from that.
        """
        with self._writing:
            with self.database.transaction():
                self._finished(coil)
                before = self.entry(coil)
                suggested = before["suggested"] if before else (self.summary(coil) or {}).get("cause")
                entry = {"coil": coil, "symptom": symptom, "causes": list(dict.fromkeys(causes)), "entered_s": time()}
                row = self.database.insert("ledger", entry | {"note": note, "entered_by": by, "suggested": suggested})
                self._amended(coil, {"kept": False} if calls_faulty(row) else {})
            self._write_ledger()
        return row

    def withdraw(self, coil: str) -> None:
        """Takes its entry out of the ledger."""
        with self._writing:
            with self.database.transaction():
                self.database.rows("DELETE FROM ledger WHERE coil = ?", coil)
                self._amended(coil, {})
            self._write_ledger()

    def keep(self, coil: str, is_kept: bool = True) -> Row:
        """Makes it a reference for the diagnosis, or releases it."""
        with self._writing, self.database.transaction():
            row = self._finished(coil)
            if is_kept and calls_faulty(self.entry(coil)):
                raise InputError(f"the ledger calls coil {coil!r} faulty, so it is no reference. Change its entry.")
            if is_kept and (self.summary(coil) or {}).get("verdict") == "out of tolerance":
                raise InputError(f"coil {coil!r} is out of tolerance, so it is no reference. Choose a good one.")
            if is_kept and not row["kept"] and len(self.database.rows(_KEPT)) >= MOST_KEPT:
                raise InputError(f"the store keeps {MOST_KEPT} references already. Release one.")
            return self._amended(coil, {"kept": is_kept}) or row

    def taught(self) -> dict[str, tuple[str, ...]]:
        """The kept references, and the latest cases that people entered here. Each has its causes, or none."""
        cases = self.database.rows(
            "SELECT coil, causes FROM ledger CROSS JOIN coils USING (coil) "
            "WHERE entered_s IS NOT NULL AND causes != '[]' ORDER BY entered_s DESC LIMIT ?",
            MOST_CASES,
        )
        return {row["coil"]: tuple(row.get("causes", ())) for row in (*self.database.rows(_KEPT), *cases)}

    def _finished(self, coil: str) -> Row:
        if (row := self.coil(coil)) is None:
            raise InputError(f"the store has no coil {coil!r}. Choose a finished one.")
        return row

    def _write_ledger(self) -> None:
        entries = self.database.rows("SELECT coil, symptom, causes FROM ledger JOIN coils USING (coil) ORDER BY number")
        if entries or (self.folder / tables.LEDGER_FILE).exists():
            tables.write_table(
                self.folder, self.folder / tables.LEDGER_FILE, pa.Table.from_pylist(entries, LEDGER_SCHEMA)
            )


def _shown(coil: Row) -> Row:
    """Without the overview's columns, or its size, which is truth: only a faulty coil has a twin."""
    return {name: value for name, value in coil.items() if name not in _UNSHOWN}
