"""Scaling by product and position: a value is compared with healthy coils of its product at that point of the strip."""

import math
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.ndimage import maximum_filter1d

from millbench.methods.arrays import Codes
from millbench.records.arrays import Floats
from millbench.records.gaps import held

LEAST_COILS = 3  # fewer say too little about how a product's coils differ
LEAST_SPREAD = 0.3  # of the median product's, for a channel that happened to lie still in one product
RESOLUTION = 1e-6  # relative, for a channel that never moved at all
CLEARLY_WIDER = 1.5  # times the body's spread; less is the chance of a few coils
LOCK_ON_BINS = 20


@dataclass(frozen=True)
class Trace:
    """Some channels along one coil."""

    facts: Mapping[str, Any]
    bins: Codes  # stretch of strip that each row lies in, counted from the head
    values: Floats  # rows x channels


@dataclass(frozen=True)
class Profile:
    facts: Mapping[str, Any]
    coil_count: int
    mean: Floats  # bins x channels
    spread: Floats  # bins x channels
    body_spread: Floats  # by channel


class Profiles:
    """The healthy mean and spread of each product along the strip.

    The spread is the body's, or the local one where that is clearly wider, as it is while the head is being threaded.
    """

    def __init__(self, traces: Sequence[Trace]) -> None:
        by_product = defaultdict(list)
        for trace in traces:
            by_product[trace.facts.get("product")].append(trace)
        least_coils = min(LEAST_COILS, max(map(len, by_product.values())))
        moments = {product: _moments(group) for product, group in by_product.items() if len(group) >= least_coils}
        body_spreads = {product: np.median(spread, axis=0) for product, (_, spread) in moments.items()}
        floor = LEAST_SPREAD * pd.DataFrame([*body_spreads.values()]).median().to_numpy()

        self.by_product: dict[Hashable, Profile] = {}
        for product, (mean, spread) in moments.items():
            body = np.maximum(np.maximum(body_spreads[product], floor), RESOLUTION * (1 + np.abs(mean).max(axis=0)))
            # A looper may meet the strip a little earlier or later than it ever did in training.
            local = maximum_filter1d(np.where(spread > CLEARLY_WIDER * body, spread, body), 3, axis=0)
            group = by_product[product]
            self.by_product[product] = Profile(group[0].facts, len(group), mean, local, body)

    def knows(self, facts: Mapping[str, Any]) -> bool:
        return facts.get("product") in self.by_product

    def scale(self, trace: Trace) -> Floats:
        """Z-scores, rows x channels. NaN for a missing value, and in a channel that the product's coils never had."""
        if not self.knows(trace.facts):
            return self._scale_unknown(trace)
        profile = self.by_product[trace.facts.get("product")]
        return (trace.values - _at(profile.mean, trace.bins)) / _at(profile.spread, trace.bins)

    def _scale_unknown(self, trace: Trace) -> Floats:
        """Borrows the nearest product's profile and shifts it to the coil's own start.

        The true profile may part from it as far as any other product's does, or a flat one, so that adds to the spread.
        """
        nearest = min(self.by_product.values(), key=lambda each: order_distance(each.facts, trace.facts))
        mean = _at(nearest.mean, trace.bins)
        others = [np.zeros_like(mean), *(_at(each.mean, trace.bins) for each in self.by_product.values())]
        doubt = np.fmax.reduce([np.abs(_locked_on(other - mean, trace.bins)) for other in others])
        z: Floats = _locked_on(trace.values - mean, trace.bins) / np.hypot(_at(nearest.spread, trace.bins), doubt)
        return z


def _at(table: Floats, bins: Codes) -> Floats:
    return table.take(bins, axis=0, mode="clip")


def _moments(traces: Sequence[Trace]) -> tuple[Floats, Floats]:
    """Mean and standard deviation by bin. They hold past what half the coils reach, and where nothing was read."""
    bins, values = np.concatenate([each.bins for each in traces]), np.concatenate([each.values for each in traces])
    reach = int(np.median([each.bins[-1] for each in traces])) if len(traces) >= LEAST_COILS else 0
    bins = np.minimum(bins, reach)
    order = np.argsort(bins, kind="stable")
    filled, starts, lengths = np.unique(bins[order], return_index=True, return_counts=True)
    known = np.isfinite(values := values[order])
    counts = np.add.reduceat(known, starts, dtype=np.intp)
    mean = np.add.reduceat(np.where(known, values, 0.0), starts) / np.where(counts, counts, np.nan)
    squares = np.add.reduceat(np.where(known, values - np.repeat(mean, lengths, axis=0), 0.0) ** 2, starts)
    spread = np.sqrt(squares / np.where(counts, np.maximum(counts - 1, 1), np.nan))
    nearest = np.maximum(np.searchsorted(filled, np.arange(reach + 1), side="right") - 1, 0)
    mean, spread = (held(held(each)[::-1])[::-1][nearest] for each in (mean, spread))
    return mean, spread


def _locked_on(deviations: Floats, bins: Codes) -> Floats:
    """Nothing is judged along the head. Its second half, which is past threading, sets the level for the rest."""
    settled, judged = np.searchsorted(bins, [LOCK_ON_BINS, 2 * LOCK_ON_BINS])
    locked = np.zeros_like(deviations)
    if judged > settled:
        known = np.isfinite(level := deviations[settled:judged])
        counts = known.sum(axis=0)
        locked[judged:] = deviations[judged:] - np.nansum(level, axis=0) / np.where(counts, counts, np.nan)
    return locked


def order_distance(one: Mapping[str, Any], other: Mapping[str, Any]) -> float:
    sizes = [(one.get(name) or 0, other.get(name) or 0) for name in ("thickness_mm", "width_mm")]
    return sum(abs(math.log(a / b)) for a, b in sizes if a > 0 and b > 0)
