"""The first screen."""

from nicegui import ui

from millbench.live.room.line.gauges import Gauges
from millbench.live.room.line.layout import Layout
from millbench.live.room.line.readings import Readings
from millbench.live.room.line.station import StationPanel
from millbench.live.room.line.view import LineView
from millbench.live.room.page import Page, card, screen
from millbench.live.room.strip import strip_of


@screen("/", "Line", place=10)
def line_screen(page: Page) -> None:
    layout = Layout(page.line.source)

    async def pick(name: str) -> None:
        """A second click goes back to the whole line."""
        station = None if panel.station and panel.station.id == name else layout.station(name)
        page.remember(at=station.id if station else None)
        await panel.choose(station)
        draw()
        ui.run_javascript("innerWidth < 1100 && document.querySelector('.station').scrollIntoView()")

    def draw() -> None:
        strip, chosen = strip_of(page.room), panel.station.id if panel.station else None
        gauges.draw(strip)
        view.draw(strip, chosen)
        readings.draw(strip, chosen)

    gauges = Gauges(layout.line)
    with ui.element("div").classes("beside"):
        with card().classes("scene"):
            view, readings = LineView(page, layout, pick), Readings(layout, pick)
            if layout.line.stand_count and not layout.mill:
                ui.label("This line has no mill file, so it is drawn with usual sizes.").classes("soft small foot")
        panel = StationPanel(page, layout, layout.station(page.query.get("at")))
    page.keep(draw, on=["coil"], every_s=0.2)
