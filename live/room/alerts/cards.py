"""Alerts as they are listed, with their buttons."""

from collections.abc import Sequence
from functools import partial
from time import time
from urllib.parse import urlencode

from nicegui import ui

from millbench.benchmarks.diagnosis.words import counted
from millbench.live.room.alerts.states import words_for
from millbench.live.room.page import Page
from millbench.live.room.trends.panels import SCORE
from millbench.live.store.database import Row

_SHELF_MINUTES = {"15 minutes": 15, "1 hour": 60, "8 hours": 480, "1 day": 1440}


def priority_mark(alert: Row) -> None:
    """Word, shape and colour each tell the priority."""
    ui.label(alert["priority"].capitalize()).classes(f"priority {alert['priority']}")


def acknowledge_button(page: Page, alert: Row) -> ui.button:
    return ui.button(
        "Acknowledge", on_click=lambda: page.change("alert", page.line.alerts.acknowledge, alert["id"], page.user)
    )


class AlertList(ui.element):
    """Only an alert that has changed is drawn again, so that no button vanishes under a finger."""

    def __init__(self, page: Page, brief: bool = False) -> None:
        super().__init__()
        self._page, self._brief, self._cards = page, brief, dict[int, tuple[object, _Card]]()

    def show(self, alerts: Sequence[Row]) -> None:
        before, self._cards = self._cards, {}
        for alert in alerts:
            buttons = alert["acknowledged_s"], _is_shelved(alert), alert["priority"]
            if alert["id"] in before and before[alert["id"]][0] == buttons:
                card = before.pop(alert["id"])[1]
            else:
                with self:
                    card = _Card(self._page, alert, self._brief)
            card.write(alert)
            self._cards[alert["id"]] = buttons, card
        for _, card in before.values():
            card.delete()
        for place, (_, card) in enumerate(self._cards.values()):
            if self.default_slot.children[place] is not card:
                card.move(target_index=place)


def _is_shelved(alert: Row) -> bool:
    return bool((alert["shelved_until_s"] or 0) > time())


class _Card(ui.element):
    def __init__(self, page: Page, alert: Row, brief: bool) -> None:
        super().__init__("article")
        self._page, self._brief = page, brief
        shelve = partial(page.change, "alert", page.line.alerts.shelve, alert["id"])
        with self:
            priority_mark(alert)
            with ui.element("div").classes("said"):
                self._title, self._cause = ui.label().classes("title"), ui.label()
                self._action, self._history = ui.label(), ui.label().classes("soft small")
                self._history.set_visibility(not brief)
                with ui.element("div").classes("controls links") as links:
                    self._trends, self._coil = ui.link("Trends"), ui.link("Diagnosis")
                links.set_visibility(not brief)
            with ui.element("div").classes("controls buttons") as buttons:
                if alert["acknowledged_s"] is None:
                    acknowledge_button(page, alert)
                if _is_shelved(alert):
                    ui.button("Unshelve", on_click=lambda: shelve(0)).props("outline")
                else:
                    with ui.button("Shelve").props("outline icon-right=arrow_drop_down"), ui.menu():
                        for words, minutes in _SHELF_MINUTES.items():
                            ui.menu_item(words, on_click=lambda minutes=minutes: shelve(minutes))
            buttons.set_visibility(not brief)

    def write(self, alert: Row) -> None:
        words, when = words_for(self._page.line.line, alert), self._page.room.plant_time
        is_new, is_over = alert["acknowledged_s"] is None, alert["cleared_s"] is not None
        self.classes(replace=f"alert {alert['priority']} {'new' * is_new} {'over' * is_over} {'brief' * self._brief}")
        self._title.set_text(words.title + " (cleared)" * is_over)
        self._cause.set_text(words.cause)
        self._action.set_text(words.action and f"Do: {words.action}")
        history = [f"Raised {when(alert['stamp_s'])}, {alert['time_s']:.1f} s into coil {alert['coil']}."]
        if alert["coil_count"] > 1:
            history.append(f"Seen in {counted(alert['coil_count'], 'coil')}, up to {alert['last_coil']}.")
        if is_over:
            history.append(f"Cleared {when(alert['cleared_s'])}.")
        if not is_new:
            by = alert["acknowledged_by"] and f" by {alert['acknowledged_by']}"
            history.append(f"Acknowledged {when(alert['acknowledged_s'])}{by or ''}.")
        if _is_shelved(alert):
            history.append(f"Shelved until {when(alert['shelved_until_s'])}.")
        self._history.set_text(" ".join(history))
        channels = "|".join([*alert["suspects"], SCORE])
        self._trends.props["href"] = f"/trends?{urlencode({'coil': alert['coil'], 'channels': channels})}"
        self._coil.props["href"] = f"/coil?{urlencode({'id': alert['last_coil']})}"
