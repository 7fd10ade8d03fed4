"""What runs in the detector's own process. Each function is called through a ``MethodProcess``."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from millbench.benchmarks.runner.method_class import construct, fit_method
from millbench.benchmarks.runner.method_host import MethodHost
from millbench.benchmarks.tracks import TRACKS
from millbench.benchmarks.tracks.shown_coils import shown_coil
from millbench.benchmarks.tracks.track import InvalidAnswer
from millbench.live.events import Values
from millbench.live.watching.alarms import Sign
from millbench.live.watching.learning import training_data
from millbench.methods.answers import Stream
from millbench.methods.catalogue import DoesNotApplyError
from millbench.records.arrays import Flags, Floats
from millbench.records.coil import Coil
from millbench.records.data_set import DataSet
from millbench.records.errors import InputError

_MOST_BEHIND_S = 0.25  # if a stream would take longer over the waiting samples, detect takes over for this coil
_FIRST_SAMPLE_S = _MOST_BEHIND_S / 25  # until it is timed, a stream is given 25 samples at most


@dataclass(frozen=True)
class Judged:
    score: Floats
    alarm: Flags
    quality_related: bool | None  # of any of them
    relation: str
    is_streamed: bool


@dataclass
class _Watch:
    channels: list[str] = field(default_factory=list)
    coil: Coil = field(default_factory=lambda: Coil("", {}, pd.DataFrame()))
    blocks: list[tuple[Floats, Values]] = field(default_factory=list)
    judged: int = 0
    stream: Stream | None = None
    sample_s: float = _FIRST_SAMPLE_S  # what the stream takes for one

    def so_far(self) -> Coil:
        time_s, values = map(np.concatenate, zip(*self.blocks, strict=True))
        self.blocks = [(time_s, values)]
        signals = pd.DataFrame(values, columns=self.channels, copy=True)
        signals.insert(0, "time_s", time_s.copy())
        return Coil(self.coil.id, self.coil.facts, signals)


_WATCH = _Watch()


def learn(
    host: MethodHost, parameters: dict[str, Any], random_state: int, reference: Path, channels: list[str]
) -> tuple[list[str], int]:
    """Gives the channels that it watches, which are no exit gauges, as in a run; and the count of its coils."""
    threadpool_limits(1)
    try:
        host.line, training, limits = training_data(DataSet(reference), channels)
        host.method = construct(host.method, parameters, random_state)
        fit_method(host.method, "fit", host.line, (training, limits))
    except (InputError, DoesNotApplyError) as error:
        raise InvalidAnswer(str(error)) from None  # its message is then shown as it is
    _WATCH.channels = [name for name in host.line.channels if name not in host.line.gauges]
    if hasattr(host.method, "stream") and training:  # the first stream may take seconds to open
        host.method.stream(training[0].facts, training[0].id)
    return _WATCH.channels, len(training) + len(limits)


def open_coil(host: MethodHost, coil: str, order: Mapping[str, Any]) -> None:
    facts = {name: np.nan if value is None else value for name, value in order.items()}
    _WATCH.coil = shown_coil(Coil(coil, facts, pd.DataFrame({"time_s": []})), coil, [])
    _WATCH.blocks, _WATCH.judged, _WATCH.stream = [], 0, None
    _WATCH.sample_s = min(_WATCH.sample_s, _FIRST_SAMPLE_S)  # or one stall would end the streaming for good
    if hasattr(host.method, "stream"):
        _WATCH.stream = host.method.stream(_WATCH.coil.facts, coil)


def judge(host: MethodHost, time_s: Floats, values: Values) -> Judged:
    """Takes the next samples, and answers for all that have no answer yet. Both ways give the same, by contract."""
    watch = _WATCH
    watch.blocks.append((time_s, values))
    stream, watch.stream = watch.stream, None  # one that fails is of no more use
    has_gap = np.diff(time_s, prepend=watch.blocks[-2][0][-1] if watch.judged else 0) > 1.5 * host.line.sample_period_s
    if stream is None or len(time_s) * watch.sample_s > _MOST_BEHIND_S or has_gap.any():
        whole, new = TRACKS["detect"].ask(host.method, watch.so_far(), host.line), slice(watch.judged, None)
        related = None if whole.quality_related is None else bool(whole.quality_related[new].any())
        judged = Judged(whole.score[new], whole.alarm[new], related, "", False)
    else:
        start_s, rows = perf_counter(), np.column_stack([time_s, values]).tolist()
        scans = [stream.update(dict(zip(("time_s", *watch.channels), row, strict=True))) for row in rows]
        watch.stream, watch.sample_s = stream, (perf_counter() - start_s) / len(scans)
        related = None if scans[-1].quality_related is None else any(each.quality_related for each in scans)
        score, alarm = np.array([each.score for each in scans], float), np.array([each.alarm for each in scans], bool)
        if np.isnan(score).any():
            raise InvalidAnswer("a stream's score is NaN. If a reading is missing, hold the last one")
        judged = Judged(score, alarm, related, str(scans[-1].relation or ""), True)
    watch.judged += len(judged.score)
    return judged


def blame(host: MethodHost, in_full: bool) -> tuple[list[str], list[Sign]]:
    """The likeliest channels for the coil so far and, ``in_full``, the relations that broke, if the method says."""
    coil, method = _WATCH.so_far(), host.method
    breaks = method.breaks(coil) if in_full and hasattr(method, "breaks") else []
    signs = [Sign(each.suspects[0], each.relation, each.start_s, each.ratio) for each in breaks if each.suspects]
    if signs or not hasattr(method, "isolate"):
        return [], signs
    return list(TRACKS["isolate"].ask(method, coil, host.line).channels), []
