"""Readings as the screens write them."""

from millbench.benchmarks.diagnosis.words import channel_words, sentence, unit_words
from millbench.benchmarks.output.charts import with_unit
from millbench.records.line import Line

NONE = "\N{EN DASH}"
_DECIMALS = {"thickness_mm": 3, "shift_mm": 0, "_mm": 2, "_mps": 2, "_kn": 0, "_c": 0, "_um": 0, "_iu": 0, "_mpa": 1}


def capital(words: str) -> str:
    return sentence(words).removesuffix(".")


def channel_label(line: Line, channel: str) -> str:
    return with_unit(capital(channel_words(channel)), unit_words(channel) or line.units.get(channel, ""))


def reading(channel: str, value: float | None) -> str:
    """Always to the same digit, so that a changing number stands still."""
    decimals = next((digits for end, digits in _DECIMALS.items() if channel.endswith(end)), None)
    return NONE if value is None else f"{value:z,.5g}" if decimals is None else f"{value:z,.{decimals}f}"
