"""Under the navigation of every screen: the most urgent alert."""

from nicegui import ui

from millbench.live.room.alerts.cards import acknowledge_button, priority_mark
from millbench.live.room.alerts.states import alerts_in, count_in, words_for
from millbench.live.room.page import Page


def alert_banner(page: Page, title: str) -> None:
    """It keeps its height without an alert, so that a new one moves nothing under the pointer."""
    banner, shown = ui.element("div").props("role=status"), list[object]()

    def draw() -> None:
        alert, count = next(iter(alerts_in(page.line, "open", 1)), None), count_in(page.line, "open")
        words = alert and words_for(page.line.line, alert)
        is_new, is_over = (alert["acknowledged_s"] is None, alert["cleared_s"] is not None) if alert else (False, False)
        state = [
            alert and (alert["id"], alert["priority"]),
            words,
            is_new,
            is_over,
            count,
            count_in(page.line, "shelved"),
        ]
        if state == shown:
            return
        shown[:] = state
        tone = alert["priority"] if alert and is_new and not is_over else ""
        ui.page_title(f"Alert: {words.title} · {title}" if words and tone else title)  # for a hidden tab
        with banner.classes(replace=f"alert-banner {tone}").clear():
            if alert and words:
                priority_mark(alert)
                ui.link(words.title + " (cleared)" * is_over, "/alerts").classes("title")
                ui.label(words.cause).classes("grow cause")
                if count > 1:
                    ui.link(f"{count - 1:,} more", "/alerts")
                if is_new:
                    acknowledge_button(page, alert).props("dense")
                else:
                    ui.label("Acknowledged").classes("soft")
            else:
                ui.label("No open alert").classes("soft grow")
            if state[-1]:
                ui.link(f"{state[-1]:,} shelved", "/alerts?state=shelved")

    page.keep(draw, on=["alert"], every_s=5.0, rest_s=0.0)
