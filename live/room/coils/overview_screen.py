"""All coils: a table that filters and sorts, a Pareto chart of causes, and trends by stand, campaign and shift."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from functools import partial
from time import time
from typing import Any

import pandas as pd
from nicegui import events, ui

from millbench.benchmarks.diagnosis.overview import rows, trends
from millbench.benchmarks.diagnosis.overview.page import overview_page
from millbench.benchmarks.output.blocks import Chart
from millbench.live.room import shown
from millbench.live.room.coils.coil_screen import coil_address
from millbench.live.room.coils.selection import PAGE_ROWS, PERIODS, SCOPES, VIEWS, Selection
from millbench.live.room.page import Page, card, screen

_MOST_CHOICES = 300  # the latest campaigns and products
_LABELS = {"campaign": "Roll campaign", "shift": "Shift", "product": "Product"}
_ROW = """
<q-tr :props="props" :title="props.row.tip"
  :class="{abnormal: props.row.is_abnormal, spoilt: props.row.verdict === 'out of tolerance'}">
  <q-td v-for="column in props.cols" :key="column.name" :props="props" :class="'of-' + column.name">
    <a v-if="column.name === 'coil'" :href="props.row.address">{{ column.value }}</a>
    <template v-else>{{ column.value }}</template>
  </q-td>
