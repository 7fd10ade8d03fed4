"""The values that a hot strip mill can have. They are wide: what lies outside is a wrong unit or no reading."""

from functools import lru_cache
from math import inf

from millbench.records.channels import generic
from millbench.records.importing.names import REMEMBERED_NAMES

# By the end of the name; the first that fits counts. Lowest and highest, and the least with strip in the mill.
_RANGES = {
    "slab_thickness_mm": (30, 30, 600),
    "slab_length_m": (1, 1, 400),
    "bar_mm": (5, 5, 150),
    "width_mm": (10, 10, 6_000),
    "entry_thickness_mm": (-1, 0.3, 200),
    "thickness_target_mm": (0.3, 0.3, 200),
    "thickness_mm": (-1, 0.3, 200),
    "gap_mm": (-50, -50, 500),
    "gap_command_mm": (-50, -50, 500),
    "shift_mm": (-500, -500, 500),
    "side_force_kn": (-30_000, -30_000, 30_000),
    "force_kn": (-10_000, 100, 150_000),
    "_kn": (-15_000, -15_000, 15_000),
    "torque_knm": (-20_000, -20_000, 20_000),
    "_mps2": (-10, -10, 10),
    "_mps": (-10, 0.05, 50),
    "tension_mpa": (-100, -100, 1_000),
    "looper_deg": (-180, -180, 180),
    "_m3h": (-100, -100, 20_000),
    "charge_c": (-60, -60, 1_400),
    "_c": (-60, 300, 1_700),
    "_um": (-5_000, -5_000, 5_000),
    "_iu": (-10_000, -10_000, 10_000),
    "_pct": (0, 0, 5),
    "_min": (0, 0, 100_000),
}
ANY = (-inf, inf)


@lru_cache(REMEMBERED_NAMES)
def possible_range(name: str, with_strip: bool) -> tuple[float, float]:
    """For one of millbench's names. A recording also has the time without strip, when much reads zero."""
    found = next((each for ending, each in _RANGES.items() if generic(name).endswith(ending)), None)
    return ANY if found is None else (found[1] if with_strip else min(found[0], 0), found[2])
