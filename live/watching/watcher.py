"""Handing the samples to a detector in its own process, and its alarms to the alerts."""

import logging
import os
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from threading import Condition, Event
from time import monotonic
from typing import Any

import numpy as np

from millbench.benchmarks.runner.method_host import MethodError, MethodHost
from millbench.benchmarks.runner.method_process import MethodProcess
from millbench.benchmarks.runner.method_specs import MethodSpec, method_specs, named_methods
from millbench.benchmarks.tracks.monitoring.episodes import episode_starts
from millbench.live.events import CoilEnd, CoilStart, Notice, Rolled, Samples
from millbench.live.watching import detector_host
from millbench.live.watching.alarms import SETTLING_S, Alarm
from millbench.live.watching.alerts import Alerts
from millbench.live.watching.calls import ANSWER_S, LEARNING_S, MEMORY_GB, call_until
from millbench.live.watching.cobbles import cobble_of
from millbench.live.watching.learning import OWN_COIL_COUNTS, Reference
from millbench.records.arrays import Flags, Floats
from millbench.records.data_set import SIGNALS_FILE
from millbench.records.digests import derived_seed
from millbench.records.line import Line
from millbench.scenarios.suite import load_suite

_MOST_COILS_BEHIND = 10  # a plant cannot wait, so its next coils are then stored unwatched
_BLAME_SHARE = 0.1  # by which a coil grows between two questions, so that their cost is in proportion to its length
_log = logging.getLogger("millbench.live")


def detector_spec(method: object, parameters: Mapping[str, Mapping[str, Any]]) -> MethodSpec:
    (name,) = named_methods([method])
    specs = method_specs([method], load_suite("quick"), ["detect"], parameters)
    return next(spec for spec in specs if spec.name == name).on(["detect"])


@dataclass
class _InMill:
    start: CoilStart
    time_s: Floats = field(default_factory=lambda: np.zeros(0))
    alarm: Flags = field(default_factory=lambda: np.zeros(0, bool))  # it lacks the samples that have no answer yet
    score: Floats = field(default_factory=lambda: np.zeros(0))
    quality_related: bool | None = None
    raised: Alarm | None = None
    blamed_s: float = 0.0  # when the alarm's origins were last asked for


