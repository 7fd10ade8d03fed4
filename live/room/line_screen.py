"""The line at a glance."""

from nicegui import ui

from millbench.live.room.page import Page, card, screen


@screen("/", "Line", place=10)
def line_screen(page: Page) -> None:
    with card("Coils"):
        count = ui.label()
    page.keep(lambda: count.set_text(f"{page.line.store.finished_count()} finished"), on=["stored"])
