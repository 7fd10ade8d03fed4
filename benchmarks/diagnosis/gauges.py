"""Which metres the exit gauges read out of tolerance. It takes no reference coil."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from millbench.benchmarks.diagnosis.coverage import has_stopped
from millbench.benchmarks.diagnosis.strip import Strip
from millbench.benchmarks.diagnosis.summary import Stretch
from millbench.benchmarks.diagnosis.words import amount, channel_words, sentence
from millbench.records.coil import Coil
from millbench.records.importing.cutting import SHOWS_STRIP
from millbench.records.line import Line
from millbench.records.views.fdt_symptoms import OFF_SPEC_SHARE
from millbench.records.views.shape import END_SHARE
from millbench.records.views.temperature import cut_share, number_fact
from millbench.scenarios.plant.healthy import evenly_spaced
from millbench.simulator.spec import Tolerances

_SAMPLED_COILS = 9
_BRIDGED_SHARE = 0.03  # of the length: nobody cuts a shorter piece out from between two bad ones


@dataclass(frozen=True)
class _Kind:
    target: str | None  # the coil's fact; a wave's is zero
    tolerance: str
    low: str
    high: str
    smoothed_share: float = 0.01  # of the length, so that one noisy reading is no excursion
    least_share: float = OFF_SPEC_SHARE  # of the length: if less is out, that is minor


KINDS = {
    "thickness_mm": _Kind(
        "thickness_mm", "thickness_um", "too thin", "too thick", 0.002, 0.005
    ),  # a roll's mark is short
    "fdt_c": _Kind("fdt_target_c", "fdt_k", "too cold", "too hot"),
    "crown_um": _Kind("crown_target_um", "crown_um", "too little crown", "too much crown"),
    "flatness_iu": _Kind(None, "flatness_iu", "centre wave", "edge wave"),
    "quarter_wave_iu": _Kind(None, "flatness_iu", "coupled wave", "quarter wave"),
}


@dataclass(frozen=True)
class Gauge:
    channel: str
    readings: pd.Series  # smoothed, along the strip; NaN where the gauge saw none, or had stopped
    target: float
    tolerance: float
    stretches: Sequence[Stretch]

    @property
    def is_out(self) -> bool:
        return not all(each.minor for each in self.stretches)

    def outside(self, along: pd.Index) -> np.ndarray:
        """Whether the strip is bad at these places. Minor stretches are not."""
        is_out = np.interp(along, self.readings.index, (self.readings - self.target).abs() > self.tolerance) > 0.5
        within = [(along >= each.start) & (along <= each.end) for each in self.stretches if not each.minor]
        return np.asarray(is_out & np.any(within, axis=0))


def read_gauges(strip: Strip) -> list[Gauge]:
    """Those that have readings and a target."""
    tolerances, gauges = Tolerances().model_dump() | strip.line.tolerances, []
    for channel, kind in KINDS.items():
        target, tolerance = number_fact(strip.coil, kind.target) if kind.target else 0.0, tolerances[kind.tolerance]
        if channel == "thickness_mm":
            tolerance = max(tolerance / 1000, tolerances["thickness_share"] * target)
        if np.isfinite(target) and (readings := _smoothed(strip, channel, kind)).count() > 1:
            stretches = sorted(_stretches(strip, channel, readings - target, tolerance), key=lambda each: each.start)
            if sum(each.outside for each in stretches if not each.minor) < kind.least_share * strip.length:
                stretches = [each.model_copy(update={"minor": True}) for each in stretches]
            gauges.append(Gauge(channel, readings, target, tolerance, stretches))
    return gauges


def with_targets(line: Line, facts: Collection[str]) -> list[str]:
    """The gauges by which a plant that records these facts can judge its coils."""
    return [name for name, kind in KINDS.items() if name in line.channels and kind.target in (None, *facts)]


def unjudged(strip: Strip, gauges: Sequence[Gauge], usually_judged: Sequence[str]) -> Iterator[str]:
    for name in (name for name in usually_judged if name not in [gauge.channel for gauge in gauges]):
        target = KINDS[name].target
        lack = "a target" if target and np.isnan(number_fact(strip.coil, target)) else "readings"
        yield sentence(f"{channel_words(name)} is not judged, for lack of {lack}")


def standing_waves(line: Line, healthy: Sequence[Coil]) -> dict[str, str]:
    """Wave gauges that read out of tolerance on most healthy coils too, each with a sentence that says so.

    Such a gauge has an offset or another zero, so it cannot clear a coil or condemn one.
    """
    tolerances, found = Tolerances().model_dump() | line.tolerances, {}
    for channel, kind in KINDS.items():
        if kind.target is None and channel in line.channels:
            readings = (coil.signals[channel].dropna() for coil in healthy if channel in coil.signals)
            usual = pd.Series([each.median() for each in readings if len(each)], dtype=float).median()
            if abs(usual) > tolerances[kind.tolerance]:
                found[channel] = sentence(
                    f"{channel_words(channel)} is not judged, as it reads {amount(channel, usual)} on the reference "
                    "coils too. Check the gauge's zero and its tolerance"
                )
    return found


def by_trouble(gauges: Sequence[Gauge], minor: bool) -> dict[str, list[Stretch]]:
    """The longest first."""
    found: dict[str, list[Stretch]] = {}
    for each in (each for gauge in gauges for each in gauge.stretches if each.minor == minor):
        found.setdefault(each.trouble, []).append(each)
    return dict(sorted(found.items(), key=lambda item: -sum(each.outside for each in item[1])))


def unmet_tolerances(line: Line, healthy: Sequence[Coil]) -> dict[str, str]:
    """Gauges for which the line gives no tolerance, and on which most healthy coils miss the assumed one.

    That one is then not the plant's, and can condemn no coil. Each has a sentence that says so.
    """
    assumed = [name for name, kind in KINDS.items() if kind.target and kind.tolerance not in line.tolerances]
    sample = evenly_spaced(healthy, _SAMPLED_COILS) if assumed else []
    gauges = [gauge for coil in sample for gauge in read_gauges(Strip(line, coil))]
    missed = Counter(gauge.channel for gauge in gauges if gauge.is_out)
    return {
        name: sentence(
            f"{channel_words(name)} is not held to a tolerance, as the line gives none and the reference misses the "
            f"usual one too. Give {KINDS[name].tolerance} in the mapping's tolerances"
        )
        for name in assumed
        if 2 * missed[name] > len(sample)
    }


def bad_length(strip: Strip, gauges: Sequence[Gauge]) -> float:
    """A piece that is bad in two ways counts once."""
    along = pd.Index(np.linspace(0, strip.length, 2000))
    return strip.length * float(np.any([gauge.outside(along) for gauge in gauges], axis=0).mean())


def _smoothed(strip: Strip, channel: str, kind: _Kind) -> pd.Series:
    readings = strip.readings(channel)
    if readings.empty:
        return readings
    # An instrument steps between table and strip at either end.
    bar_mm, thickness_mm = (number_fact(strip.coil, name) for name in ("bar_mm", "thickness_mm"))
    cut = strip.length * cut_share(bar_mm, thickness_mm, strip.length if strip.unit == "m" else np.nan)
    readings = readings.where((readings > SHOWS_STRIP.get(channel, -np.inf)) & ~has_stopped(strip.line, readings))
    readings = readings[(readings.index > cut / 4) & (readings.index < strip.length - cut / 4)]
    width = max(1, round(kind.smoothed_share * len(readings)))
    return readings.rolling(width, min_periods=1, center=True).mean().where(readings.notna())


def _stretches(strip: Strip, channel: str, errors: pd.Series, tolerance: float) -> Iterator[Stretch]:
    along, values = errors.index.to_numpy(float), errors.to_numpy(float)
    edges = np.concatenate([[0.0], (along[1:] + along[:-1]) / 2, [strip.length]])
    for sign, trouble in ((-1, KINDS[channel].low), (1, KINDS[channel].high)):
        out = np.flatnonzero(sign * values > tolerance)
        for run in np.split(out, 1 + np.flatnonzero(np.diff(along[out]) > _BRIDGED_SHARE * strip.length)):
            if len(run):
                start, end = edges[run[0]], edges[run[-1] + 1]
                yield Stretch(
                    gauge=channel,
                    trouble=trouble,
                    start=start,
                    end=end,
                    outside=np.diff(edges)[run].sum(),
                    worst=sign * np.abs(values[run]).max(),
                    tolerance=tolerance,
                    minor=bool(end <= END_SHARE * strip.length or start >= (1 - END_SHARE) * strip.length),
                )
