"""A table of numbers in shades: pale is calm, and dark is bad."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from millbench.benchmarks.output.charts.style import INK, Option, axis, base, numbers

SHADES = ("#f5f7f8", "#f3d9bf", "#e8806c")  # black text reads on all, so it survives a print without backgrounds
_ROW_PX, _MOST_LABELLED_COLUMNS = 24, 14


def shade(badness: float) -> str:
    """From 0 to 1, for a heat map that is a table."""
    place = min(max(badness, 0.0), 1.0) * (len(SHADES) - 1)
    below = min(int(place), len(SHADES) - 2)
    pairs = zip(*(bytes.fromhex(colour[1:]) for colour in SHADES[below : below + 2]), strict=True)
    return "#" + bytes(round(pale + (place - below) * (dark - pale)) for pale, dark in pairs).hex()


def heat_map(
    rows: Sequence[str],
    columns: Sequence[str],
    values: ArrayLike,
    label: str,
    *,
    calm: float = 0.0,
    worst: float | None = None,
) -> Option:
    """``values`` is rows by columns. Shades run from ``calm`` to ``worst``, by default the largest value."""
    table = np.asarray(values, float).reshape(len(rows), len(columns))
    worst = float(table[np.isfinite(table)].max(initial=calm + 1e-9)) if worst is None else worst
    cells = [
        {"name": f"{rows[row]}, {columns[column]}", "value": [column, row, float(f"{value:.3g}")]}
        for row in range(len(rows))
        for column, value in enumerate(numbers(table[row]))
        if value is not None
    ]
    upright: Option = axis("category") | {"data": list(rows), "inverse": True}
    upright["axisLabel"] |= {"interval": 0, "color": INK, "width": 240, "overflow": "truncate"}
    return base("item") | {
        "heightPx": 80 + _ROW_PX * len(rows),
        "grid": {"left": 8, "right": 16, "top": 28, "bottom": 48},
        "xAxis": axis("category") | {"data": list(columns), "position": "top"},
        "yAxis": upright,
        "visualMap": {
            "min": min(calm, worst),
            "max": max(calm, worst),
            "inRange": {"color": list(SHADES if worst > calm else reversed(SHADES))},
            "text": [f"{max(calm, worst):.3g}", f"{label}:  {min(calm, worst):.3g}"],
            "orient": "horizontal",
            "left": "center",
            "bottom": 0,
            "itemWidth": 12,
        },
        "series": [
            {
                "type": "heatmap",
                "name": label,
                "data": cells,
                "progressive": 0,
                "label": {"show": len(columns) <= _MOST_LABELLED_COLUMNS, "color": INK},
                "itemStyle": {"borderColor": "#fff", "borderWidth": 1},
            }
        ],
    }
