"""Watching whole coils with one kind of monitor, per stand or for the whole line."""

import math
from collections import deque
from collections.abc import Collection, Mapping, Sequence
from copy import copy
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from millbench.methods.answers import Detection, Isolation, Scan, Stream
from millbench.methods.catalogue import DoesNotApplyError
from millbench.methods.inputs import as_row, check_choices, check_count
from millbench.methods.line_monitoring.diagnosis import Diagnosis, Finding, ranked, worst_stretch
from millbench.methods.line_monitoring.profiles import Profiles
from millbench.methods.line_monitoring.section_monitor import Rows, SectionMonitor, read_rows
from millbench.methods.line_monitoring.sections import Section, divide, nearest_stand
from millbench.methods.line_monitoring.weights import PUBLISHED_SIGMA, influence_weights, published_weights
from millbench.methods.monitoring.base import BaseMonitor
from millbench.methods.monitoring.kernel_monitors import KPLSMonitor, WKPLSMonitor
from millbench.methods.monitoring.linear_monitors import PCAMonitor, PLSMonitor, TPLSMonitor, ZScoreMonitor
from millbench.records.arrays import Floats
from millbench.records.coil import Coil
from millbench.records.errors import InputError
from millbench.records.line import Line
from millbench.records.views.alignment import LONGEST_LEAD_IN_S, Tracking, no_strip_error

Kind = Literal["zscore", "pca", "pls", "tpls", "kpls", "wkpls", "wkpls-published"]
Scope = Literal["stand", "line"]
Inputs = Literal["thickness", "all"]

LINEAR = {"zscore": ZScoreMonitor, "pca": PCAMonitor, "pls": PLSMonitor, "tpls": TPLSMonitor}
LANDMARKS_PER_INPUT = 8
HELD_ROWS = 10  # the very last row before the tail already feels it coming
LEAST_STRETCH_ROWS = 10
NO_LOAD_RATIO = 1e6  # of a stand that shows no load though the strip has passed it
MOST_STREAMED_SAMPLES = 30_000  # of one coil: ten minutes at 20 ms
BLAMED_ROWS = 24  # spread over a stretch, to keep kernel gradients cheap


def last_quarter_apart(coils: Sequence[Coil]) -> tuple[Sequence[Coil], Sequence[Coil]]:
    """Training and limit coils, for a user who gives none of the second."""
    cut = len(coils) * 3 // 4
    return coils[:cut], coils[cut:]


