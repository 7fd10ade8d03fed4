"""Inject a fault, watch it travel, apply the advice, and compare with the twin."""

from nicegui import ui

from millbench.benchmarks.diagnosis.words import channel_words, difference
from millbench.live.room.line.gauges import quality_channels
from millbench.live.room.line.layout import Layout
from millbench.live.room.line.view import LineView
from millbench.live.room.page import Page, card, screen
from millbench.live.room.shown import Chart
from millbench.live.room.simulator.advice import advice_card
from millbench.live.room.simulator.faults import fault_card
from millbench.live.room.simulator.outcomes import outcomes_card
from millbench.live.room.simulator.twin import differences, twin_of
from millbench.live.room.strip import strip_of
from millbench.live.room.trends.panels import strip_trends


@screen("/faults", "Faults", place=60)
def faults_screen(page: Page) -> None:
    if page.line.source.kind != "mill":
        with card():
            ui.label("Only the simulated mill takes faults. This line reads a recording or a plant.").classes("empty")
        return
    with ui.element("div").classes("beside reversed"):
        with ui.element("div").classes("steps"):
            fault_card(page)
            advice_card(page)
        _Travel(page)
    outcomes_card(page)


def _signed(channel: str, change: float) -> str:
    return ("+" if change > 0 else "\N{MINUS SIGN}") + difference(channel, change)


class _Travel:
    def __init__(self, page: Page) -> None:
        self._page, self._layout = page, Layout(page.line.source)
        self._chosen, self._notes = self._layout.station(page.query.get("at")), dict[str, str]()
        with card("2. Watch it travel"):
            self._view = LineView(page, self._layout, self._pick).classes("short")
            self._state = ui.label().classes("soft travel-state")
            with ui.element("div").classes("cards halves"):
                self._charts = Chart(), Chart()
        page.keep(self._compare, on=["faults", "coil"], every_s=0.6)
        page.keep(self._draw_line, every_s=0.2)

    def _pick(self, name: str) -> None:
        self._chosen = None if self._chosen and self._chosen.id == name else self._layout.station(name)
        self._page.remember(at=self._chosen.id if self._chosen else None)
        self._compare()

    def _draw_line(self) -> None:
        self._view.draw(strip_of(self._page.room), self._chosen.id if self._chosen else None, self._notes)

    def _compare(self) -> None:
        strip = strip_of(self._page.room)
        twin = twin_of(self._page.room, strip) if strip else None
        found = differences(self._layout, strip, twin) if strip and twin else {}
        self._notes = {at.id: _signed(each.channel, each.now) for at, each in found.items() if each.now is not None}
        in_turn = sorted(found, key=lambda station: found[station].since_s)
        if not strip:
            said = "No coil has come yet."
        elif not twin:
            said = f"{strip.coil.id} has no fault, and so no twin."
        else:
            steps = (
                f"{channel_words(each.channel)} {_signed(each.channel, each.largest)} from {each.since_s:.0f} s"
                for each in map(found.__getitem__, in_turn)
            )
            said = f"{strip.coil.id} against its twin: {' → '.join(steps) or 'no clear difference so far'}."
        self._state.set_text(said)
        # The place where it showed first, or the chosen one, and then what it did to the strip.
        station = self._chosen or next(iter(in_turn), None)
        first = [found[station].channel] if station in found else [f"f{self._layout.line.stand_count}_force_kn"]
        if station and station.kind == "stand" and station not in found:
            first = [f"{station.id}_force_kn"]
        quality = quality_channels(self._layout.line)
        worst = [each.channel for each in found.values() if each.channel in quality]
        channels = list(dict.fromkeys([*first, *worst, "thickness_mm", "flatness_iu", *quality]))[:4]
        for chart, shown in zip(self._charts, (channels[:2], channels[2:]), strict=True):
            chart.show(strip and strip_trends(strip, shown, twin=twin, small=True))
