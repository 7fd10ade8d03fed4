"""The picture of the line, and what each station shows in it."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from millbench.live.messages import encoded
from millbench.live.room.alerts.states import priorities_by_station
from millbench.live.room.line.layout import Layout, Station
from millbench.live.room.page import Page
from millbench.live.room.shown import Shown
from millbench.live.room.strip import Strip

_MOST_PACE = 1000.0  # JSON has no infinity
_USUAL_SPRAY_M3H, _USUAL_WIDTH_MM = 250.0, 1200.0


class LineView(Shown):
    def __init__(self, page: Page, layout: Layout, pick: Callable[[str], object]) -> None:
        super().__init__("mill-view", "view/mill-view.js")
        self._line, self._layout, self._priorities = page.line, layout, dict[str, str]()
        self._pace = min(page.line.status()["speed"], _MOST_PACE)
        self._frame: dict[str, Any] = {"stations": []}
        self.props["layout"] = encoded(layout.drawn()).decode()
        self.on("pick", lambda event: pick(event.args), js_handler="(event) => emit(event.detail)")
        page.keep(self._mark_alerts, on=["alert"], every_s=5.0)

    def draw(self, strip: Strip | None, chosen: str | None = None, notes: Mapping[str, str] | None = None) -> None:
        stations = [
            {"is_chosen": each.id == chosen, "note": (notes or {}).get(each.id), "has_strip": False, "spray_share": 0}
            | (self._state(strip, each) if strip and strip.is_rolling and each.kind != "stage" else {})
            for each in self._layout.stations
        ]
        width_mm = (strip and strip.fact("width_mm")) or _USUAL_WIDTH_MM
        self._frame = {"stations": stations, "width_mm": width_mm, "pace": self._pace}
        self._send()

    def _mark_alerts(self) -> None:
        self._priorities = priorities_by_station(self._line, self._layout)
        if self._frame["stations"]:
            self._send()

    def _send(self) -> None:
        for station, drawn in zip(self._layout.stations, self._frame["stations"], strict=True):
            drawn["priority"] = self._priorities.get(station.id)
        self.show(self._frame)

    def _state(self, strip: Strip, station: Station) -> dict[str, Any]:
        stand, spray = min(station.place, strip.line.stand_count), f"isc{station.place}_flow_m3h"
        is_stand, most_m3h = station.kind == "stand", strip.line.limits.get(spray, (0, _USUAL_SPRAY_M3H))[1]
        thickness = "bar_mm" if station.kind == "entry" else f"f{stand}_setup_thickness_mm"
        return {
            "has_strip": strip.has_strip(station.place),
            "strip_c": strip_temperature_c(strip, station),
            "speed_mps": strip.now(f"f{stand}_speed_mps"),
            "thickness_mm": strip.fact(thickness),
            "looper_deg": strip.now(f"f{stand}_looper_deg") if is_stand else None,
            "spray_share": float(np.clip((strip.now(spray) or 0) / (most_m3h or 1), 0, 1)),
        }


def strip_temperature_c(strip: Strip, station: Station) -> float | None:
    """A stand without a channel of its own lies evenly between the last readings of the two pyrometers."""
    if (own := strip.now(temperature_channel(station))) is not None:
        return own
    ends = {}
    for place, channel in ((0, "rdt_c"), (0, "fet_c"), (strip.line.stand_count + 1, "fdt_c")):
        if channel in strip.coil.signals and len(known := (values := strip.readings(channel))[np.isfinite(values)]):
            ends[place] = known[-1]
    place = 0 if station.kind == "entry" else station.place
    return float(np.interp(place, list(ends), list(ends.values()))) if ends else None


def temperature_channel(station: Station) -> str:
    return {"entry": "fet_c", "exit": "fdt_c"}.get(station.kind, f"{station.id}_temperature_c")