@dataclass(eq=False, repr=False)
class LineMonitor:
    """A method for the detect and isolate tracks.

    `scope` gives each stand its own monitor, as in the paper, or the whole line one. `inputs` are the paper's
    thickness variables or all channels but the gauges. `smoothing` is the newest sample's weight in a moving average.
    Each monitor is fitted on a random `training_rows` of the healthy rows. `confidence` is the share of healthy
    samples with no alarm from any statistic of any stand.
    """

    monitor: Kind = "pls"
    _: KW_ONLY
    scope: Scope = "stand"
    inputs: Inputs = "thickness"
    smoothing: float | None = None
    confidence: float = 0.99
    n_components: int | None = None
    training_rows: int = 4000
    n_landmarks: int | None = None
    random_state: int = 0

    def __post_init__(self) -> None:
        for name, choices in (("monitor", Kind), ("scope", Scope), ("inputs", Inputs)):
            check_choices(name, [getattr(self, name)], get_args(choices))
        if self.monitor == "wkpls-published" and (self.scope, self.inputs) != ("stand", "thickness"):
            raise InputError("The published weights need scope='stand' and inputs='thickness'.")
        check_count("training_rows", self.training_rows, 10)

    @property
    def uses_quality(self) -> bool:
        return self.monitor not in ("zscore", "pca")

    def fit(self, line: Line, training: Sequence[Coil], limits: Sequence[Coil] = ()) -> None:
        """Without `limits`, the last quarter of the training coils set them; a lone coil keeps the formula limits."""
        if not training:
            raise InputError("A monitor needs at least one healthy coil to train on.")
        if not limits and len(training) > 1:
            training, limits = last_quarter_apart(training)
        if self.uses_quality and line.quality_channel not in line.channels:
            raise DoesNotApplyError(f"line {line.name!r} does not record its quality_channel, {line.quality_channel}")
        self.line_ = line
        sections = divide(line, self.scope == "stand", self.inputs == "all", training)
        self._stands = {channel: nearest_stand(line, channel) for section in sections for channel in section.places}
        tracked = [(coil, Tracking(line, coil)) for coil in training]
        self.sections_ = [
            SectionMonitor(
                section,
                [read_rows(line, section, coil, tracking, self.uses_quality) for coil, tracking in tracked],
                self._build,
                self.training_rows if limits else None,  # a smoothed limit needs consecutive rows
                self.random_state,
            )
            for section in sections
        ]
        self.threshold_ = 1.0
        if limits:
            self._calibrate(limits)

    def detect(self, coil: Coil) -> Detection:
        ratios = self._held_ratios(self._read(coil), len(coil.signals))
        score = ratios.max(axis=(0, 1))
        return Detection(score, score > 1, ratios[:, 0].max(axis=0) > 1 if self.uses_quality else None)

    def stream(self, facts: Mapping[str, Any], coil_id: str = "in the mill") -> Stream:
        return LineStream(copy(self), dict(facts), coil_id)

    def charts(self, coil: Coil) -> pd.DataFrame:
        """Each statistic over its limit, by `time_s`. Columns are (section, statistic); above 1 is an alarm."""
        ratios = self._held_ratios(self._read(coil), len(coil.signals))
        columns = [(each.section.name, name) for each in self.sections_ for name in each.monitor.limits_]
        return pd.DataFrame(
            ratios.reshape(len(columns), -1).T, pd.Index(coil.signals["time_s"]), pd.MultiIndex.from_tuples(columns)
        )

    def diagnose(self, coil: Coil) -> Diagnosis:
        """Blames channels by their contributions over each section's worst stretch of the coil."""
        time_s = coil.signals["time_s"].to_numpy()
        read = self._read(coil)
        skipped, findings = _skipped(read), []
        for place, (section, rows) in enumerate(zip(self.sections_, read, strict=True)):
            if place in skipped:
                force = f"f{(stand := section.section.stand)}_force_kn"
                findings.append(Finding(stand, float(time_s[skipped[place]]), NO_LOAD_RATIO, {force: NO_LOAD_RATIO}))
            elif len(rows.arrival):
                findings.append(self._finding(section, rows, time_s))
        if not findings:
            raise no_strip_error(coil)
        whole_line = findings[0].stand is None and self.line_.stand_count
        return Diagnosis(self._by_stand(findings[0]) if whole_line else tuple(findings))

    def isolate(self, coil: Coil) -> Isolation:
        channels = self.diagnose(coil).channels
        stands = dict.fromkeys(self._stands[channel] for channel in channels)
        return Isolation(channels, [stand for stand in stands if stand])

    def _build(self, section: Section, profiles: Profiles) -> BaseMonitor:
        shared: dict[str, Any] = {
            "n_components": self.n_components,
            "confidence": self.confidence,
            "smoothing": self.smoothing,
        }
        if self.monitor in LINEAR:
            return LINEAR[self.monitor](**shared)
        n_landmarks = self.n_landmarks or LANDMARKS_PER_INPUT * len(section.places)
        shared |= {"n_landmarks": n_landmarks, "random_state": self.random_state}
        if self.monitor == "kpls":
            return KPLSMonitor(**shared)
        if self.monitor == "wkpls":
            return WKPLSMonitor(weights=influence_weights(self.line_, section, profiles), **shared)
        weights = published_weights(self.line_, section)
        return WKPLSMonitor(weights=weights, rescale_weights=False, sigma=PUBLISHED_SIGMA, extrapolate=False, **shared)

    def _calibrate(self, healthy: Sequence[Coil]) -> None:
        """Gives every statistic the same false-alarm rate, then raises all limits alike to bring the total down."""
        read = [self._read(coil) for coil in healthy]
        for section, rows in zip(self.sections_, zip(*read, strict=True), strict=True):
            section.calibrate(rows)
        ratios = (self._held_ratios(rows, len(coil.signals)) for coil, rows in zip(healthy, read, strict=True))
        scores = np.concatenate([each.max(axis=(0, 1)) for each in ratios])
        self.threshold_ = float(np.quantile(scores, self.confidence))

    def _read(self, coil: Coil) -> list[Rows]:
        tracking = Tracking(self.line_, coil)
        read = [read_rows(self.line_, each.section, coil, tracking) for each in self.sections_]
        if all(math.isinf(rows.reached) for rows in read) and np.ptp(tracking.time_s) > LONGEST_LEAD_IN_S:
            raise no_strip_error(coil)
        return read

    def _held_ratios(self, read: Sequence[Rows], n_samples: int) -> Floats:
        """Sections x statistics x samples. A sample with no row gets the mean of the last few rows, or 0 before any.

        The tail can only add to that: its wide limits would hide a fault that the body has shown.
        """
        held = np.zeros((len(read), len(self.sections_[0].monitor.limits_), n_samples))
        for of_section, section, rows in zip(held, self.sections_, read, strict=True):
            ratios, ends = section.ratios(rows), np.append(rows.arrival[1:], n_samples)
            of_section[:, rows.arrival] = ratios.T
            for row in np.flatnonzero(ends > rows.arrival + 1):
                recent = ratios[max(row + 1 - HELD_ROWS, 0) : row + 1]
                of_section[:, rows.arrival[row] + 1 : ends[row]] = recent.mean(axis=0)[:, None]
            of_section[:, rows.tail_arrival] = np.maximum(of_section[:, rows.tail_arrival], section.tail_ratios(rows).T)
        for place, passed_at in _skipped(read).items():
            held[place, -1, passed_at : int(min(read[place].reached, n_samples))] = NO_LOAD_RATIO
        return held / self.threshold_

    def _finding(self, section: SectionMonitor, rows: Rows, time_s: Floats) -> Finding:
        z = section.inputs(rows)
        score = section.monitor.anomaly_score(z) / self.threshold_
        stretch = worst_stretch(score, LEAST_STRETCH_ROWS)
        blamed = z[stretch][:: -(-len(z[stretch]) // BLAMED_ROWS)]
        sizes = section.monitor.contributions(blamed).mean(axis=0) / self.threshold_
        sizes[np.isnan(rows.trace.values[stretch]).all(axis=0)] = 0.0  # what stood in for a channel is not its fault
        contributions = dict(ranked(zip(section.section.places, sizes.tolist(), strict=True)))
        start_s = float(time_s[rows.arrival[stretch.start]])
        return Finding(section.section.stand, start_s, float(score[stretch].mean()), contributions)

    def _by_stand(self, whole: Finding) -> tuple[Finding, ...]:
        """Shares the whole line's score out: the most blamed stand gets all of it, the others in proportion."""
        findings = []
        largest = whole.contributions[whole.primary] or 1.0
        for stand in range(1, self.line_.stand_count + 1):
            if at_stand := {name: size for name, size in whole.contributions.items() if self._stands[name] == stand}:
                findings.append(Finding(stand, whole.start_s, whole.score * max(at_stand.values()) / largest, at_stand))
        return tuple(findings)


class GrowingCoil:
    """The samples of a stream so far. Those without a `time_s` are taken to come every `line.sample_period_s`."""

    def __init__(self, line: Line, needed: Collection[str], facts: Mapping[str, Any], coil_id: str) -> None:
        self._line, self._needed, self._facts, self._id = line, needed, dict(facts), coil_id
        self._signals = pd.DataFrame()

    def with_sample(self, sample: Mapping[str, float]) -> Coil:
        """The coil with one more sample. Nothing changes until that coil is kept, so the sample can be refused."""
        line, earlier, now = self._line, self._signals, len(self._signals)
        if now == MOST_STREAMED_SAMPLES:
            raise InputError(f"Coil {self._id!r}: has over {now} samples. Open a new stream for each coil.")
        if not now:
            channels = [name for name in line.process_channels if name in self._needed or name in sample]
            earlier = pd.DataFrame(np.empty((0, 1 + len(channels))), columns=["time_s", *channels])
        row = as_row({"time_s": now * line.sample_period_s, **sample}, earlier.columns.tolist())
        samples = np.vstack([earlier.to_numpy(), row])
        return Coil(self._id, self._facts, pd.DataFrame(samples, columns=earlier.columns, copy=False))

    def keep(self, coil: Coil) -> None:
        self._signals = coil.signals


class LineStream:
    """Tracks the strip through the coil so far, as `detect` does, and scores only the rows that a sample completes."""

    def __init__(self, method: LineMonitor, facts: Mapping[str, Any], coil_id: str) -> None:
        self._method, self._coil = method, GrowingCoil(method.line_, method._stands, facts, coil_id)
        self._monitors = [(each.monitor.stream(), deque[Floats](maxlen=HELD_ROWS)) for each in method.sections_]

    def update(self, sample: Mapping[str, float]) -> Scan:
        method, line, coil = self._method, self._method.line_, self._coil.with_sample(sample)
        tracking, now = Tracking(line, coil), len(coil.signals) - 1
        read = [read_rows(line, each.section, coil, tracking) for each in method.sections_]
        if line.stand_count:  # without stands, no row waits for a later one
            self._coil.keep(coil)

        ratios = np.zeros((len(read), len(method.sections_[0].monitor.limits_)))
        for held, section, rows, (monitor, recent) in zip(ratios, method.sections_, read, self._monitors, strict=True):
            if len(rows.arrival) and rows.arrival[-1] == now:
                statistics = monitor.update(section.inputs(rows, slice(-1, None))[0]).statistics
                held[:] = [statistics[name] / limit for name, limit in section.monitor.limits_.items()]
                recent.append(held.copy())
            elif recent:
                held[:] = np.mean(recent, axis=0)
            if now in rows.tail_arrival[-1:]:
                held[:] = np.maximum(held, section.tail_ratios(rows)[-1])
        ratios[[place for place in _skipped(read) if math.isinf(read[place].reached)], -1] = NO_LOAD_RATIO
        ratios /= method.threshold_
        score = float(ratios.max())
        return Scan(score, score > 1, bool(ratios[:, 0].max() > 1) if method.uses_quality else None)


def _skipped(read: Sequence[Rows]) -> dict[int, int]:
    """The sections that had no strip yet when a stand beyond them had, and the sample at which that was."""
    firsts = [rows.reached for rows in read]
    passed = {place: min(firsts[place + 2 :] or firsts[place + 1 :], default=math.inf) for place in range(len(read))}
    return {place: int(sample) for place, sample in passed.items() if sample < firsts[place]}
