"""The top of every screen: the navigation, the line's state and the plant's time."""

from time import time

from nicegui import ui

from millbench.live.room.page import SCREENS, Page, Screen


def header(page: Page, current: Screen) -> None:
    with ui.element("header").classes("top"):
        with ui.element("div").classes("bar"):
            ui.label(page.line.line.name).classes("line-name")
            with ui.element("nav"):
                for each in sorted((each for each in SCREENS if each.place), key=lambda each: each.place or 0):
                    ui.link(each.title, each.path).props("aria-current=page" if each is current else "")
            state, clock = ui.label().classes("line-state"), ui.label().classes("clock")
        ui.label("No connection to the line. What you see is old. Trying again…").classes("lost").props("role=alert")

    def draw() -> None:
        latest = page.line.hub.latest
        state.set_text(page.line.state.capitalize())
        clock.set_text(page.room.plant_time(latest.stamps_s[0] if latest else time(), "%H:%M:%S %Z"))

    page.keep(draw, every_s=0.8)
