"""The coil in the mill, and its quality against the order."""

import numpy as np
from nicegui import ui

from millbench.benchmarks.diagnosis.words import channel_words, unit_words
from millbench.live.room.page import card
from millbench.live.room.strip import Strip
from millbench.live.room.words import NONE, capital, reading
from millbench.records.line import Line

_SHOWN_TOLERANCES = 2.5  # either side of the target


def quality_channels(line: Line) -> list[str]:
    found: list[str] = [name for name in ("thickness_mm", "fdt_c", "crown_um", "flatness_iu") if name in line.channels]
    return found or ([line.quality_channel] if line.quality_channel in line.channels else line.channels[:1])


class Gauges:
    def __init__(self, line: Line) -> None:
        with ui.element("div").classes("tiles"):
            with card().classes("tile rolled"):
                self._state, self._coil = ui.label().classes("soft"), ui.label().classes("value")
                self._order, self._progress = ui.label().classes("order"), ui.label().classes("soft")
            self._tiles = [_Tile(channel) for channel in quality_channels(line)]

    def draw(self, strip: Strip | None) -> None:
        self._state.set_text("No coil yet" if not strip else "In the mill" if strip.is_rolling else "Last coil")
        self._coil.set_text(strip.coil.id if strip else NONE)
        if strip:
            sizes = " \N{MULTIPLICATION SIGN} ".join(
                f"{size:g}" for name in ("thickness_mm", "width_mm") if (size := strip.fact(name))
            )
            grade = strip.coil.facts.get("grade")
            self._order.set_text(
                ", ".join(filter(None, [grade if isinstance(grade, str) else "", sizes and f"{sizes} mm"]))
            )
            rolled = f"{strip.axis.length:,.0f} m in " if strip.axis.unit == "m" else ""
            self._progress.set_text(f"{rolled}{strip.time_s[-1]:.0f} s")
        for tile in self._tiles:
            tile.draw(strip)


class _Tile:
    """A pointer on a scale, whose lighter middle is the tolerance."""

    def __init__(self, channel: str) -> None:
        self._channel = channel
        with card() as self._card:
            ui.label(capital(channel_words(channel))).classes("soft name")
            with ui.element("div").classes("value"):
                self._value = ui.label()
                ui.label(unit_words(channel)).classes("unit")
            with ui.element("div").classes("scale") as self._scale:
                self._pointer = ui.element("i")
            self._allowed = ui.label().classes("soft")

    def draw(self, strip: Strip | None) -> None:
        channel = self._channel
        value, band = (strip.now(channel), strip.band(channel)) if strip else (None, None)
        off = (2 * value - sum(band)) / (band[1] - band[0]) if band and value is not None else None
        is_out = off is not None and abs(off) > 1
        self._value.set_text(reading(channel, value))
        self._card.classes(replace=f"card tile {'out' * is_out} {'unjudged' * (off is None)}")
        self._pointer.style(f"left: {50 + 50 * np.clip((off or 0) / _SHOWN_TOLERANCES, -1, 1):.0f}%")
        allowed = " to ".join(reading(channel, edge) for edge in band) if band else "No target" if strip else NONE
        self._allowed.set_text(f"Outside {allowed}" if is_out else allowed)
