"""The variables that bear on finishing temperature, as in Tables 1 and 2 of the temperature paper.

A seven-stand mill has 31 head features and 9 curves. What a plant does not record is NaN among the features, and is
left out of the curves.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from math import isfinite, nan

import numpy as np

from millbench.records.arrays import Floats
from millbench.records.channels import ENTRY_CHANNELS
from millbench.records.coil import Coil
from millbench.records.errors import InputError
from millbench.records.gaps import SHORT_GAP_S, held
from millbench.records.line import Line
from millbench.records.views.alignment import PYROMETERS, SEES_STRIP_C, Tracking, place_of

CURVE_POINTS = 549  # as in the paper's case
HEAD = slice(0, round(0.15 * CURVE_POINTS))  # long enough to hold the first skid mark
TAIL = slice(CURVE_POINTS - HEAD.stop, CURVE_POINTS)
CUT_BAR_M = 1.0  # Eq. 5: what is cut from each end of the strip was this much of the transfer bar
USUAL_CUT_SHARE, LARGEST_CUT_SHARE = 0.02, 0.1  # the first is for a coil whose elongation or length is not known
LEAST_SAMPLES = 10
_THREADING = slice(0, round(0.02 * CURVE_POINTS))
_BREAK_SHARES = np.linspace(0.1, 0.9, 17)
_HEAD_STATISTICS: dict[str, Callable[..., float]] = {
    "range_k": np.ptp,
    "mean_c": np.mean,
    "max_c": np.max,
    "min_c": np.min,
    "std_k": np.std,
}
_SPEED_FEATURES = (
    "thread_speed_mps",
    "acceleration1_mps2",
    "acceleration2_mps2",
    "acceleration1_time_s",
    "acceleration2_time_s",
)


class NoStripError(InputError):
    """The coil never reached the exit pyrometer, as after a cobble."""


@dataclass(frozen=True)
class TemperatureView:
    head: dict[str, float]
    curves: dict[str, Floats]  # by channel: ``CURVE_POINTS`` equal lengths of the strip, without its cut ends


def curve_channels(stand_count: int) -> list[str]:
    return [*ENTRY_CHANNELS, f"f{stand_count}_speed_mps", *(f"isc{span}_flow_m3h" for span in range(1, stand_count))]


def head_feature_names(stand_count: int) -> list[str]:
    return [
        *(f"{place}_head_{statistic}" for place in ("rdt", "fet") for statistic in _HEAD_STATISTICS),
        "furnace_exit_c",
        "furnace_time_min",
        *(f"isc{span}_{feature}" for feature in ("deviation_m3h", "flow_pct") for span in range(1, stand_count)),
        "entry_descaler_on",
        "exit_descaler_on",
        *_SPEED_FEATURES,
    ]


def number_fact(coil: Coil, name: str) -> float:
    """NaN if the plant did not record it."""
    value = coil.facts.get(name)
    try:
        return nan if value is None else float(value)
    except (TypeError, ValueError):
        raise InputError(f"Coil {coil.id!r}: its {name} is {value!r}. Give a number, or leave it empty.") from None


def temperature_view(line: Line, coil: Coil, more_curves: Iterable[str] = ()) -> TemperatureView:
    """Beside the paper's curves it has ``fdt_c``, the sprays' commands, ``time_s`` and any ``more_curves``."""
    spans = range(1, line.stand_count)
    commands = (f"isc{span}_command_m3h" for span in spans)
    curves = strip_curves(line, coil, [*curve_channels(line.stand_count), *commands, *more_curves])
    head = dict.fromkeys(head_feature_names(line.stand_count), nan)
    for place in ("rdt", "fet"):
        if (curve := curves.get(f"{place}_c")) is not None:
            head |= {f"{place}_head_{name}": float(of(curve[HEAD])) for name, of in _HEAD_STATISTICS.items()}
    head |= {name: number_fact(coil, name) for name in ("furnace_exit_c", "furnace_time_min")}
    for span in spans:
        flow, command = f"isc{span}_flow_m3h", f"isc{span}_command_m3h"
        if flow in curves and command in curves:
            head[f"isc{span}_deviation_m3h"] = float(np.mean(curves[flow][HEAD] - curves[command][HEAD]))
        if flow in curves and flow in line.limits:
            head[f"isc{span}_flow_pct"] = 100 * float(np.mean(curves[flow][HEAD])) / line.limits[flow][1]
    if isfinite(headers := number_fact(coil, "descaler_headers")):
        head |= {"entry_descaler_on": float(headers >= 1), "exit_descaler_on": float(headers >= 2)}
    if (speed_mps := curves.get(f"f{line.stand_count}_speed_mps")) is not None:
        head |= zip(_SPEED_FEATURES, _speed_features(curves["time_s"], speed_mps), strict=True)
    return TemperatureView(head, curves)


def strip_curves(line: Line, coil: Coil, channels: Iterable[str] = ()) -> dict[str, Floats]:
    """``fdt_c``, its ``time_s``, and those of the channels that were recorded, by share of the strip's length."""
    tracking = Tracking(line, coil)
    recorded = [channel for channel in dict.fromkeys(channels) if channel in coil.signals and channel != "fdt_c"]
    carried = ["fdt_c", *(channel for channel in recorded if channel not in ENTRY_CHANNELS)]
    rows = tracking.rows({channel: place_of(line, channel) for channel in carried})
    passing = _passage(rows.values[:, 0], line)
    if np.count_nonzero(rows.values[:, 0] > SEES_STRIP_C) < LEAST_SAMPLES:
        raise NoStripError(
            f"Coil {coil.id!r}: fdt_c shows no strip: fewer than {LEAST_SAMPLES} readings are above "
            f"{SEES_STRIP_C:g} C. Give a coil that reached the exit pyrometer."
        )
    along = dict(zip(carried, rows.values[passing].T, strict=True)) | {"time_s": tracking.time_s[rows.arrival[passing]]}
    speed = f"f{line.stand_count}_speed_mps"
    length_m = nan
    if speed in coil.signals:
        speed_mps = held(tracking.recorded(speed), 0.0)[rows.arrival[passing]]
        length_m = float(np.sum(speed_mps[1:] * np.diff(along["time_s"])))
    cut = cut_share(number_fact(coil, "bar_mm"), number_fact(coil, "thickness_mm"), length_m)
    curves = {name: _resampled(name, rows.position_m[passing], values, cut) for name, values in along.items()}
    # An entry pyrometer marks the ends of the bar itself, so it needs no stand's force to be in step with the exit.
    for channel in (channel for channel in ENTRY_CHANNELS if channel in recorded):
        rows = tracking.rows({channel: 1})
        passing = _passage(rows.values[:, 0], line)
        curves[channel] = _resampled(channel, rows.position_m[passing], rows.values[passing, 0], cut)
    return {name: curve for name, curve in curves.items() if curve is not None}


