"""One palette, as in a control room: calm greys, and colour only for what is abnormal or chosen."""

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

Option = dict[str, Any]
Tone = Literal["normal", "reference", "chosen", "warning", "alarm"]

INK, SOFT, RULE, BAND = "#1c2126", "#5c6670", "#dfe3e7", "#e9edf0"
COLOURS: dict[Tone, str] = {
    "normal": "#3f4a54",
    "reference": "#9aa4ad",
    "chosen": "#0072b2",
    "warning": "#c98500",
    "alarm": "#c62f1e",
}
FONT_PX = 12


def with_unit(name: str, unit: str) -> str:
    return f"{name} ({unit})" if unit else name


def base(trigger: Literal["axis", "item"]) -> Option:
    return {
        "animation": False,
        "textStyle": {"fontFamily": "system-ui, sans-serif", "fontSize": FONT_PX},
        "tooltip": {"trigger": trigger, "confine": True, "textStyle": {"fontSize": FONT_PX}},
    }


def axis(kind: Literal["value", "log", "time", "category"], label: str = "", *, upright: bool = False) -> Option:
    """The label of an upright axis lies above it, so that nobody has to tilt their head."""
    place = {"nameLocation": "end", "nameGap": 10} if upright else {"nameLocation": "middle", "nameGap": 26}
    return place | {
        "type": kind,
        "name": label,
        "nameMoveOverlap": False,
        "nameTextStyle": {"color": INK, "align": "left" if upright else "center"},
        "axisLine": {"onZero": False, "lineStyle": {"color": COLOURS["reference"]}},
        "axisLabel": {"color": SOFT, "hideOverlap": True},
        "splitLine": {"lineStyle": {"color": RULE}},
    }


def numbers(values: ArrayLike) -> list[float | None]:
    """To six digits. JSON has no NaN, and ECharts leaves a gap at a null."""
    floats = np.asarray(values, float)
    return [float(f"{value:.6g}") if known else None for value, known in zip(floats, np.isfinite(floats), strict=True)]