class Watcher:
    def __init__(
        self,
        spec: MethodSpec,
        line: Line,
        channels: list[str],
        reference: Reference,
        alerts: Alerts,
        tell: Callable[[Notice], None],
        seed: int,
    ) -> None:
        self._spec, self._line, self._channels, self._seed = spec, line, channels, seed
        self._reference, self._alerts, self._tell = reference, alerts, tell
        self._waiting: deque[Rolled] = deque()
        self._changed, self._coils_behind, self._has_room = Condition(), 0, True
        self._stack, self._edition = ExitStack(), 0
        self._process: MethodProcess | None = None
        self._coil: _InMill | None = None
        self._learnt_coils, self._state = 0, "learning"
        self._call_error: str | None = None
        self._learning_error: str | None = None

    @property
    def error(self) -> str | None:
        return self._call_error or self._learning_error

    def status(self) -> dict[str, Any]:
        found = {"name": self._spec.name, "state": self._state, "reference_coils": self._learnt_coils}
        return found | {"error": self.error} | ({"needs_coils": OWN_COIL_COUNTS[0]} if self._state == "waiting" else {})

    def put(self, event: Rolled) -> None:
        with self._changed:
            if isinstance(event, CoilStart):
                self._has_room = self._coils_behind < _MOST_COILS_BEHIND
                if not self._has_room:
                    _log.warning("Coil %r is not watched, as the detector is too far behind.", event.coil)
            if event.coil is not None and self._has_room:
                self._coils_behind += isinstance(event, CoilEnd)
                self._waiting.append(event)
                self._changed.notify_all()

    def catch_up(self, stop: Event, coils_behind: int = 0) -> None:
        with self._changed:
            while self._coils_behind > coils_behind and not stop.is_set():
                self._changed.wait(0.2)

    def learn(self, stop: Event) -> None:
        """If there is more to learn from, or its process has ended. A detector goes only for one that has learnt."""
        edition, spec = self._reference.edition(), self._spec
        if self._process and self._process.ended_by:
            self.close()
        elif edition == self._edition:
            self._state = self._state if edition else "waiting"
            return
        self._edition, self._state, self._call_error = edition, "learning", None
        with ExitStack() as stack:
            process = stack.enter_context(MethodProcess(MEMORY_GB))
            arguments = spec.parameters, derived_seed(self._seed, spec.name), self._reference.folder, self._channels
            found = process.call(MethodHost.load, spec.target, spec.user_code, dict(os.environ), timeout_s=LEARNING_S)
            found = found or call_until(stop, process, detector_host.learn, *arguments, timeout_s=LEARNING_S)
            if isinstance(found, MethodError):
                self._learning_error = f"{spec.name} cannot learn from {self._reference.folder}: {found.summary}"
            else:
                self.close()
                self._stack, self._process, self._learning_error = stack.pop_all(), process, None
                watched, self._learnt_coils = found
                self._columns = [self._line.channels.index(name) for name in watched]
        self._state = "watching" if self._process else "failed"

    def close(self) -> None:
        self._process = None
        self._stack.close()

    def run(self, stop: Event) -> None:
        while not stop.is_set():
            match event := self._next():
                case CoilStart():
                    opened = self._process and self._call(detector_host.open_coil, event.coil, event.order)
                    self._coil = _InMill(event) if self._process and not isinstance(opened, MethodError) else None
                case Samples() if self._coil:
                    self._judge(self._coil, event)
                case CoilEnd():
                    if self._coil:
                        self._conclude(self._coil, event)
                    error = self._learning_error
                    self.learn(stop)
                    if self._learning_error not in (None, error) and not stop.is_set():
                        _log.warning(self._learning_error)
                    with self._changed:
                        self._coils_behind -= 1
                        self._changed.notify_all()

    def _next(self) -> Rolled | None:
        """All the samples that are waiting come as one block."""
        with self._changed:
            if not self._changed.wait_for(lambda: self._waiting, 0.2):
                return None
            blocks = []
            while self._waiting and isinstance(first := self._waiting[0], Samples):
                blocks.append(first)
                self._waiting.popleft()
            if not blocks:
                return self._waiting.popleft()
        stamps_s, time_s, values = (
            np.concatenate([getattr(each, name) for each in blocks]) for name in ("stamps_s", "time_s", "values")
        )
        return Samples(blocks[0].coil, stamps_s, time_s, values)

    def _call(self, function: Callable[..., object], *arguments: object) -> Any:
        assert self._process is not None
        found = self._process.call(function, *arguments, timeout_s=ANSWER_S)
        self._call_error = f"{self._spec.name} {found.summary}" if isinstance(found, MethodError) else None
        return found

    def _judge(self, coil: _InMill, samples: Samples) -> None:
        """A method may refuse the start of a coil, and is then asked again with more of it."""
        start_s, coil.time_s = monotonic(), np.append(coil.time_s, samples.time_s)
        judged = self._call(detector_host.judge, samples.time_s, samples.values[:, self._columns])
        if not isinstance(judged, MethodError):
            coil.alarm, coil.score = np.append(coil.alarm, judged.alarm), np.append(coil.score, judged.score)
            coil.quality_related = coil.quality_related or judged.quality_related
            if not coil.raised and (starts := episode_starts(coil.alarm, self._line.sample_period_s)):
                time_s = float(coil.time_s[starts[0]])
                stamp_s = coil.start.stamp_s + time_s - float(coil.time_s[0])
                alarm = Alarm(coil.start.coil, time_s, stamp_s, relation=judged.relation)
                self._alerts.begin(self._blamed(coil, alarm, in_full=not judged.relation))  # the stream has named it
            elif coil.raised and coil.time_s[-1] >= coil.blamed_s + max(SETTLING_S, _BLAME_SHARE * coil.blamed_s):
                self._alerts.follow(self._blamed(coil, coil.raised), float(coil.time_s[-1]))
            timed = {"coil": samples.coil, "time_s": coil.time_s[-len(judged.score) :].tolist()}
            self._tell(Notice("scores", timed | {"score": judged.score.tolist(), "alarm": judged.alarm.tolist()}))
        if isinstance(judged, MethodError) or not judged.is_streamed:  # asked without a rest, it would fill a core
            with self._changed:
                self._changed.wait_for(lambda: self._coils_behind, min(monotonic() - start_s, 1.0))

    def _blamed(self, coil: _InMill, alarm: Alarm, in_full: bool = True) -> Alarm:
        if not isinstance(blamed := self._call(detector_host.blame, in_full), MethodError):
            alarm = replace(alarm, channels=blamed[0], breaks=blamed[1])
        coil.raised = replace(alarm, score=float(coil.score.max()), quality_related=coil.quality_related)
        coil.blamed_s = float(coil.time_s[-1])
        return coil.raised

    def _conclude(self, coil: _InMill, end: CoilEnd) -> None:
        is_whole = len(coil.alarm) == len(coil.time_s)
        if not is_whole:
            _log.warning("Coil %r was not watched to its end: %s", end.coil, self.error)
        is_judged = is_whole and not cobble_of(end, self._line)  # lost strip is not sound, even without an alarm
        end_s = end.stamp_s if is_judged and end.tables else None
        if coil.raised:
            self._alerts.conclude(self._blamed(coil, coil.raised), end_s, _unread(end))
        elif end_s is not None:
            self._alerts.clear("alarm", end_s, _unread(end))
        scores = np.column_stack([coil.time_s[: len(coil.score)], coil.score, coil.alarm])
        if (coil.raised or is_judged) and (row := self._reference.store.conclude(end.coil, bool(coil.raised), scores)):
            self._tell(Notice("stored", row))
        self._coil = None


def _unread(end: CoilEnd) -> list[str]:
    """The channels that lack most of their readings."""
    if not (signals := end.tables.get(SIGNALS_FILE)):
        return []
    return [name for name in signals.column_names if signals[name].is_null(nan_is_null=True).to_numpy().mean() > 0.5]
