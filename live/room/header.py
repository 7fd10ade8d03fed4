"""The top of every screen: the navigation, the line's state, the plant's time and the most urgent alert."""

from functools import cache
from math import inf
from time import time
from typing import Any
from zoneinfo import available_timezones

from nicegui import ui

from millbench.live.room.alerts.banner import alert_banner
from millbench.live.room.page import SCREENS, Page, Screen

_SOURCES = {"mill": "simulated", "data": "replay", "feed": "plant"}
_OWN_ZONE = "That of the line's computer"


def header(page: Page, current: Screen) -> None:
    with ui.element("header").classes("top"):
        with ui.element("div").classes("bar"):
            ui.label(page.line.line.name).classes("line-name")
            with ui.element("nav"):
                for each in sorted((each for each in SCREENS if each.place), key=lambda each: each.place or 0):
                    ui.link(each.title, each.path).props("aria-current=page" if each is current else "")
            state = ui.label().classes("line-state")
            clock = ui.button(color=None, on_click=lambda: _ask_zone(page)).classes("clock")
            clock.props("""flat dense title="The plant's time. Click to set its zone." """)
        alert_banner(page, f"{current.title} · {page.line.line.name} · millbench")
        trouble = ui.label().classes("trouble").props("role=status")
        ui.label("No connection to the line. What you see is old. Trying again…").classes("lost").props("role=alert")

    def draw() -> None:
        status = page.line.status()
        pace = {1: "", inf: ", full speed"}.get(status["speed"], f", {status['speed']:g}\N{MULTIPLICATION SIGN}")
        kind = status["source"]["kind"]
        state.set_text(f"{status['state'].capitalize()} ({_SOURCES.get(kind, kind)}{pace})")
        clock.set_text(page.room.plant_time(status["stamp_s"] or time(), "%H:%M:%S %Z"))
        trouble.set_text(_trouble(status))

    page.keep(draw, every_s=0.8)


def _trouble(status: dict[str, Any]) -> str:
    """No alert must never be taken for a sound line, when nothing watches it."""
    source, detector = status["source"], status["detector"]
    if lost := [each["url"] for each in source.get("sources", ()) if not each["connected"]]:
        return f"No connection to the plant's feed at {', '.join(lost)}. Its readings are old or missing."
    if detector["state"] == "waiting":
        return f"The line is not watched yet. The detector learns once {detector['needs_coils']} coils are stored."
    if detector["state"] == "learning" and not detector["reference_coils"]:
        return "The detector is learning from healthy coils. Until it is done, the line is not watched."
    if detector["state"] == "failed":
        return f"The line is not watched. {detector['error']}"
    return f"The detector has trouble, so an alert may be missed: {detector['error']}" if detector["error"] else ""


def _ask_zone(page: Page) -> None:
    async def chosen() -> None:
        await page.change("zone", page.room.set_zone, None if zone.value == _OWN_ZONE else zone.value)
        dialog.close()

    with ui.dialog(value=True) as dialog, ui.card():
        ui.label("The plant's time zone, for every screen of this line")
        now = str(page.room.zone or _OWN_ZONE)
        zone = ui.select([_OWN_ZONE, *_zones()], label="Time zone", value=now, with_input=True, on_change=chosen)
        zone.style("width: 100%")
    dialog.on("hide", dialog.delete)


@cache
def _zones() -> list[str]:
    return sorted(available_timezones())
