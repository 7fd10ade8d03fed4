"""Any channels of any coil."""

from nicegui import ui

from millbench.live.room.line.gauges import quality_channels
from millbench.live.room.page import Page, card, screen
from millbench.live.room.shown import Chart
from millbench.live.room.simulator.twin import twin_of
from millbench.live.room.strip import strip_of
from millbench.live.room.trends.panels import SCORE, strip_trends
from millbench.live.room.words import channel_label

MOST_CHANNELS, _LISTED_COILS = 10, 50
_LATEST = ""


@screen("/trends", "Trends", place=20)
def trends_screen(page: Page) -> None:
    line = page.line.line
    names = {SCORE: "Detector score"} | {name: channel_label(line, name) for name in line.channels}
    asked = [name for name in page.query.get("channels", "").split("|") if name in names][:MOST_CHANNELS]
    with card(), ui.element("div").classes("controls"):
        first = page.query.get("coil", _LATEST)
        coil = ui.select([first], value=first, label="Coil").style("width: 200px")
        axis = ui.toggle({"s": "By time", "m": "By metres"}, value="m" if page.query.get("by") == "m" else "s")
        axis.set_visibility(f"f{line.stand_count}_speed_mps" in line.channels)
        with_twin = ui.checkbox("With its twin", value=page.query.get("twin") == "1")
        with_twin.set_visibility(line.origin == "simulated")
        channels = ui.select(
            names, value=asked or [*quality_channels(line), SCORE], label="Channels", multiple=True, with_input=True
        )
        channels.props(f"use-chips max-values={MOST_CHANNELS}").style("flex: 1 1 460px")
    with card():
        title, chart = ui.label().classes("card-title"), Chart()
        lack = ui.label().classes("empty")

    def list_coils() -> None:
        stored = [row["coil"] for row in page.line.store.coils(_LISTED_COILS)[::-1]]
        coil.set_options({_LATEST: "The latest, live"} | {name: name for name in (*stored, coil.value) if name})

    def draw() -> None:
        strip, shown = strip_of(page.room, coil.value or None), channels.value[:MOST_CHANNELS]
        lack.set_visibility(not (strip and shown))
        lack.set_text(
            "Choose channels." if strip else "There is no such coil." if coil.value else "No coil has come yet."
        )
        twin = twin_of(page.room, strip) if strip and with_twin.value else None
        state = ", rolling" if strip and strip.is_rolling else ""
        no_twin = ". It has no fault, and so no twin" * (with_twin.value and not twin)
        title.set_text(f"Coil {strip.coil.id}{state}{no_twin}" if strip else "")
        chart.show(strip_trends(strip, shown, axis.value == "m", twin) if strip and shown else None)

    def chosen() -> None:
        twin = "1" if with_twin.value else None
        page.remember(coil=coil.value or None, by=axis.value, twin=twin, channels="|".join(channels.value))
        draw()

    page.keep(list_coils, on=["stored"], rest_s=2.0)
    page.keep(draw, every_s=0.5)
    for control in (coil, axis, with_twin, channels):
        control.on_value_change(chosen)
