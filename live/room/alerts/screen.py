"""All alerts, by state."""

from urllib.parse import quote

from nicegui import ui

from millbench.live.room.alerts.cards import AlertList
from millbench.live.room.alerts.states import STATES, alerts_in, count_in
from millbench.live.room.page import LONGEST_NAME, USER_COOKIE, Page, card, screen

_MOST_LISTED = 50
_YEAR_S = 365 * 24 * 3600


@screen("/alerts", "Alerts", place=30)
def alerts_screen(page: Page) -> None:
    line, seen = page.line, list[int]()

    def draw() -> None:
        counts = {each: count_in(line, each) for each in STATES}
        state.set_options({each: f"{each.capitalize()} ({count:,})" for each, count in counts.items()})
        listed.show(alerts := alerts_in(line, state.value, _MOST_LISTED))
        seen[:] = [each["id"] for each in alerts if each["acknowledged_s"] is None]
        every.set_enabled(bool(seen))
        more = counts[state.value] - len(alerts)
        note.set_text(f"{more:,} more are not shown." if more > 0 else "" if alerts else f"No alert is {state.value}.")
        note.set_visibility(bool(note.text))

    def acknowledge(alerts: list[int]) -> None:
        for alert in alerts:
            line.alerts.acknowledge(alert, page.user)

    def named() -> None:
        page.user = name.value.strip()[:LONGEST_NAME]
        cookie = f"{USER_COOKIE}={quote(page.user, safe='', errors='replace')}; max-age={_YEAR_S}; samesite=strict"
        ui.run_javascript(f'document.cookie = "{cookie}"')

    def chosen() -> None:
        page.remember(state=state.value)
        draw()

    with card(), ui.element("div").classes("controls"):
        asked = page.query.get("state")
        state = ui.toggle({each: each for each in STATES}, value=asked if asked in STATES else "open", on_change=chosen)
        ui.space()
        name = ui.input("Your name", value=page.user, on_change=named).props(f"maxlength={LONGEST_NAME}")
        every = ui.button("Acknowledge all shown", on_click=lambda: page.change("alert", acknowledge, list(seen)))
    with card().classes("list"):
        listed, note = AlertList(page), ui.label().classes("empty")
    page.keep(draw, on=["alert"], every_s=5.0)
