"""A running service as a method to vet. It gets coils as a plant would give them, and never their truth."""

import logging
import pickle
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from math import inf
from pathlib import Path
from time import perf_counter
from typing import Any, Self

import numpy as np
import pandas as pd

from millbench.benchmarks.runner.method_host import LONGEST_MESSAGE, MethodError
from millbench.benchmarks.tracks.evaluation_set import EvaluationSet
from millbench.benchmarks.tracks.track import InvalidAnswer
from millbench.benchmarks.vetting.alarm_load import ALARM_COLUMNS, USUAL_PAUSE_S, alarm_load
from millbench.benchmarks.vetting.black_box import Answered, Answers, BlackBox, Conduct, Progress, Timing
from millbench.live.access import Credentials, split_url
from millbench.live.events import CoilEnd, CoilStart, Samples
from millbench.live.messages import Message, line_message, messages, order_of
from millbench.live.vetting import replies
from millbench.live.vetting.dialogue import Dialogue, Exchange
from millbench.live.vetting.links import http_link, mqtt_link
from millbench.records.coil import Coil
from millbench.records.data_set import DataSet
from millbench.records.errors import InputError
from millbench.records.line import Line
from millbench.records.views.temperature import number_fact

TRAINING_SAMPLES = 1_000  # in one message at most
LEARNING_TIMEOUTS = 30  # a service may take this many times longer to learn
_MOST_SILENT_COILS = 3  # in a row; after that the service is given up
_FIRST_STAMP_S = 1_767_225_600.0  # the start of 2026. A fixed clock lets a vetting be repeated.
_GREETING_S = 1.0
_log = logging.getLogger("millbench.live")


class _NoAnswerError(Exception):
    def __init__(self, error: MethodError) -> None:
        self.error = error


@dataclass
class _Record:
    """Of one condition. The healthy coils follow each other on a clock of their own."""

    latencies_s: list[np.ndarray] = field(default_factory=list)
    rolled_s: float = 0.0
    healthy_s: float = 0.0
    alarms: list[list[Any]] = field(default_factory=list)
    is_on: bool = False

    def add_healthy(self, coil: Coil, answers: Sequence[replies.SampleAnswer | None], period_s: float) -> None:
        """An alarm goes on through a pause if the next coil starts with it, and through a miss."""
        time_s = coil.signals["time_s"].to_numpy(float)
        for at_s, answer in zip(self.healthy_s + time_s - time_s[0], answers, strict=True):
            if answer and answer.alarm and not self.is_on:
                self.alarms.append([answer.channel or replies.UNNAMED, at_s, at_s])
            self.is_on = answer.alarm if answer else self.is_on
            if self.is_on:
                self.alarms[-1][2] = at_s + period_s
        self.healthy_s += time_s[-1] - time_s[0] + _pause_s(coil)


