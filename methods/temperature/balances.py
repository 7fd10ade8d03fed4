"""Balances beyond the paper's, each of which sets one reading against another that should agree with it."""

from math import nan

import numpy as np

from millbench.records.arrays import Floats
from millbench.records.coil import Coil
from millbench.records.line import Line
from millbench.records.views.temperature import CURVE_POINTS, HEAD, TAIL, TemperatureView, number_fact

BALANCES = (
    "table_loss_k",
    "fet_scatter_k",
    "skid_ripple_k",
    "head_chill_k",
    "lone_dip_ratio",
    "thread_speed_ratio",
    "speed_gain_mps",
    "worst_spray_shortfall_m3h",
    "usual_spray_shortfall_m3h",
    "worst_spray_excess_m3h",
    "extra_water_m3h",
    "first_stand_warmth_k",
    "exit_disagreement_k",
)
# By Misaka's flow stress near 950 C, the force falls by this share for each kelvin, and grows with this power of speed.
FORCE_SHARE_PER_K, FORCE_SPEED_EXPONENT = 0.0022, 0.13
_TIP = slice(0, CURVE_POINTS // 30)
_LATE = slice(CURVE_POINTS * 3 // 4, CURVE_POINTS * 9 // 10)  # after most onsets, and before the tensions are lost
_LATE_STANDS = 3
_VALVE_LAG_SHARE = 0.04  # of the largest command: a sound valve, 2 s behind on a coil of 50 s, can trail by this much


def force_channels(line: Line) -> list[str]:
    return [f"f{stand}_force_kn" for stand in (1, *_late_stands(line))]


def balances(line: Line, coil: Coil, view: TemperatureView) -> dict[str, float]:
    """NaN where a channel or a fact of the set-up is missing. The view must hold the ``force_channels``."""

    def curve(channel: str) -> Floats:
        return view.curves.get(channel, np.full(CURVE_POINTS, nan))

    def warmth_k(stands: range) -> float:
        """How much hotter than in the set-up the strip would have to be, to need these forces."""
        if not line.stand_count:
            return nan
        force_kn = sum(curve(f"f{stand}_force_kn")[_LATE].mean() for stand in stands)
        ratio = force_kn / sum(number_fact(coil, f"f{stand}_setup_force_kn") for stand in stands)
        faster = speed_mps[_LATE].mean() / setup_mps
        return float(FORCE_SPEED_EXPONENT * np.log(faster) - np.log(ratio)) / FORCE_SHARE_PER_K

    rdt_c, fet_c, speed_mps = curve("rdt_c"), curve("fet_c"), curve(f"f{line.stand_count}_speed_mps")
    setup_mps = np.float64(number_fact(coil, f"f{line.stand_count}_setup_speed_mps"))
    spans = [span for span in range(1, line.stand_count) if f"isc{span}_flow_m3h" in view.curves] or [1]
    flows, commands = (np.array([curve(f"isc{span}_{what}_m3h") for span in spans]) for what in ("flow", "command"))
    shortfalls_m3h = (commands - flows).mean(axis=1)
    shortfalls_m3h[np.abs(shortfalls_m3h) < _VALVE_LAG_SHARE * commands.max()] = 0.0
    cool_c, warm_c = np.quantile(rdt_c, [0.25, 0.75])
    loss_k, along = rdt_c - fet_c, np.linspace(-1, 1, CURVE_POINTS)
    warmer_entry_k = fet_c[_LATE].mean() - number_fact(coil, "setup_fet_c")
    hotter_exit_k = curve("fdt_c")[_LATE].mean() - number_fact(coil, "fdt_target_c")
    with np.errstate(divide="ignore", invalid="ignore"):  # a dead channel gives no balance
        found = {
            "table_loss_k": np.quantile(loss_k, 0.25),
            "fet_scatter_k": np.std(loss_k - along * (along @ loss_k) / (along @ along)),
            "skid_ripple_k": warm_c - cool_c,
            "head_chill_k": warm_c - rdt_c[_TIP].mean(),
            "lone_dip_ratio": (cool_c - rdt_c[HEAD.stop :].min()) / (warm_c - cool_c),
            "thread_speed_ratio": view.head["thread_speed_mps"] / setup_mps,
            "speed_gain_mps": speed_mps[TAIL].mean() - speed_mps[HEAD].mean(),
            "worst_spray_shortfall_m3h": shortfalls_m3h.max() - np.median(shortfalls_m3h),
            "usual_spray_shortfall_m3h": np.median(shortfalls_m3h),
            "worst_spray_excess_m3h": np.median(shortfalls_m3h) - shortfalls_m3h.min(),
            "extra_water_m3h": commands[:, _LATE].mean() - number_fact(coil, "setup_flow_m3h"),
            "first_stand_warmth_k": warmth_k(range(1, 2)) - warmer_entry_k,
            "exit_disagreement_k": warmth_k(_late_stands(line)) - hotter_exit_k,
        }
    return {name: float(found[name]) if np.isfinite(found[name]) else nan for name in BALANCES}


def _late_stands(line: Line) -> range:
    return range(max(line.stand_count - _LATE_STANDS, 0) + 1, line.stand_count + 1)
