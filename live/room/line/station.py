"""Beside the picture: the chosen station's alerts, broken relations, trends and roll stack."""

from urllib.parse import urlencode

from nicegui import ui

from millbench.live.room.alerts.cards import AlertList
from millbench.live.room.alerts.states import open_alerts
from millbench.live.room.line.gauges import quality_channels
from millbench.live.room.line.layout import Layout, Station
from millbench.live.room.line.relations import broken_relations
from millbench.live.room.line.stack import StackPanel
from millbench.live.room.page import Page, card
from millbench.live.room.shown import Chart
from millbench.live.room.strip import strip_of
from millbench.live.room.trends.panels import strip_trends

_FIRST = ("force_kn", "bending_kn", "gap_mm", "tension_mpa", "speed_mps")
_MOST_TRENDS, _MOST_ALERTS = 4, 3


class StationPanel:
    """With no station chosen, it shows the strip's quality."""

    def __init__(self, page: Page, layout: Layout, chosen: Station | None) -> None:
        self._page, self._layout, self.station = page, layout, chosen
        self._blamed: list[str] = []
        self._broken: dict[str, str] = {}
        with card().classes("station"):
            with ui.element("div").classes("controls"):
                self._title = ui.label().classes("card-title grow").props('role=heading aria-level="2"')
                self._tab = ui.toggle(["Trends", "Roll stack"], value="Trends", on_change=self.draw)
                self._more = ui.link("More trends").classes("soft")
            self._alerts, self._relations = AlertList(page, brief=True), ui.element("div").classes("relations")
            self._chart, self._lack = Chart(), ui.label("No coil has come yet.").classes("empty")
            with ui.element("div") as self._stack_place:
                self._stack = StackPanel(layout.mill)
        page.keep(self._draw_findings, on=["alert", "diagnosis"], every_s=5.0)
        page.keep(self.draw, every_s=0.8)

    async def choose(self, station: Station | None) -> None:
        self.station = station
        self._draw_findings()
        await self.draw()

    async def draw(self) -> None:
        station, strip = self.station, strip_of(self._page.room)
        is_stand = station is not None and station.kind == "stand"
        shows_stack, channels = is_stand and self._tab.value == "Roll stack", self._channels()
        self._title.set_text(station.name if station else "Quality")
        self._more.props["href"] = f"/trends?{urlencode({'channels': '|'.join(channels)})}"
        self._tab.set_visibility(is_stand)
        self._stack_place.set_visibility(shows_stack)
        self._lack.set_visibility(not (shows_stack or (strip and channels)))
        self._lack.set_text("No coil has come yet." if channels else "Nothing is recorded here.")
        self._chart.show(strip_trends(strip, channels, small=True) if strip and channels and not shows_stack else None)
        if station and shows_stack:
            await self._stack.draw(strip, station)

    def _channels(self) -> list[str]:
        """What an alert blames comes first."""
        if (station := self.station) is None:
            return quality_channels(self._layout.line)
        usual = quality_channels(self._layout.line) + [f"{station.id}_{quantity}" for quantity in _FIRST]
        wanted = dict.fromkeys([*self._blamed, *usual, *station.channels])
        return [name for name in wanted if name in station.channels][: _MOST_TRENDS - bool(self._blamed)]

    def _draw_findings(self) -> None:
        station, line = self.station, self._page.line
        alerts = [each for each in open_alerts(line) if station and each["channel"] in station.channels]
        self._blamed = [each["channel"] for each in alerts]
        self._alerts.show(alerts[:_MOST_ALERTS])
        if (found := broken_relations(line, station, alerts) if station else {}) != self._broken:
            self._broken = found
            with self._relations.clear():
                if found:
                    ui.label("Broken relations").classes("title")
                for name, size in found.items():
                    ui.label(name)
                    ui.label(size).classes("soft")
