"""The names that millbench understands, and how a file's own names are compared with them."""

import re
import unicodedata
from functools import lru_cache

from millbench.records.channels import ENTRY_CHANNELS, EXIT_GAUGES

_STAND_QUANTITIES = (
    *("entry_thickness_mm", "temperature_c", "gap_command_mm", "gap_mm", "speed_command_mps", "speed_mps"),
    *("bending_command_kn", "bending_kn", "shift_mm", "force_kn", "side_force_kn", "torque_knm"),
    *("tension_mpa", "looper_deg"),
)
_SETUP_QUANTITIES = ("thickness_mm", "temperature_c", "force_kn", "gap_mm", "speed_mps", "bending_kn", "shift_mm")

# An n stands for the stand's number.
CHANNELS = (
    *ENTRY_CHANNELS,
    *(f"fn_{quantity}" for quantity in _STAND_QUANTITIES),
    *("iscn_command_m3h", "iscn_flow_m3h", "fdt_c"),
    *EXIT_GAUGES,
)
NUMBER_FACTS = (
    *("width_mm", "bar_mm", "fdt_target_c", "crown_target_um", "carbon_pct", "carbon_equivalent_pct"),
    *("slab_thickness_mm", "slab_length_m", "charge_c", "furnace_time_min", "furnace_exit_c", "descaler_headers"),
    *("coils_on_rolls", "idle_s", "setup_fet_c", "setup_flow_m3h", "setup_acceleration_mps2"),
    *(f"fn_setup_{quantity}" for quantity in _SETUP_QUANTITIES),
)
ORDERED_THICKNESS = "thickness_target_mm"  # the coil's thickness_mm, for where that name is taken by the gauge
TEXT_FACTS = ("grade", "product", "campaign")
TIMES = ("time", "date", "start", "end")
TRUTHS = ("label", "symptom", "causes")  # no method may see them

KNOWN = {
    "signals": ("coil", "time", "date", "label", *TEXT_FACTS, *CHANNELS, *NUMBER_FACTS, ORDERED_THICKNESS),
    "coils": ("coil", "start", "end", "date", *TRUTHS, "stand", *TEXT_FACTS, *CHANNELS, *NUMBER_FACTS),
    "ledger": ("coil", "symptom", "causes"),
}
LONG_ROLES = ("tag", "value", "quality", "unit")  # of the columns of a file with a row for each tag and time
TEXTS = ("coil", "stand", *TRUTHS, *TEXT_FACTS)

REMEMBERED_NAMES = 2**14  # file after file has the same headings
_NUMBERED = re.compile(r"^(f|isc)[1-9]_")
_BRACKETED_UNIT = re.compile(r"(.*\S)\s*[(\[]([^()\[\]]*)[)\]]", re.DOTALL)


@lru_cache(REMEMBERED_NAMES)
def generic(name: str) -> str:
    """``fn_force_kn`` for ``f3_force_kn``."""
    return _NUMBERED.sub(r"\1n_", name)


@lru_cache(REMEMBERED_NAMES)
def is_fact(name: str) -> bool:
    """Whether it has one value for a whole coil, even in a recording."""
    return generic(name) in (*NUMBER_FACTS, *TEXT_FACTS, ORDERED_THICKNESS)


def tidy(text: str) -> str:
    """Without the differences that a reader does not see: width of letters, composed accents, spacing."""
    return " ".join(unicodedata.normalize("NFKC", text).replace("\0", "").replace("\ufeff", "").split())


@lru_cache(REMEMBERED_NAMES)
def folded(name: str) -> str:
    """``f1_roll_force`` for ``F1 Roll-Force``. Names that fold alike are the same name."""
    name = tidy(name).casefold()
    return re.sub(r"[\W_]+", "_", name).strip("_") or name


def split_unit(heading: str) -> tuple[str, str]:
    """``Force`` and ``kN`` for ``Force [kN]``. Whether the second is a unit is not judged here."""
    found = _BRACKETED_UNIT.fullmatch(heading)
    return (found[1], found[2].strip()) if found else (heading, "")
