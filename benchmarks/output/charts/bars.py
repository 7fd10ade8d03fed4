"""Bars that lie on their side, so that long names stay legible."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from millbench.benchmarks.output.charts.style import COLOURS, INK, Option, Tone, axis, base, numbers

_BAR_PX = 26


def bars(names: Sequence[str], values: ArrayLike, label: str, tones: Mapping[str, Tone] | None = None) -> Option:
    """From the top down, in the order given. ``label`` names the values and their unit, and ``tones`` go by name."""
    names_axis: Option = axis("category") | {"data": list(names), "inverse": True, "axisTick": {"show": False}}
    names_axis["axisLabel"] |= {"color": INK, "interval": 0, "width": 240, "overflow": "truncate"}
    data = [
        {"name": name, "value": value, "itemStyle": {"color": COLOURS[(tones or {}).get(name, "reference")]}}
        for name, value in zip(names, numbers(values), strict=True)
    ]
    return base("item") | {
        "heightPx": 60 + _BAR_PX * max(len(names), 1),
        "grid": {"left": 8, "right": 24, "top": 8, "bottom": 46},
        "xAxis": axis("value", label),
        "yAxis": names_axis,
        "series": [{"type": "bar", "name": label, "barMaxWidth": 18, "data": data}],
    }


def pareto(counts: Mapping[str, float], label: str) -> Option:
    """The largest first. Beside each bar stands the share of the whole that it and those above it make up."""
    names = sorted(counts, key=lambda name: -counts[name])
    values = np.array([counts[name] for name in names], float)
    option = bars(names, values, label)
    shares = values.cumsum() / (values.sum() or 1)
    for bar, value, share in zip(option["series"][0]["data"], values, shares, strict=True):
        text = f"{value:,.6g} ({100 * share:.0f} % so far)"
        bar["label"] = {"show": True, "position": "right", "color": INK, "formatter": text}
    option["grid"]["right"] = 130
    option["xAxis"]["minInterval"] = int((values == values.round()).all())
    return option
