"""The main readings of every station, in a column under its place in the picture."""

from collections.abc import Callable
from functools import partial

from nicegui import ui

from millbench.live.room.line.layout import Layout
from millbench.live.room.line.view import temperature_channel
from millbench.live.room.strip import Strip
from millbench.live.room.words import reading

_ROWS = {
    "temperature_c": "Strip (°C)",
    "force_kn": "Force (kN)",
    "gap_mm": "Gap (mm)",
    "speed_mps": "Speed (m/s)",
    "bending_kn": "Bending (kN)",
    "tension_mpa": "Tension (MPa)",
}


class Readings:
    def __init__(self, layout: Layout, pick: Callable[[str], object]) -> None:
        self._cells: dict[str, ui.label] = {}
        self._heads: dict[str, ui.button] = {}
        with ui.element("div").classes("readings").style(f"--stations: {len(layout.stations)}"):
            ui.label()
            for station in layout.stations:
                button = ui.button(station.name, color=None, on_click=partial(pick, station.id))
                self._heads[station.id] = button.props("flat dense")
            for quantity, title in _ROWS.items():
                is_heat = quantity == "temperature_c"
                names = [temperature_channel(each) if is_heat else f"{each.id}_{quantity}" for each in layout.stations]
                if set(names) & set(layout.line.channels):
                    ui.label(title).classes("row-title")
                    cells = {name: ui.label() for name in names}
                    self._cells |= {name: cell for name, cell in cells.items() if name in layout.line.channels}

    def draw(self, strip: Strip | None, chosen: str | None) -> None:
        for channel, cell in self._cells.items():
            cell.set_text(reading(channel, strip.now(channel) if strip else None))
        for name, head in self._heads.items():
            head.classes(replace="chosen" * (name == chosen))
