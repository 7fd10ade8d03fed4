"""Curves against time, metres or any other number, with their tolerance band, limits and marked spans."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from millbench.benchmarks.output.charts.style import BAND, COLOURS, SOFT, Option, Tone, axis, base, numbers
from millbench.records.arrays import Floats

Style = Literal["line", "dashed", "steps", "dots"]
Look = tuple[Tone, Style]

MOST_POINTS = 2000  # of a line
_PANEL_PX, _TITLE_PX, _LEGEND_PX, _AXIS_PX, _SLIDER_PX = 120, 40, 24, 46, 38


@dataclass(frozen=True)
class Curve:
    """``x`` may hold dates, which are shown as the clock of their own time zone reads."""

    name: str
    x: ArrayLike
    y: ArrayLike
    tone: Tone = "normal"  # a normal curve turns red outside its band and above its limit
    style: Style = "line"
    labels: Sequence[str] = ()  # of dots: what the tooltip calls each, and the ``name`` of a click on it


@dataclass(frozen=True)
class Limit:
    name: str
    value: float
    alarms_above: bool = True  # False for a mere line, such as a target


@dataclass(frozen=True)
class Span:
    start: float | datetime
    end: float | datetime
    name: str = ""
    tone: Tone = "alarm"


@dataclass(frozen=True)
class Panel:
    y_label: str  # with its unit
    curves: Sequence[Curve]
    band: tuple[float, float] | None = None  # the tolerance
    limits: Sequence[Limit] = ()
    spans: Sequence[Span] = ()
    y_range: tuple[float, float] | None = None  # by default, whatever shows the curves, band and limits
    log: bool = False


def trend(
    curves: Sequence[Curve],
    x_label: str,
    y_label: str,
    *,
    band: tuple[float, float] | None = None,
    limits: Sequence[Limit] = (),
    spans: Sequence[Span] = (),
    y_range: tuple[float, float] | None = None,
    log: bool = False,
    zoom: bool = True,
) -> Option:
    """One panel, which fills whatever height it is given."""
    return trends([Panel(y_label, curves, band, limits, spans, y_range, log)], x_label, zoom=zoom)


def trends(panels: Sequence[Panel], x_label: str, *, zoom: bool = True, panel_px: int = _PANEL_PX) -> Option:
    """Panels above each other, with one x axis, pointer and zoom. ``heightPx`` is the height that they need."""
    curves = [curve for panel in panels for curve in panel.curves]
    dated = any(_is_dated(curve.x) for curve in curves)
    xs = np.concatenate([np.empty(0), *(_across(curve.x) for curve in curves)])
    xs = xs[np.isfinite(xs)]
    ends = (float(xs.min()), float(xs.max())) if len(xs) else (0.0, 1.0)
    shared = {each.name: _key(each) for panel in panels if len(panel.curves) > 1 for each in panel.curves if each.name}
    top, bottom, pitch = _LEGEND_PX * bool(shared), _AXIS_PX + _SLIDER_PX * zoom, panel_px + _TITLE_PX
    only_dots = all(curve.style == "dots" for curve in curves)
    option: Option = base("item" if only_dots else "axis") | {
        "heightPx": top + len(panels) * pitch + bottom + 50 * (len(panels) == 1),
        "useUTC": True,
        "axisPointer": {"link": [{"xAxisIndex": "all"}]},
        "legend": {"show": bool(shared), "data": list(shared.values()), "type": "scroll", "top": 0, "right": 16},
        **{key: [] for key in ("grid", "xAxis", "yAxis", "series", "visualMap")},
    }
    for place, panel in enumerate(panels):
        last = place == len(panels) - 1
        grid = {"left": 58, "right": 20, "top": top + place * pitch + _TITLE_PX - 10, "outerBoundsMode": "none"}
        option["grid"].append(grid | ({"bottom": bottom} if last else {"height": panel_px}))
        across: Option = axis("time" if dated else "value", x_label if last else "") | {
            "gridIndex": place,
            "scale": True,
        }
        across["axisLabel"]["show"], across["splitLine"]["show"] = last, False
        if dated:
            across["axisLabel"]["formatter"] = dict.fromkeys(("year", "month", "day"), "{d} {MMM} {yyyy}")
        if len(panels) > 1 or not only_dots:
            _fix_ends(across, *ends)
        option["xAxis"].append(across)
        option["yAxis"].append(_upright(panel) | {"gridIndex": place})
        axes = {"xAxisIndex": place, "yAxisIndex": place}
        for curve in panel.curves:
            if curve.tone == "normal" and (colouring := _red_outside(panel, curve)):
                option["visualMap"].append(colouring | {"seriesIndex": len(option["series"])})
            option["series"].append(_series(curve, panel.log) | axes)
        option["series"].append(_marks(panel, ends[0]) | axes)
    if zoom:
        option["dataZoom"] = [_slider(len(panels))]
    return option


def _is_dated(x: ArrayLike) -> bool:
    return isinstance(pd.Index(x), pd.DatetimeIndex)


def _across(x: ArrayLike) -> Floats:
    if _is_dated(x):
        return np.asarray((pd.Index(x).tz_localize(None) - pd.Timestamp(0)) / pd.Timedelta(milliseconds=1), float)
    return np.asarray(x, float)


def _key(curve: Curve) -> Option:
    """Without a dot on a line, which would hide its dashes."""
    return {"name": curve.name, "itemStyle": {"opacity": int(curve.style == "dots")}}


def _fix_ends(fixed: Option, low: float, high: float) -> None:
    """Only a round end gets a label."""
    fixed |= {"min": low, "max": high}
    is_round = [end == float(f"{end:.1g}") for end in (low, high)]
    fixed["axisLabel"] |= {"showMinLabel": is_round[0], "showMaxLabel": is_round[1]}


def _upright(panel: Panel) -> Option:
    upright = axis("log" if panel.log else "value", panel.y_label, upright=True) | {"scale": True, "splitNumber": 3}
    if panel.limits:
        upright["boundaryGap"] = [0, "20%"]  # room for a limit's name
    if panel.y_range and np.isfinite(panel.y_range).all() and panel.y_range[0] < panel.y_range[1]:
        _fix_ends(upright, *map(float, panel.y_range))
    return upright


def peaks(y: Floats, most: int = MOST_POINTS) -> NDArray[np.intp]:
    """About ``most`` places: the lowest and highest of each stretch, and its first gap. No spike is lost."""
    if len(y) <= most:
        return np.arange(len(y))
    width = -(-2 * len(y) // most)
    stretches = np.pad(y, (0, -len(y) % width), mode="edge").reshape(-1, width)
    gaps = np.isnan(stretches)
    kept = np.where(gaps, np.inf, stretches).argmin(1), np.where(gaps, -np.inf, stretches).argmax(1), gaps.argmax(1)
    starts = width * np.arange(len(stretches))
    return np.unique(
        np.concatenate([[0, len(y) - 1], starts + kept[0], starts + kept[1], (starts + kept[2])[gaps.any(1)]])
    )


def _series(curve: Curve, log: bool) -> Option:
    x, y = _across(curve.x), np.asarray(curve.y, float)
    y = np.where(y > 0, y, np.nan) if log else y
    kept = np.arange(len(y)) if curve.style == "dots" else peaks(y)
    kept = kept[np.isfinite(x[kept])]
    points = [list(point) for point in zip(x[kept].round(4).tolist(), numbers(y[kept]), strict=True)]
    series: Option = {"name": curve.name, "color": COLOURS[curve.tone], "emphasis": {"disabled": True}, "data": points}
    if curve.style == "dots":
        if len(curve.labels):
            series["data"] = [{"name": curve.labels[at], "value": xy} for at, xy in zip(kept, points, strict=True)]
        return series | {"type": "scatter", "symbolSize": 7 if len(y) < 300 else 4, "progressive": 0}
    return series | {
        "type": "line",
        "symbol": "none",
        "step": curve.style == "steps" and "end",
        "z": 2 if curve.tone == "reference" else 3,
        "lineStyle": {"width": 1.4, "type": "dashed" if curve.style == "dashed" else "solid"},
    }


def _red_outside(panel: Panel, curve: Curve) -> Option | None:
    lows = [panel.band[0]] if panel.band else []
    highs = [*(panel.band or ())[1:], *(limit.value for limit in panel.limits if limit.alarms_above)]
    y = np.asarray(curve.y, float)
    y = y[np.isfinite(y) & ((y > 0) | (not panel.log))]
    if not highs or not len(y) or not np.isfinite([*lows, *highs]).all():
        return None
    # ECharts cannot colour a line by a piece with an open end.
    least = min(y.min(), *highs)
    calm = {"gte": float(lows[0] if lows else least - abs(least) / 2 - (not panel.log)), "lte": float(min(highs))}
    return {
        "type": "piecewise",
        "show": False,
        "dimension": 1,
        "pieces": [calm | {"color": COLOURS["normal"]}],
        "outOfRange": {"color": COLOURS["alarm"]},
    }


def _marks(panel: Panel, x: float) -> Option:
    """Its unseen points stretch the axis over the band and the limits."""
    limits = [limit for limit in panel.limits if np.isfinite(limit.value)]
    band = [float(edge) for edge in panel.band] if panel.band and np.isfinite(panel.band).all() else []
    areas: list[list[Option]] = []
    if band:
        areas.append([{"yAxis": band[0], "itemStyle": {"color": BAND, "opacity": 0.8}}, {"yAxis": band[1]}])
    for span in panel.spans:
        start, end = _across(pd.Index([span.start, span.end])).tolist()
        shade = {"color": COLOURS[span.tone], "opacity": 0.14, "borderWidth": 1, "borderColor": COLOURS[span.tone]}
        areas.append([{"name": span.name, "xAxis": start, "itemStyle": shade}, {"xAxis": end}])
    lines = [*(("", edge) for edge in band), *((limit.name, float(limit.value)) for limit in limits)]
    top = max((limit.value for limit in limits), default=None)
    return {
        "type": "scatter",
        "symbolSize": 0,
        "silent": True,
        "z": 1,
        "tooltip": {"show": False},
        "data": [[x, value] for _, value in lines],
        "markArea": {"z": 1, "label": {"position": "insideTopLeft", "color": SOFT, "opacity": 1}, "data": areas},
        "markLine": {
            "symbol": "none",
            "precision": -1,
            "lineStyle": {"color": SOFT, "type": "dashed", "width": 1},
            "label": {"formatter": "{b}", "color": SOFT, "textBorderColor": "#fff", "textBorderWidth": 3},
            "data": [
                {
                    "name": name,
                    "yAxis": value,
                    "label": {"position": "insideStartTop" if value == top else "insideStartBottom"},
                }
                for name, value in lines
            ],
        },
    }


def _slider(panels: int) -> Option:
    return {
        "type": "slider",
        "xAxisIndex": list(range(panels)),
        "filterMode": "none",
        "bottom": 10,
        "height": 22,
        "moveHandleSize": 5,
        "showDetail": False,
        "showDataShadow": False,
        "borderColor": COLOURS["reference"],
        "fillerColor": "rgba(92, 102, 112, 0.15)",
        "handleStyle": {"borderColor": SOFT},
        "moveHandleStyle": {"color": COLOURS["reference"]},
    }
