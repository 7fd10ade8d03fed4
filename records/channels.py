"""Channel names. A name carries its place and its unit: ``f3_force_kn``, ``isc2_flow_m3h``, ``fdt_c``."""

import re

ENTRY_CHANNELS = ("rdt_c", "fet_c")
# The X-ray and shape gauges. The exit pyrometer is not among them: it is a process input in the thickness paper.
EXIT_GAUGES = ("thickness_mm", "crown_um", "flatness_iu", "quarter_wave_iu", "one_sided_wave_iu", "wedge_um")

_PLACED = re.compile(r"(?:f|isc)(\d)_")
_UNITS = {
    "c": "degC",
    "deg": "deg",
    "iu": "I-unit",
    "kn": "kN",
    "knm": "kN m",
    "m3h": "m3/h",
    "m": "m",
    "min": "min",
    "mm": "mm",
    "mpa": "MPa",
    "mps": "m/s",
    "mps2": "m/s2",
    "pct": "%",
    "s": "s",
    "um": "um",
}


def stand_of(channel: str) -> int | None:
    """The stand that a channel belongs to, counted from 1. A looper or spray belongs to the stand before it."""
    placed = _PLACED.match(channel)
    return int(placed[1]) if placed else None


def unit_of(channel: str) -> str:
    """The unit in a channel's name, or nothing if it names none."""
    return _UNITS.get(channel.rpartition("_")[2], "")