</q-tr>
"""


@dataclass(frozen=True)
class _View:
    """All that one redraw shows. It is worked out in a thread."""

    headline: str
    rows: list[dict[str, Any]]
    count: int
    page: int
    choices: dict[str, list[str]]
    figures: dict[str, str]
    figure: str
    charts: dict[str, Chart | str]  # none if they are as they were


class _Figure:
    """A chart under its caption, or the reason why there is none."""

    def __init__(self, on_pick: Callable[[str], object] | None = None) -> None:
        self._caption, self._chart = ui.label(), shown.Chart()
        if on_pick:
            self._chart.on("picked", lambda event: on_pick(str(event.args)), js_handler="(event) => emit(event.detail)")

    def show(self, figure: Chart | str) -> None:
        self._caption.set_text(figure.caption if isinstance(figure, Chart) else figure)
        self._caption.classes(replace="soft" if isinstance(figure, Chart) else "empty")
        self._chart.show(figure.option if isinstance(figure, Chart) else None)


@screen("/coils", "Coils", place=40)
async def coils_screen(page: Page) -> None:
    await (overview := _Overview(page)).draw()
    page.keep(overview.draw, on=["stored", "diagnosis", "ledger", "shifts"], every_s=3.0, rest_s=1.0)


class _Overview:
    def __init__(self, page: Page) -> None:
        self._page, self._store, self._chosen = page, page.line.store, Selection.of(page.query)
        self._drawing, self._figures = asyncio.Lock(), dict[str, _Figure]()
        self._is_showing = False
        self._data: object = None
        self._drawn: Selection | None = None
        with card():
            self._headline = ui.label().classes("headline")
            with ui.element("div").classes("controls filters"):
                self._select("period", "Period", PERIODS)
                self._scopes = {name: self._select(name, _LABELS[name], []) for name in SCOPES}
                ui.element("div").classes("grow")
                ui.button("Save as a file", on_click=self._save).props("outline")
        with ui.element("div").classes("cards"):
            with card("Causes"):
                self._figures["cause"] = _Figure(lambda name: self._choose(cause=name))
            with card("By stand"):
                self._figures["stand"] = _Figure()
        with card():
            self._listing()
        with ui.element("div").classes("cards"):
            with card("By roll campaign"):
                self._figures["campaign"] = _Figure()
            with card("By shift"):
                self._figures["shift"] = _Figure()
                self._shifts = ui.input("Shifts start at (h)", value=self._shift_words()).classes("shifts")
                self._shifts.on("keydown.enter", self._save_shifts).on("blur", self._save_shifts)
        with card("Coil by coil"):
            self._figure = self._select("figure", "Figure", {}).props(remove="clearable").classes("figure")
            self._figures["coil"] = _Figure(lambda coil: ui.navigate.to(coil_address(coil)) if coil else None)

    def _select(self, name: str, label: str, options: list[str] | dict[str, str]) -> ui.select:
        value = getattr(self._chosen, name) or None
        known = options or ([value] if value else [])
        return ui.select(known, label=label, value=value, clearable=True, on_change=partial(self._changed, name))

    def _listing(self) -> None:
        with ui.element("div").classes("controls"):
            view = ui.toggle(VIEWS, value=self._chosen.view, on_change=partial(self._changed, "view"))
            view.props("dense padding='4px 10px'")
            find = ui.input("Find", value=self._chosen.find, on_change=partial(self._changed, "find"))
            find.props("debounce=250 clearable maxlength=200").classes("grow")
            self._cause = ui.button(on_click=lambda: self._choose(cause="")).props("outline icon-right=close")
        columns = [
            {"name": each.name, "field": each.name, "label": each.label, "align": "right" if each.form else "left"}
            for each in rows.COLUMNS
        ]
        paging = {"rowsPerPage": PAGE_ROWS, "rowsNumber": 0}
        self._table = ui.table(
            rows=[], columns=columns, column_defaults={"sortable": True}, row_key="coil", pagination=paging
        ).classes("coils")
        self._table.props(f'dense flat wrap-cells :rows-per-page-options="[{PAGE_ROWS}]"')
        self._table.add_slot("body", _ROW)
        self._table.add_slot("no-data", '<div class="empty grow">No coils.</div>')
        self._table.on("request", self._paged, ["pagination"])

    def _changed(self, name: str, event: events.ValueChangeEventArguments[Any]) -> Awaitable[None] | None:
        return None if self._is_showing else self._choose(**{name: event.value or ""})

    async def _paged(self, event: events.GenericEventArguments) -> None:
        asked = event.args["pagination"]
        sort = f"{'-' * bool(asked.get('descending'))}{asked.get('sortBy') or ''}"
        known = Selection.of({"sort": sort, "page": str(asked.get("page"))})
        await self._choose(sort=known.sort, page=known.page)

    async def _choose(self, **changes: Any) -> None:
        self._chosen = replace(replace(self._chosen, page=1), **changes)
        self._page.remember(**self._chosen.query())
        await self.draw()

    def _shift_words(self) -> str:
        return str(self._store.database.state("shifts") or rows.USUAL_SHIFTS)

    async def _save_shifts(self) -> None:
        def save(words: str) -> None:
            rows.shift_starts_h(words)
            self._store.database.save_state("shifts", words)

        if (words := self._shifts.value or "") != self._shift_words():
            await self._page.change("shifts", save, words)

    def _coils(self) -> pd.DataFrame:
        starts_h = rows.shift_starts_h(self._shift_words())
        return rows.in_plant_time(self._store.table.latest(), starts_h, self._page.room.zone)

    async def _save(self) -> None:
        line, zone = self._store.line, self._page.room.zone or self._page.room.plant_time(time(), "%Z")
        coils = self._chosen.scope(await asyncio.to_thread(self._coils))
        content = await asyncio.to_thread(overview_page, line.name, line, coils, str(zone))
        ui.download.content(content, "overview.html")

    async def draw(self) -> None:
        async with self._drawing:
            chosen, before = self._chosen, self._drawn
            data = self._store.revision(), self._page.room.zone, self._shift_words()
            if (data, chosen) == (self._data, before):
                return
            is_same_scope = before is not None and all(
                getattr(before, name) == getattr(chosen, name) for name in ("period", "figure", *SCOPES)
            )
            view = await asyncio.to_thread(self._view, chosen, data != self._data or not is_same_scope)
            if not self._table.is_deleted:
                self._is_showing = True  # so that a control that is set here does not count as chosen
                self._show(view, chosen)
                self._is_showing, self._data, self._drawn = False, data, chosen

    def _view(self, chosen: Selection, with_charts: bool) -> _View:
        table, line = self._coils(), self._store.line
        listed = chosen.listed(scope := chosen.scope(table))
        number = max(1, min(chosen.page, -(-len(listed) // PAGE_ROWS)))
        part = listed.iloc[(number - 1) * PAGE_ROWS : number * PAGE_ROWS]
        tips = [f"{headline}\n{note}".strip() for headline, note in zip(part["headline"], part["note"], strict=True)]
        more = {"is_abnormal": part["is_abnormal"], "tip": tips, "address": list(map(coil_address, part["coil"]))}
        choices = {name: [each for each in table[name][::-1].unique() if each][:_MOST_CHOICES] for name in SCOPES}
        figures = trends.figures(table, line)
        figure = [each for each in figures if each.name == chosen.figure] or figures[:1]
        charts: dict[str, Callable[[], Chart | str]] = {
            "cause": lambda: trends.by_cause(scope),
            "stand": lambda: trends.by_stand(scope, line),
            "campaign": lambda: trends.by_campaign(scope),
            "shift": lambda: trends.by_shift(scope),
            "coil": lambda: trends.by_coil(scope, line, figure),
        }
        return _View(
            headline=trends.headline(scope) if len(table) else "No coil has finished yet.",
            rows=rows.cells(part).assign(**more).to_dict("records"),
            count=len(listed),
            page=number,
            choices=choices | {"shift": sorted(choices["shift"])},
            figures={each.name: each.label for each in figures},
            figure=figure[0].name if figure else "",
            charts={name: chart() if len(scope) else "No coils." for name, chart in charts.items() if with_charts},
        )

    def _show(self, view: _View, chosen: Selection) -> None:
        self._headline.set_text(view.headline)
        self._cause.set_text(f"Cause: {chosen.cause}")
        self._cause.set_visibility(bool(chosen.cause))
        self._table.rows = view.rows
        order = {"sortBy": chosen.sort.removeprefix("-") or None, "descending": chosen.sort.startswith("-")}
        self._table.pagination = order | {"page": view.page, "rowsPerPage": PAGE_ROWS, "rowsNumber": view.count}
        for name, select in self._scopes.items():
            if (options := list(filter(None, dict.fromkeys([*view.choices[name], select.value])))) != select.options:
                select.set_options(options)
        if view.figures != self._figure.options:
            self._figure.set_options(view.figures, value=view.figure or None)
        if self._shifts.props.get("saved") != (words := self._shift_words()):
            self._shifts.props["saved"] = self._shifts.value = words
        for name, chart in view.charts.items():
            self._figures[name].show(chart)
