"""What the rivals share: from a model's residuals to charts, limits, a score and a ranking of channels."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from millbench.methods.answers import Detection, Isolation, Scan, Stream
from millbench.methods.inputs import check_between
from millbench.methods.line_monitoring.line_monitor import GrowingCoil, last_quarter_apart
from millbench.methods.line_monitoring.profiles import order_distance
from millbench.methods.line_monitoring.sections import nearest_stand
from millbench.methods.rivals.charts import LEVELS, fit_charts
from millbench.methods.rivals.limits import LimitRule
from millbench.methods.rivals.product import Model, Product
from millbench.methods.rivals.watching import Record, Watch
from millbench.records.arrays import Floats, Singles
from millbench.records.coil import Coil
from millbench.records.errors import InputError
from millbench.records.line import Line
from millbench.records.views.alignment import no_strip_error

LEAST_COILS = 4  # of a product, for a model of its own
LEAST_ROWS = 50
MOST_COILS = 150  # of a product, to train on and again for limits; the last are used
MOST_CHANNELS = 500
STRANGERS = 24  # coils that are judged as another product, to learn the limits for a new one
CLEAR = 2.0  # times the limit; a false alarm seldom gets so far
SETTLING_S = 3.0  # after a clear alarm; what breaks later is taken for an effect


@dataclass(eq=False, repr=False, kw_only=True)
class ChartedDetector(ABC):
    """A method for the detect and isolate tracks.

    `confidence` is the share of healthy coils without an alarm. With `hold`, the score never falls within a coil.
    """

    confidence: float = 0.99
    hold: bool = True

    def __post_init__(self) -> None:
        check_between("confidence", self.confidence, 0.5, 1)

    @abstractmethod
    def _fit_model(self, watch: Watch, records: Sequence[Record]) -> Model:
        """From one product's training coils, z-scored."""

    def _check_counts(self, **ranges: tuple[int, int]) -> None:
        for name, (least, most) in ranges.items():
            if not (isinstance(count := getattr(self, name), Integral) and least <= int(count) <= most):
                raise InputError(f"{name} must be a whole number from {least} to {most}, not {count!r}.")

    def fit(self, line: Line, training: Sequence[Coil], limits: Sequence[Coil] = ()) -> None:
        """Models learn from `training` alone. Without `limits`, its last quarter is kept apart for them."""
        if not training:
            raise InputError("A detector needs at least one healthy coil to train on.")
        if not limits and len(training) > 1:
            training, limits = last_quarter_apart(training)
        watch = Watch(line, training)
        if len(watch.channels) > MOST_CHANNELS:
            raise InputError(
                f"This detector takes {MOST_CHANNELS} channels, not {len(watch.channels)}. Leave some out."
            )
        learned, kept_apart = _learnable(watch, _by_product(watch, training)), _by_product(watch, limits)
        facts = {coil.facts.get("product"): coil.facts for coil in training}
        products, extremes, is_learned = {}, [], []
        for name, records in learned.items():
            product = products[name] = Product(facts[name], records)
            product.model = self._fit_model(watch, [product.scaled(record) for record in records])
            healthy = [product.residuals(record) for record in (*records, *kept_apart.get(name, ()))]
            product.charts, of_product = fit_charts(healthy, watch.period_s)
            extremes += of_product
            is_learned += [place < len(records) for place in range(len(healthy))]
        table, seen = np.array(extremes), np.array(is_learned)
        self.watch_, self.products_, self._views = watch, products, 1 + product.model.views
        rule = LimitRule(watch.channels, self._views, table.shape[-1])
        level = np.float32(rule.alarm_level(table[seen], table[~seen], self.confidence))
        self.limits_ = level * rule.limits(table)
        # Levels say nothing of a new product. Other charts may go as far as one known product's do under another.
        strangers = np.array(self._as_strangers(learned) or table)
        self._stranger_limits = np.maximum(self.limits_, level * rule.limits(strangers))
        self._stranger_limits[:, :LEVELS] = np.inf

    def detect(self, coil: Coil) -> Detection:
        worst, score = self._ratios(coil).max(axis=1), np.zeros(len(coil.signals))
        score[self.watch_.delay :][: len(worst)] = worst
        score = np.maximum.accumulate(score) if self.hold else score
        return Detection(score, score > 1)

    def isolate(self, coil: Coil) -> Isolation:
        """Channels by the sum of their residuals' worst ratios, until just after the first clear alarm."""
        watch = self.watch_
        if not len(ratios := self._ratios(coil)[:, : self._views * len(watch.channels)]):
            raise no_strip_error(coil)
        worst = ratios.max(axis=1)
        onset = int(np.argmax(worst >= min(worst.max(), CLEAR)))
        evidence = ratios[: onset + 1 + round(SETTLING_S / watch.period_s)].max(axis=0).reshape(self._views, -1)
        channels = [watch.channels[place] for place in np.argsort(-evidence.sum(axis=0), kind="stable")]
        stands = dict.fromkeys(nearest_stand(watch.line, channel) for channel in channels)
        return Isolation(channels, [stand for stand in stands if stand])

    def stream(self, facts: Mapping[str, Any], coil_id: str = "in the mill") -> Stream:
        return ChartedStream(copy(self), facts, coil_id)

    def _ratios(self, coil: Coil) -> Singles:
        product, limits = self._product(coil.facts)
        return product.charts.ratios(*product.residuals(self.watch_.read(coil)), limits, product.charts.start())

    def _product(self, facts: Mapping[str, Any]) -> tuple[Product, Singles]:
        """With its limits. A new product is judged as the one nearest in size."""
        if known := self.products_.get(facts.get("product")):
            return known, self.limits_
        return _nearest(facts, list(self.products_.values())), self._stranger_limits

    def _as_strangers(self, learned: Mapping[Hashable, Sequence[Record]]) -> list[Singles]:
        extremes = []
        for name, product in self.products_.items():
            if others := [each for each in self.products_.values() if each is not product]:
                host, count = _nearest(product.facts, others), max(STRANGERS // len(learned), 1)
                extremes += [host.charts.extremes(*host.residuals(record)) for record in learned[name][:count]]
        return extremes


class ChartedStream:
    """Reads the coil so far, as `detect` does, and charts only the row that a sample completes."""

    def __init__(self, method: ChartedDetector, facts: Mapping[str, Any], coil_id: str) -> None:
        self._watch, self._hold = method.watch_, method.hold
        self._product, self._limits = method._product(facts)
        self._coil = GrowingCoil(self._watch.line, self._watch.channels, facts, coil_id)
        self._state, self._score = self._product.charts.start(), 0.0

    def update(self, sample: Mapping[str, float]) -> Scan:
        coil, product = self._coil.with_sample(sample), self._product
        record, worst = self._watch.read(coil), 0.0
        self._coil.keep(coil)
        if len(coil.signals) - self._watch.delay == len(record.age_s) > 0:
            residuals, age_s = product.residuals(record.take(slice(-1 - product.model.reach, None)))
            worst = float(product.charts.ratios(residuals[-1:], age_s[-1:], self._limits, self._state).max())
        self._score = max(self._score, worst) if self._hold else worst
        return Scan(self._score, self._score > 1)


class _NoModel:
    reach = views = 0

    def residuals(self, record: Record) -> Floats:
        return record.values[:, :0]


class ChannelCharts(ChartedDetector):
    """The charts on each channel's z-score alone. What another rival gains over this is due to its model."""

    def _fit_model(self, watch: Watch, records: Sequence[Record]) -> Model:
        return _NoModel()


def _by_product(watch: Watch, coils: Sequence[Coil]) -> dict[Hashable, list[Record]]:
    grouped = defaultdict(list)
    for coil in coils:
        grouped[coil.facts.get("product")].append(coil)
    return {name: [watch.read(coil) for coil in group[-MOST_COILS:]] for name, group in grouped.items()}


def _learnable(watch: Watch, products: Mapping[Hashable, list[Record]]) -> dict[Hashable, list[Record]]:
    """Of the coils that reached the whole line, those of products that have enough."""
    rolled, rows = {}, {}
    for name, records in products.items():
        counts = [int(watch.settled(record).all(axis=1).sum()) for record in records]
        rolled[name], rows[name] = [each for each, count in zip(records, counts, strict=True) if count], sum(counts)
    least = min(LEAST_COILS, max(map(len, rolled.values())))
    if learned := {name: each for name, each in rolled.items() if len(each) >= least and rows[name] >= LEAST_ROWS}:
        return learned
    raise InputError(f"No product has {LEAST_ROWS} training samples with strip in every stand. Give more coils.")


def _nearest(facts: Mapping[str, Any], products: Sequence[Product]) -> Product:
    return min(products, key=lambda product: order_distance(product.facts, facts))