class Service(BlackBox):
    """A running detector for ``vet``, at an ``http://``, ``https://``, ``mqtt://`` or ``opc.tcp://`` address.

    Without a ``speed`` it is tested in lock-step. With one, samples come by the clock, and an answer is a miss after
    ``deadline_s``, which is by default the time to the next sample. ``timeout_s`` is the longest that it may be silent.
    """

    def __init__(
        self,
        url: str,
        *,
        name: str = "service",
        speed: float | None = None,
        deadline_s: float | None = None,
        timeout_s: float = 30.0,
        credentials: str | Path | None = None,
    ) -> None:
        self._url = split_url(url, ("http", "https", "mqtt", "opc.tcp"), "--service")
        for option, value in (("--speed", speed), ("--deadline-s", deadline_s), ("--timeout-s", timeout_s)):
            if value is not None and not 0 < value < 1e6:
                raise InputError(f"{option} must be a number above 0, not {value:g}.")
        if deadline_s is not None and speed is None:
            raise InputError("--deadline-s is for a test by the clock. Add --speed 1, or leave it out for lock-step.")
        secrets, host = Credentials(credentials), self._url.hostname or ""
        self._access = (secrets.to_listen if self._url.scheme == "opc.tcp" else secrets.to_connect)("service", host)
        if self._access and self._url.scheme == "http":
            raise InputError(f"{url}: would show the password and the coils to anyone on the way. Use https://.")
        self.name, self._speed, self._deadline_s, self._timeout_s = name, speed, deadline_s, timeout_s
        pace = "in lock-step" if speed is None else f"at {speed:g} times real time"
        self.identity = f"the service at {self._url._replace(query='').geturl()}, {pace}. Nothing identifies its code"

    def __enter__(self) -> Self:
        link = mqtt_link if self._url.scheme == "mqtt" else http_link
        if self._url.scheme == "opc.tcp":
            from millbench.live.vetting.opcua_link import opcua_link as link  # it takes a second to load

        self._dialogue = Dialogue(partial(link, self._url, self._access, LEARNING_TIMEOUTS * self._timeout_s))
        self._dialogue.__enter__()
        self._has_answered = False
        return self

    def __exit__(self, *_: object) -> None:
        self._dialogue.__exit__()

    def answers(self, eval_set: EvaluationSet, data: DataSet, on_progress: Progress) -> tuple[Answers, Conduct]:
        line, training, limits = pickle.loads(eval_set.training_data())
        places = {coil: place for place, coil in enumerate(data.coils.index)}
        cases, record = sorted(eval_set.cases, key=lambda case: places[case.coil]), _Record()
        found: dict[str, Answered | MethodError] = {}
        try:
            self._teach(line, {"training": training, "limits": limits})
        except _NoAnswerError as failure:
            found = dict.fromkeys((case.coil for case in cases), failure.error)
        start_s, stamp_s, silent = perf_counter(), _FIRST_STAMP_S, 0
        for case, (question, _) in zip(cases, eval_set.questions(cases), strict=True) if not found else ():
            coil = pickle.loads(question)
            try:
                if silent == _MOST_SILENT_COILS:
                    raise _NoAnswerError(self._silence())
                found[case.coil], answers = self._test(line, coil, stamp_s, record)
                if case.fault is None:
                    record.add_healthy(coil, answers, line.sample_period_s)
            except InvalidAnswer as error:
                found[case.coil] = MethodError("invalid", str(error))
            except _NoAnswerError as failure:
                found[case.coil] = failure.error
            silent = min(silent + 1, _MOST_SILENT_COILS) if found[case.coil] == self._silence() else 0
            stamp_s += round(float(np.ptp(coil.signals["time_s"].to_numpy())) + _pause_s(coil))
            self._dialogue.forget()
            on_progress(len(found), len(cases))
        load = alarm_load(pd.DataFrame(record.alarms, columns=ALARM_COLUMNS), 0.0, float(record.healthy_s))
        return found, Conduct(load, self._timing(record, line, perf_counter() - start_s))

    def _teach(self, line: Line, by_role: Mapping[str, Sequence[Coil]]) -> None:
        facts = dict.fromkeys(name for coils in by_role.values() for coil in coils for name in coil.facts)
        self._greet(line_message(line) | {"order": list(facts)})
        for role, coils in by_role.items():
            for message in (message for coil in coils for message in _training_messages(role, coil)):
                self._ask(message, LEARNING_TIMEOUTS * self._timeout_s)
        self._ask({"type": "learn"}, LEARNING_TIMEOUTS * self._timeout_s)

    def _greet(self, message: Message) -> None:
        """It is repeated, as the service may start after us."""
        until_s, greetings = perf_counter() + self._timeout_s, list[Exchange]()

        def is_greeted() -> bool:
            return any(each.answer and "error" not in each.answer for each in greetings)

        while perf_counter() < until_s:
            greetings.append(exchange := self._dialogue.say(message))
            self._dialogue.listen(exchange.sent_s + _GREETING_S, is_greeted)
            if is_greeted():
                self._has_answered = True
                return
            if len(greetings) == 2:
                _log.warning("Waiting for the service at %s to answer.", self._url.geturl())
        if self._has_answered:
            raise _NoAnswerError(self._silence())
        error = next((f" ({each.answer['error']!s:.200})" for each in greetings[::-1] if each.answer), "")
        raise InputError(
            f"{self._url.geturl()}: no service answered within {self._timeout_s:g} s{error}. Start it, and let each "
            "answer hold the number of its message."
        )

    def _test(
        self, line: Line, coil: Coil, stamp_s: float, record: _Record
    ) -> tuple[Answered, list[replies.SampleAnswer | None]]:
        channels, time_s = list(coil.signals.columns[1:]), coil.signals["time_s"].to_numpy(float)
        samples = Samples(coil.id, stamp_s + time_s - time_s[0], time_s, coil.signals[channels].to_numpy())
        self._ask(next(messages(CoilStart(coil.id, stamp_s, order_of(coil.facts)), channels)), self._timeout_s)
        steps_s = np.diff(time_s, append=time_s[-1] + line.sample_period_s)
        if self._speed is None:
            exchanges = self._dialogue.in_lock_step(messages(samples, channels), self._timeout_s)
            self._answer_to(exchanges[-1])
        else:
            exchanges = []
            for message, step_s in zip(messages(samples, channels), steps_s, strict=True):
                exchanges.append(exchange := self._dialogue.say(message))
                # From when it was sent, so that a delay of ours costs the service nothing.
                self._dialogue.listen(exchange.sent_s + step_s / self._speed)
        last = self._ask(next(messages(CoilEnd(coil.id, samples.stamps_s[-1], {}), channels)), self._timeout_s)
        deadline_s = self._deadline(line) or inf
        if any(each.answer is None for each in exchanges):
            self._dialogue.listen(exchanges[-1].sent_s + deadline_s)
        self._dialogue.forget()  # so that no answer comes while they are counted
        latencies_s = np.array(
            [each.latency_s if each.answer and "error" not in each.answer else None for each in exchanges], float
        )
        record.latencies_s.append(latencies_s)
        record.rolled_s += float(steps_s.sum())
        answers = [
            replies.sample_answer(each.answer) if each.answer and latency_s <= deadline_s else None
            for each, latency_s in zip(exchanges, latencies_s, strict=True)
        ]
        return Answered(replies.detection(answers), replies.isolation(last, coil, line)), answers

    def _ask(self, message: Message, timeout_s: float) -> dict[str, Any]:
        return self._answer_to(self._dialogue.in_lock_step([message], timeout_s)[-1])

    def _answer_to(self, exchange: Exchange) -> dict[str, Any]:
        if (answer := exchange.answer) is None:
            raise _NoAnswerError(self._silence())
        if "error" in answer:
            raise _NoAnswerError(MethodError("crash", "it reported an error", str(answer["error"])[:LONGEST_MESSAGE]))
        return answer

    def _silence(self) -> MethodError:
        return MethodError("timeout", "it stopped answering")

    def _deadline(self, line: Line) -> float | None:
        return self._speed and (self._deadline_s or line.sample_period_s / self._speed)

    def _timing(self, record: _Record, line: Line, took_s: float) -> Timing:
        latencies_s, deadline_s = np.concatenate([[], *record.latencies_s]), self._deadline(line)
        came_s = latencies_s[np.isfinite(latencies_s)]
        median_s, p99_s, longest_s = np.quantile(came_s, [0.5, 0.99, 1]).tolist() if len(came_s) else [None] * 3
        late, missing = int((came_s > (deadline_s or inf)).sum()), len(latencies_s) - len(came_s)
        return Timing(len(latencies_s), late, missing, deadline_s, median_s, p99_s, longest_s, record.rolled_s / took_s)


def _training_messages(role: str, coil: Coil) -> Iterator[Message]:
    about = {"type": "training", "role": role, "coil": coil.id, "order": order_of(coil.facts)}
    for first in range(0, len(coil.signals), TRAINING_SAMPLES):
        rows = coil.signals[first : first + TRAINING_SAMPLES]
        values = dict(zip(rows.columns, rows.to_numpy(float).T.tolist(), strict=True))
        yield about | {"time_s": values.pop("time_s"), "values": values}


def _pause_s(coil: Coil) -> float:
    return idle_s if (idle_s := number_fact(coil, "idle_s")) >= 0 else USUAL_PAUSE_S
