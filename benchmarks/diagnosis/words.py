"""Channels, places and amounts as a rolling engineer says them."""

from collections.abc import Mapping, Sequence
from math import floor, log10

from millbench.records.channels import CHANNELS, ENTRY_CHANNELS, EXIT_CHANNELS, generic, stand_of, unit_of
from millbench.records.line import Line

_NAMES = {
    "rdt_c": "rougher exit temperature",
    "fet_c": "entry temperature",
    "fdt_c": "finishing temperature",
    "fdt_second_c": "second finishing temperature",
}
_SYMBOLS = {"degC": "°C", "um": "µm", "m3/h": "m³/h", "I-unit": "I-units"}
_MOST_CAUSES, _LEAST_CHANCE = 5, 0.005
_OF_A_SPAN = ("iscn_", "fn_tension_", "fn_looper_")


def channel_words(channel: str) -> str:
    """``F7 bending`` for ``f7_bending_kn``. A plant's own channel keeps its name."""
    if channel in _NAMES or generic(channel) not in CHANNELS:
        return _NAMES.get(channel, channel)
    return quantity_words(channel)


def quantity_words(name: str) -> str:
    """For one of our names, which ends in its unit."""
    words = name.split("_")[:-1]
    if stand := stand_of(name):
        words[0] = f"spray {stand}" if name.startswith("isc") else f"F{stand}"
    return " ".join(words)


def place_words(line: Line, channel: str) -> str:
    """Such as ``at F7`` or ``between F2 and F3``. Empty if the line does not say."""
    if stand := stand_of(channel):
        is_between = generic(channel).startswith(_OF_A_SPAN) and stand < line.stand_count
        return f"between F{stand} and F{stand + 1}" if is_between else f"at F{stand}"
    if not line.stand_count:
        return ""
    return "before F1" if channel in ENTRY_CHANNELS else f"after F{line.stand_count}" * (channel in EXIT_CHANNELS)


def unit_words(channel: str) -> str:
    return _SYMBOLS.get(unit := unit_of(channel), unit)


def amount(channel: str, value: float, beside: float | None = None) -> str:
    """A reading with its unit, to as many digits as show a difference of ``beside``."""
    return f"{_number(value, value if beside is None else beside)} {unit_words(channel)}".strip()


def difference(channel: str, value: float) -> str:
    """Of two readings, without its sign."""
    factor, unit = {"degC": (1, "K")}.get(unit_of(channel), (1, unit_words(channel)))
    if channel == "thickness_mm":
        factor, unit = 1000, "µm"
    return f"{_number(size := abs(factor * value), size)} {unit}".strip()


def span_words(start: float, end: float, unit: str) -> str:
    first, last = f"{start:,.0f}", f"{end:,.0f}"
    return f"at {first} {unit}" if first == last else f"from {first} to {last} {unit}"


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"


def listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def sentence(words: str) -> str:
    """A plant's own name for a channel keeps its case."""
    first = words if "_" in words.partition(" ")[0] else words[:1].upper() + words[1:]
    return first + "." * (not words.endswith("."))


def _number(value: float, size: float) -> str:
    return f"{value:z,.{min(max(1 - floor(log10(abs(size))), 0), 6) if size else 0}f}"


def worth_naming(chances: Mapping[str, float]) -> list[tuple[str, float]]:
    """The first few of these causes, which come likeliest first, with their probabilities."""
    return [(cause, chance) for cause, chance in chances.items() if chance >= _LEAST_CHANCE][:_MOST_CAUSES]
