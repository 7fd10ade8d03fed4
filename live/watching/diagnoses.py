"""Diagnosing finished coils in a process of its own, which takes only the time that the line leaves."""

import logging
import os
import sys
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from threading import Event, Lock
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

import pandas as pd

from millbench.benchmarks.diagnosis.overview.rows import summary_of
from millbench.benchmarks.runner.method_host import MethodError, MethodHost
from millbench.benchmarks.runner.method_process import MethodProcess
from millbench.live.events import Notice
from millbench.live.store.database import Row
from millbench.live.watching.alerts import Alerts
from millbench.live.watching.calls import ANSWER_S, LEARNING_S, MEMORY_GB, call_until
from millbench.live.watching.learning import Reference
from millbench.live.watching.taught import Taught, TaughtReference
from millbench.records.data_set import DataSet
from millbench.records.errors import InputError
from millbench.records.scratch import scratch_folder

if TYPE_CHECKING:
    from millbench.benchmarks.diagnosis.diagnoser import CoilDiagnosis

_NICENESS, _PAGES_HELD = 10, 4
_WAITING = "FROM coils WHERE summary IS NULL"
_log = logging.getLogger("millbench.live")


@dataclass(frozen=True)
class _Edition:
    """All that the diagnosis learns from. When any of it changes, it learns again before the next coil."""

    reference: int
    taught: Taught
    graph: int


class Diagnoses:
    """The latest coil comes first, so a line that outruns the diagnosis leaves older coils waiting."""

    def __init__(
        self, reference: Reference, alerts: Alerts, mill: str | None, seed: int, tell: Callable[[Notice], None]
    ) -> None:
        self._reference, self._store, self._mill, self._seed, self._tell = reference, reference.store, mill, seed, tell
        self._alerts, self._stack, self._calling = alerts, ExitStack(), Lock()
        self._edition: _Edition | None = None
        self._process: MethodProcess | None = None
        self._state, self._error = "waiting", ""
        self._held_page = lru_cache(_PAGES_HELD)(self._fresh_page)
        self.times_learnt = 0

    def status(self) -> dict[str, Any]:
        (waiting,) = self._store.database.rows(f"SELECT count(*) AS coils {_WAITING}")
        state = "learning" if self._is_behind(self._latest()) else self._state
        return {"state": state, "coils_waiting": waiting["coils"], "error": self._error or None}

    def is_done(self) -> bool:
        return self._state == "failed" or not self._reference.edition() or not self.status()["coils_waiting"]

    def page(self, coil: str) -> bytes:
        """What ``millbench diagnose`` writes. It uses all that is learnt by now, and replaces the stored diagnosis."""
        with self._calling:
            if self._process is None:
                raise InputError(f"the diagnosis is not ready: it is {self._state}. {self._error}".strip())
            return self._held_page(self._process, coil, self._store.database.state("time_zone"))

    def run(self, stop: Event) -> None:
        with self._stack:
            while not stop.is_set():
                # Asked for first, so that whatever was taught before this coil finished is learnt for it.
                waiting = self._store.database.rows(f"SELECT coil {_WAITING} ORDER BY number DESC LIMIT 1")
                if self._is_behind(edition := self._latest()) or (self._process and self._process.ended_by):
                    self._learn(edition, stop)
                elif self._process and waiting:
                    self._diagnose(self._process, waiting[0]["coil"], stop)
                else:
                    stop.wait(0.5)

    def _latest(self) -> _Edition:
        return _Edition(self._reference.edition(), self._store.taught(), self._store.graphs.edition())

    def _is_behind(self, latest: _Edition) -> bool:
        return bool(latest.reference) and latest != self._edition

    def _learn(self, edition: _Edition, stop: Event) -> None:
        """If it fails, the diagnosis that had learnt before goes on."""
        self._state, self._edition = "learning", edition
        with ExitStack() as stack:
            process = stack.enter_context(MethodProcess(MEMORY_GB))
            sources = self._reference.folder, self._store.folder, edition.taught, self._store.graphs.toml()
            error = call_until(stop, process, _learn, *sources, self._mill, self._seed, timeout_s=LEARNING_S)
            with self._calling:
                if not error or (self._process and self._process.ended_by):
                    self._process = None
                    self._stack.close()
                if not error:
                    self._process, self._error, self.times_learnt = process, "", self.times_learnt + 1
                    self._stack.push(stack.pop_all())
        if error and not stop.is_set():
            self._error = f"The diagnosis {error.summary}"
            _log.warning(self._error)
        self._state = "diagnosing" if self._process else "failed"

    def _diagnose(self, process: MethodProcess, coil: str, stop: Event) -> None:
        with self._calling:
            found = call_until(stop, process, _findings, self._store.folder, coil, timeout_s=ANSWER_S)
        if isinstance(found, MethodError):
            summary = {"verdict": "no verdict", "headline": f"The diagnosis {found.summary}"}
            found = {"diagnosis": {"error": found.summary}, "summary": summary}
        if not stop.is_set():
            self._record(coil, found)

    def _fresh_page(self, process: MethodProcess, coil: str, zone: str | None) -> bytes:
        found: tuple[Row, bytes] | MethodError = process.call(_page, self._store.folder, coil, zone, timeout_s=ANSWER_S)
        if isinstance(found, MethodError):
            raise InputError(f"coil {coil!r} cannot be diagnosed: it {found.summary}")
        self._record(coil, found[0])
        return found[1]

    def _record(self, coil: str, found: Row) -> None:
        if self._store.amend(coil, found):
            self._alerts.weigh(coil)
            self._tell(Notice("diagnosis", {"coil": coil, "diagnosis": found["diagnosis"]}))


def _learn(
    host: MethodHost, reference: Path, store: Path, taught: Taught, graph: str, mill: str | None, seed: int
) -> None:
    if sys.platform != "win32":
        os.nice(_NICENESS)
    from millbench.benchmarks.diagnosis.diagnoser import Diagnoser  # takes seconds, and only this process needs it

    with scratch_folder() as scratch:
        data = TaughtReference(scratch / "data" / reference.name, DataSet(reference), store, taught)
        (graph_file := scratch / "graph.toml").write_text(graph, "utf-8")
        kept = {coil for coil, causes in taught.items() if not causes}
        host.method = Diagnoser(data, mill=mill, graph=graph_file, seed=seed, vouched=kept)


def _diagnosis(host: MethodHost, store: Path, coil: str) -> "CoilDiagnosis":
    found: CoilDiagnosis = host.method.diagnose(DataSet(store).coil(coil))
    return found


def _columns(diagnosis: "CoilDiagnosis") -> Row:
    parts = {
        name: {"tone": each.tone, "summary": each.summary, "answer": each.answer}
        for name, each in diagnosis.findings.items()
    }
    return {"diagnosis": parts, "summary": summary_of(diagnosis)}


def _findings(host: MethodHost, store: Path, coil: str) -> Row:
    return _columns(_diagnosis(host, store, coil))


def _page(host: MethodHost, store: Path, coil: str, zone: str | None) -> tuple[Row, bytes]:
    """Without a zone, the plant's is this machine's."""
    diagnosis = _diagnosis(host, store, coil)
    start = diagnosis.coil.facts["start"]
    local = None if pd.isna(start) else start.to_pydatetime().astimezone().tzinfo
    return _columns(diagnosis), diagnosis.html(ZoneInfo(zone) if zone else local)
