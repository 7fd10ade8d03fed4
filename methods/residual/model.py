"""What is learned from a mill's healthy coils: laws, the spread of their residuals, and limits."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from millbench.methods.arrays import evenly
from millbench.methods.catalogue import DoesNotApplyError
from millbench.methods.inputs import check_between, check_choices
from millbench.methods.residual.charts import KINDS, Charts, lingering
from millbench.methods.residual.laws import EVERY_FAMILY, SENSORS, Laws
from millbench.methods.residual.norms import IS_LEVEL, Norms, odd_coils
from millbench.methods.residual.probe import Probe
from millbench.methods.residual.products import STRANGER_MARGIN, common_products
from millbench.methods.residual.program import Program
from millbench.methods.residual.quality import Quality
from millbench.methods.residual.readings import by_scan, scans_of
from millbench.methods.residual.relations.relation import Link, Watched
from millbench.methods.residual.report import Judgement
from millbench.methods.residual.sample import settings_of
from millbench.methods.residual.signals import only
from millbench.methods.residual.strip import Strip
from millbench.records.arrays import Flags, Floats, Singles
from millbench.records.coil import Coil
from millbench.records.errors import InputError
from millbench.records.line import Line
from millbench.records.views.alignment import LOADED_KN, LONGEST_LEAD_IN_S, no_strip_error

EVERY_KIND = tuple(dict.fromkeys(KINDS))
_MOST_FOR_LAWS, _MOST_COILS = 64, 200  # of each product
_PROBED_COILS = 30
_LEAST_THRESHOLD = 1.1  # which a handful of limit coils may not show
_SETTLING_S = 8.0  # until then, filters that missed the head go by a past that they did not see
_NOTICE, _NOTICE_S = 1.2, 2.0  # the score with which a dead sensor is announced, and for how long
_FADING_S, _FADES_FROM = 20.0, 1.5  # so an alarm outlasts its evidence by 8 s, and does not flicker


@dataclass(eq=False, repr=False, kw_only=True)
class MonitorSettings:
    confidence: float = 0.99
    hold: bool = False
    relations: Sequence[str] = EVERY_FAMILY
    charts: Sequence[str] = EVERY_KIND
    blame: Literal["origin", "size"] = "origin"

    def __post_init__(self) -> None:
        check_between("confidence", self.confidence, 0.5, 1)
        check_choices("blame", [self.blame], ("origin", "size"))
        for name, given, choices in (("relations", self.relations, EVERY_FAMILY), ("charts", self.charts, EVERY_KIND)):
            if isinstance(given, str) or not given:
                raise InputError(f"{name} must be a list of some of {', '.join(choices)}.")
            check_choices(name, given, choices)


class MillModel:
    """Laws come from the training coils, the threshold from the limit coils, and spreads from both.

    The threshold is found before the limit coils join the spreads, so that they are new to all that they meet.
    """

    def __init__(self, line: Line, training: Sequence[Coil], limits: Sequence[Coil], asked: MonitorSettings) -> None:
        groups, families, kinds = common_products(training, _MOST_COILS), asked.relations, asked.charts
        self.fading = (1.0, np.inf) if asked.hold else (float(np.exp(-line.sample_period_s / _FADING_S)), _FADES_FROM)
        laws = Laws(line, groups, families, _MOST_FOR_LAWS)
        self.line, self._products, self._settings, self.knows = line, laws.products, laws.settings, laws.products.covers
        self._sample, self.relations = sample, relations = laws.sample, laws.watched
        stalls, self._quality = sample.stalls, Quality(sample)
        self.watched = [*relations, *(Watched(f"{n} keeps moving", (n,), link=Link.STALL) for n in stalls.channels)]
        if not relations and SENSORS not in families:
            raise DoesNotApplyError(f"line {line.name!r} records none of the channels that these relations need")
        settled = ~sample.headless | (sample.headless.seconds() > _SETTLING_S)
        charted = only(settled, laws.signal).joined(sample.in_tail, sample.breaks)
        notice = (stalls.lengths > 1) & (stalls.repeats - stalls.limits < _NOTICE_S / line.sample_period_s)
        judged = charted.joined(self._quality.harmed, only(notice, _NOTICE, 0.0), stalls.lengths)
        self.program = Program(sample.trace, judged.cells)
        self._learning = Program(sample.trace, charted.joined(self._quality.errors, stalls.repeats).cells)

        known = [coil for group in groups for coil in group]
        tested = [coil for coil in limits if self.knows(coil)][-_MOST_COILS * len(groups) :]
        self._probe = Probe(line, evenly(known, _PROBED_COILS))
        own = np.array([self._products.place_of(coil) for coil in (*known, *tested)])
        summaries, errors, repeats = zip(*map(self._studied, (*known, *tested), own), strict=True)
        dead_after = settings_of(stalls.limits, stalls.limits_from(np.array(repeats))) if SENSORS in families else {}
        for place, settings in enumerate(self._settings):
            settings |= {**dead_after, **self._quality.usual([errors[coil] for coil in np.flatnonzero(own == place)])}
        self.knows_quality = any(np.isfinite(each).any() for each in errors)

        products = own == np.arange(len(groups))[:, None]
        products &= ~odd_coils(relations, summaries, products)
        learned = np.arange(len(own)) < len(known)
        self.thresholds = self._thresholds(summaries, products & learned, products & ~learned, asked)
        norms = Norms(relations, summaries, products)
        usual = norms.limits(norms.extremes_of(summaries, products), kinds)
        sound = [coil for coil, is_sound in zip((*known, *tested), products.any(axis=0), strict=True) if is_sound]
        strange = self._stranger_limits(norms, usual, sound + [c for c in (*training, *limits) if not self.knows(c)])
        self._bounds = [[norms.bounds(place, each) for each in (strange, usual)] for place in range(len(groups))]

    def judge(self, coil: Coil) -> Judgement:
        self._probe.check_rounding(coil, self.watched, lambda probe: self._judged(probe).ratios)
        scans = scans_of(coil, self.line)
        return Judgement._make(None if each is None else each[scans] for each in self._judged(coil))

    def start(self, coil: Coil) -> tuple[Floats, Singles]:
        """The program's memory, and the charts' bounds."""
        settings = self._settings[place := self._products.place_of(coil)] | self._quality.gains(coil)
        return self._sample.start(self.program, coil, settings), self._bounds[place][self.knows(coil)]

    def _judged(self, coil: Coil) -> Judgement:
        """What a dead sensor broke before it was known to be dead is left out of the ratios, but not of the score."""
        values, gauged = by_scan(self._checked(coil), self.line), any(name in coil.signals for name in self.line.gauges)
        judged, count = Watch(self, coil, gauged).judge(values), len(self.relations)
        if len(dead := np.flatnonzero(judged.ratios[:, count:].any(axis=0))):
            for column in dead:
                channel = values[:, self.line.channels.index(self._sample.stalls.channels[column])]
                channel[channel == channel[np.argmax(judged.ratios[:, count + column] > 0)]] = np.nan
            judged.ratios[:, :count] = Watch(self, coil, gauged).judge(values).ratios[:, :count]
        return judged

    def _checked(self, coil: Coil) -> Coil:
        forces = (coil.signals[name].to_numpy() for name in self._sample.names("f{}_force_kn") if name in coil.signals)
        is_long = len(coil.signals) * self.line.sample_period_s > LONGEST_LEAD_IN_S
        if is_long and not any((each > LOADED_KN).any() for each in forces):
            raise no_strip_error(coil)
        return coil

    def _studied(self, coil: Coil, place: int) -> tuple[Singles, Floats, Floats]:
        """A healthy coil under one product's laws: its charts, its errors of quality, and its longest repeats."""
        rows = self._sample.run(self._learning, self._checked(coil), self._settings[place] | self._quality.gains(coil))
        _, errors, repeats = np.split(rows, len(self.relations) + 2 + np.array([0, len(self._quality.errors)]), axis=1)
        charts = Charts(len(self.relations), self.line.sample_period_s)
        return charts.summary(rows), errors.copy(), np.fmax.reduce(repeats)

    def _thresholds(self, charts: Sequence[Singles], learned: Flags, tested: Flags, asked: MonitorSettings) -> Floats:
        """The threshold for coils without the exit gauges, and with them."""
        if not tested.any() or not learned.any():
            return np.full(2, _LEAST_THRESHOLD)
        norms = Norms(self.relations, charts, learned)
        limits = norms.limits(norms.extremes_of(charts, learned), asked.charts) * norms.doubt
        worst = (norms.extremes_of(charts, tested) / limits).max(axis=(1, 3, 4))
        gauges = [each.link is Link.LEFTOVER and each.suspects[0] in self.line.gauges for each in self.relations]
        peaks = [np.where(hidden, 0, worst).max(axis=1, initial=0) for hidden in (gauges, False)]
        return np.asarray(np.quantile(peaks, asked.confidence, axis=1).clip(_LEAST_THRESHOLD), float)

    def _stranger_limits(self, norms: Norms, usual: Floats, coils: Sequence[Coil]) -> Floats:
        """A new product's levels are unknown, so only what changes within its coil can be judged."""
        wider = np.full_like(usual, np.inf)
        if seen := [norms.extremes(self._studied(*each)[0], each[1]) for each in self._products.as_strangers(coils)]:
            wider = np.where(IS_LEVEL, np.inf, norms.limits(np.array(seen), KINDS))
        any_product = np.array([each.any_product for each in self.relations], bool)[:, None, None]
        limits: Floats = STRANGER_MARGIN * np.maximum(usual, np.where(any_product, 0, wider))
        return limits


class Watch:
    """One coil, from its first sample on. Blocks of any length give the same answers."""

    def __init__(self, model: MillModel, coil: Coil, gauged: bool) -> None:
        self._model, self._threshold, self._last = model, float(model.thresholds[int(gauged)]), np.zeros(2)
        self._strip, self._charts = Strip(model.line, coil), Charts(len(model.relations), model.line.sample_period_s)
        self._memory, self._bounds = model.start(coil)

    def judge(self, values: Floats) -> Judgement:
        """The next samples x the line's channels."""
        model, count = self._model, len(self._model.relations)
        rows = model.program.run(self._strip.followed(values), self._memory)
        ratios, end = self._charts.ratios(rows, self._bounds) / self._threshold, len(model.watched) + 3
        score, behind = lingering(np.concatenate([ratios, rows[:, count + 3 : end]], axis=1), *model.fading, self._last)
        related = (score > 1) & (rows[:, count + 2] > 0) if model.knows_quality else None
        lengths = rows[:, end:]
        return Judgement(np.concatenate([ratios, np.where(lengths > 1, lengths, 0.0)], axis=1), score, behind, related)
