"""A coil's channels as the shared trend chart, with their tolerance, command, set-up and twin."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from millbench.benchmarks.diagnosis.usual import command_of
from millbench.benchmarks.output.charts import Curve, Limit, Option, Panel, Span, trends
from millbench.benchmarks.output.charts.trends import peaks
from millbench.live.room.strip import Strip
from millbench.live.room.words import channel_label
from millbench.records.arrays import Floats
from millbench.records.channels import stand_of

SCORE = "detector score"  # no channel's name has a space
_MOST_POINTS, _MOST_SPANS = 500, 20  # as the chart is sent again and again
_BITE_S = 0.7


def strip_trends(
    strip: Strip, channels: Sequence[str], by_metres: bool = False, twin: Strip | None = None, small: bool = False
) -> Option:
    by_metres = by_metres and strip.axis.unit == "m"
    panels = [_scores(strip, by_metres) if name == SCORE else _panel(strip, name, by_metres, twin) for name in channels]
    return trends(panels, "From the head (m)" if by_metres else "Since the bite (s)", zoom=not small, panel_px=100)


def _panel(strip: Strip, channel: str, by_metres: bool, twin: Strip | None) -> Panel:
    def curve(name: str, source: Strip, of: str) -> Curve:
        values = source.readings(of)
        return _thinned(name, *(source.along(values, source.time_s, of) if by_metres else (source.time_s, values)))

    command = command_of(channel)
    curves, bodies = [curve("Measured", strip, channel)], [_body(strip, channel)]
    if twin:
        curves.insert(0, replace(curve("Twin, without the fault", twin, channel), tone="chosen"))
        bodies.append(_body(twin, channel))
    elif command != channel and command in strip.coil.signals:
        curves.append(replace(curve("Command", strip, command), tone="reference"))
        bodies.append(_body(strip, command))
    set_up = strip.fact(channel.replace("_", "_setup_", 1)) if channel.endswith("_force_kn") else None
    limits = [] if set_up is None else [Limit("Set-up", set_up, alarms_above=False)]
    y_range = None
    if stand_of(channel) and len(shown := np.concatenate([*bodies, [limit.value for limit in limits]])):
        margin = 0.15 * np.ptp(shown)
        y_range = shown.min() - margin, shown.max() + margin
    return Panel(channel_label(strip.line, channel), curves, strip.band(channel), limits, y_range=y_range)


def _body(strip: Strip, channel: str) -> Floats:
    """The bite and the tail-out would set the scale, and flatten all between."""
    known = np.isfinite(values := strip.readings(channel))
    if not len(time_s := strip.time_s[known]):
        return values[known]
    end_s = np.inf if known[-1] and strip.is_rolling else time_s[-1] - _BITE_S
    return np.compress((time_s > time_s[0] + _BITE_S) & (time_s <= end_s), values[known])


def _scores(strip: Strip, by_metres: bool) -> Panel:
    """By metres, a score stands at the strip that was then in the first stand."""
    x, score, alarm = strip.scores.T
    if by_metres:
        (x, score), (_, alarm) = (strip.along(each, x, None) for each in (score, alarm))
    starts, ends = np.flatnonzero(np.diff(alarm, prepend=0, append=0)).reshape(-1, 2).T
    longest = np.argsort(starts - ends, kind="stable")[:_MOST_SPANS]
    spans = [Span(float(x[starts[each]]), float(x[ends[each] - 1])) for each in longest]
    label = "Detector score, shaded in alarm" if len(x) else "Detector score: none for this coil"
    return Panel(label, [_thinned("Score", x, score)], spans=spans, log=bool(len(x) and score.max() > 20))


def _thinned(name: str, x: Floats, y: Floats) -> Curve:
    kept = peaks(y, _MOST_POINTS)
    return Curve(name, x[kept], y[kept])