def cut_share(bar_mm: float, thickness_mm: float, length_m: float) -> float:
    """Of the strip's length, at each end, where the instruments step between table and strip."""
    if not (bar_mm > 0 and thickness_mm > 0 and length_m > 0):
        return USUAL_CUT_SHARE
    return min(CUT_BAR_M * bar_mm / thickness_mm / length_m, LARGEST_CUT_SHARE)


def _passage(readings_c: Floats, line: Line) -> slice:
    """The rows from the first to the last sight of strip. A short gap at either end hides strip too."""
    if not len(seen := np.flatnonzero(readings_c > SEES_STRIP_C)):
        return slice(0, 0)
    read = np.flatnonzero(np.isfinite(readings_c))
    gaps = seen[0] - read[read < seen[0]].max(initial=-1), read[read > seen[-1]].min(initial=len(readings_c)) - seen[-1]
    head, tail = (steps - 1 if steps * line.sample_period_s <= SHORT_GAP_S else 0 for steps in gaps)
    return slice(seen[0] - head, seen[-1] + 1 + tail)


def _resampled(channel: str, position_m: Floats, values: Floats, cut: float) -> Floats | None:
    """The mean over each length, so that fast sampling lowers the noise and does not alias. Gaps are bridged."""
    known = np.isfinite(values)
    if channel in PYROMETERS:
        known &= values > SEES_STRIP_C
    if known.sum() < LEAST_SAMPLES or position_m[-1] <= position_m[0]:
        return None
    if not known.all():
        values = np.interp(position_m, position_m[known], values[known])
    shares = (position_m - position_m[0]) / (position_m[-1] - position_m[0])
    areas = np.concatenate([[0.0], np.cumsum(np.diff(shares) * (values[1:] + values[:-1]) / 2)])
    edges = np.linspace(cut, 1 - cut, CURVE_POINTS + 1)
    means: Floats = np.diff(np.interp(edges, shares, areas)) / (edges[1] - edges[0])
    return means


def _speed_features(time_s: Floats, speed_mps: Floats) -> tuple[float, ...]:
    """The two accelerations and their times are those of the bent line that fits the speed best."""
    since_s = time_s - time_s[0]
    breaks_s = _BREAK_SHARES * since_s[-1]
    first_s = np.minimum(since_s, breaks_s[:, None])
    designs = np.stack([np.ones_like(first_s), first_s, since_s - first_s], axis=1)  # breaks x 3 x points
    moments = designs @ speed_mps
    fits = (np.linalg.pinv(designs @ designs.transpose(0, 2, 1), hermitian=True) @ moments[..., None])[..., 0]
    best = int(np.argmax((fits * moments).sum(axis=1)))
    features = (speed_mps[_THREADING].mean(), *fits[best, 1:], breaks_s[best], since_s[-1] - breaks_s[best])
    return tuple(map(float, features))
