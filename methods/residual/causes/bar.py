"""Indicators of the bar's heat, from the furnace record to the entry pyrometer. One fault moves each."""

from collections.abc import Sequence
from math import nan

import numpy as np
from scipy.ndimage import uniform_filter1d

from millbench.methods.residual.causes.pooling import Indicator, Indicators
from millbench.methods.temperature.balances import balances, force_channels
from millbench.records.channels import ENTRY_CHANNELS
from millbench.records.coil import Coil
from millbench.records.line import Line
from millbench.records.views.alignment import SEES_STRIP_C
from millbench.records.views.temperature import CURVE_POINTS, HEAD, number_fact, temperature_view

KELVIN = 273.15
_FURNACE_TIME, _FURNACE_HEAT = Indicator("furnace time"), Indicator("furnace exit temperature")
_BAR_HEAT, _SKID_MARKS = Indicator("bar temperature between skid marks"), Indicator("skid marks", None, "depth")
OF_THE_SLAB = (_FURNACE_TIME, _FURNACE_HEAT, _BAR_HEAT, _SKID_MARKS)  # these go with its thickness and its charging
_TIP = slice(0, CURVE_POINTS // 40)
_SMOOTHING_POINTS = 5
_DIP_PARTS = 4  # each is longer than the pitch of the skids, so each has a mark
_LEAST_K = 0.1  # keeps the logarithm of a curve that never moved


def bar_pyrometer(good: Sequence[Coil]) -> str:
    """One for all coils: the two read so differently that neither can stand in for the other on a single coil."""
    seen = sum("rdt_c" in coil.signals and coil.signals["rdt_c"].max() > SEES_STRIP_C for coil in good)
    return "rdt_c" if 2 * seen > len(good) else "fet_c"


def bar_indicators(line: Line, coil: Coil, pyrometer: str) -> Indicators:
    view = temperature_view(line, coil, force_channels(line))
    rdt_c, fet_c = (view.curves.get(name, np.full(CURVE_POINTS, nan)) for name in ENTRY_CHANNELS)
    bar_c = uniform_filter1d(rdt_c if pyrometer == "rdt_c" else fet_c, _SMOOTHING_POINTS)
    body_c = bar_c[HEAD.stop :]
    marks_c, cool_c, warm_c = np.quantile(body_c, [0.1, 0.3, 0.85])
    lows_c = np.sort([part.min() for part in np.array_split(body_c, _DIP_PARTS)])
    # By the fourth-power law, this grows as the time on the table, whatever the bar's heat.
    exposure = ((fet_c + KELVIN) ** -3 - (rdt_c + KELVIN) ** -3) * 1e9
    error_k = view.curves["fdt_c"] - number_fact(coil, "fdt_target_c")
    weighed, furnace_min = balances(line, coil, view), number_fact(coil, "furnace_time_min")
    return {
        _FURNACE_TIME: np.log(furnace_min) if furnace_min > 0 else nan,
        _FURNACE_HEAT: number_fact(coil, "furnace_exit_c"),
        _BAR_HEAT: warm_c,
        _SKID_MARKS: np.log(warm_c - cool_c + _LEAST_K),
        Indicator("chill of the head", None, "depth"): np.maximum(marks_c - bar_c[_TIP].mean(), 0.0),
        Indicator("lone dip in the bar", None, "depth"): lows_c[-2] - lows_c[0],
        Indicator("exposure on the table"): np.quantile(exposure[: CURVE_POINTS // 3], 0.25),
        Indicator("first stand's force against the entry pyrometer"): weighed["first_stand_warmth_k"],
        Indicator("last stands' forces against the exit pyrometer"): weighed["exit_disagreement_k"],
        Indicator("spray commands against the set-up"): weighed["extra_water_m3h"],
        Indicator("FDT"): error_k.mean(),
        Indicator("FDT", None, "step"): error_k.mean() - error_k[: HEAD.stop // 2].mean(),
    }
