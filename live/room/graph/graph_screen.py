"""The whole knowledge graph, to browse and edit, with a coil's path lit."""

import asyncio
from collections.abc import Callable
from functools import partial

from nicegui import ui

from millbench.benchmarks.diagnosis.overview.rows import cause_words
from millbench.live.room.coils.coil_screen import coil_address
from millbench.live.room.graph import editing
from millbench.live.room.graph.drawing import drawing, lineage
from millbench.live.room.page import Page, card, screen

_MOST_COILS = 100  # the latest with a path, to choose from
_CLICKED = "(event) => event.target.dataset.name && emit(event.target.dataset.name)"
_INTO_VIEW = """setTimeout(() => document.querySelector('.node[aria-pressed=true]')
  ?.scrollIntoView({ block: "nearest", inline: "nearest" }), 100)"""


@screen("/graph", "Graph", place=50)
async def graph_screen(page: Page) -> None:
    table = await asyncio.to_thread(page.line.store.table.latest)
    traced = table.loc[table["has_path"], "coil"].iloc[::-1][:_MOST_COILS].tolist()
    page.keep(_Graph(page, traced).draw, on=["graph", "diagnosis"], every_s=2.0, rest_s=0.5)


class _Graph:
    def __init__(self, page: Page, traced: list[str]) -> None:
        self._page, self._store, self._drawn = page, page.line.store, dict[str, object]()
        self._coil, self._chosen, self._new_kind = page.query.get("coil", ""), page.query.get("node", ""), ""
        self._edition: int | None = None
        with card():
            with ui.element("div").classes("controls filters"):
                coils = list(filter(None, dict.fromkeys([self._coil, *traced])))
                coil = ui.select(coils, label="Coil", value=self._coil or None, clearable=True)
                coil.on_value_change(lambda event: self._light(event.value or ""))
                self._find = ui.select({}, label="Find a node", with_input=True)
                self._find.on_value_change(lambda event: self._choose(event.value) if event.value else None)
                self._related = ui.checkbox("Only related nodes", value="related" in page.query)
                self._related.on_value_change(lambda: self._choose(self._chosen))
                ui.element("div").classes("grow")
                for kind in ("cause", "sign"):
                    ui.button(f"New {kind}", on_click=partial(self._choose, "", kind)).props("outline")
            self._path = ui.element("div").classes("controls path")
            self._drawing = ui.html(sanitize=False).classes("graph")  # its template escapes all text
            self._drawing.on("click", lambda event: self._choose(str(event.args)), js_handler=_CLICKED)
            with ui.element("div").classes("controls legend soft"):
                for kind in ("cause", "sign", "symptom"):
                    ui.label(kind).classes(f"node {kind}")
                for kind, (words, _) in editing.RELATION_WORDS.items():
                    ui.html(
                        f'<svg width="34" height="10"><path class="{kind}" d="M0 5h30"/></svg>{words}', sanitize=False
                    )
        self._form = card().classes("node-form")
        with card("Editions"):
            self._state, self._editions = ui.label().classes("soft learning"), ui.element("div")
            editing.file_buttons(page)
        ui.run_javascript(_INTO_VIEW)

    def _light(self, coil: str) -> None:
        self._coil = coil
        self._choose(self._chosen)

    def _choose(self, name: str, new_kind: str = "") -> None:
        self._chosen, self._new_kind = name, new_kind
        query = {"coil": self._coil, "node": name, "related": "1" * bool(self._related.value)}
        with self._drawing:  # whatever was clicked may be drawn anew
            self.draw()
            self._page.remember(**{key: value or None for key, value in query.items()})
            ui.run_javascript(_INTO_VIEW)

    def draw(self) -> None:
        graphs = self._store.graphs
        if (edition := graphs.edition()) != self._edition:
            self._edition, self._content, self._graph = edition, graphs.content(), graphs.graph()
            nodes = sorted(self._graph.nodes.items())
            self._find.set_options({name: f"{cause_words(name)}: {node.text}" for name, node in nodes})
        graph, summary = self._graph, self._store.summary(self._coil) or {}
        chosen = self._chosen if self._chosen in graph.nodes else ""
        path, symptoms = summary.get("path", []), summary.get("symptoms", [])
        self._find.value = None
        centre = chosen or next((name for name in path if name in graph.nodes), "")
        shown = {*lineage(graph, centre), *path} if self._related.value and centre else set(graph.nodes)
        if self._has_changed("drawing", edition, shown, path, symptoms, chosen):
            self._drawing.set_content(drawing(graph, shown, path, symptoms, chosen))
        self._refill(
            self._path, partial(self._path_words, path, symptoms), edition, self._coil, path, symptoms, bool(summary)
        )
        self._refill(self._editions, partial(editing.editions, self._page), edition, self._page.room.zone)
        # Another's edit elsewhere in the graph leaves what is being typed here.
        relations = chosen and [
            *graph.relations.in_edges(chosen, keys=True),
            *graph.relations.out_edges(chosen, keys=True),
        ]
        self._refill(
            self._form, partial(self._fill_form, chosen), chosen, self._new_kind, graph.nodes.get(chosen), relations
        )
        self._state.set_text(self._use_words())

    def _has_changed(self, part: str, *basis: object) -> bool:
        before, self._drawn[part] = self._drawn.get(part), basis
        return before != basis

    def _refill(self, place: ui.element, fill: Callable[[], None], *basis: object) -> None:
        if self._has_changed(place.html_id, *basis):
            with place.clear():
                fill()

    def _fill_form(self, chosen: str) -> None:
        if self._new_kind:
            editing.new_node_form(self._page, self._graph, self._new_kind, self._choose)
        elif chosen:
            editing.node_form(self._page, self._graph, self._content, chosen, self._choose)
        else:
            ui.label("Click a node to read it, and to change it or its relations.").classes("empty")

    def _path_words(self, path: list[str], symptoms: list[str]) -> None:
        if not self._coil:
            ui.label("Why the finishing temperature (FDT) goes wrong: causes, the signs they leave, and symptoms.")
            return
        ui.link(f"Coil {self._coil}", coil_address(self._coil))
        if path:
            texts = [self._graph.nodes[name].text if name in self._graph.nodes else cause_words(name) for name in path]
            ui.label(" → ".join(texts)).classes("grow")
        elif symptoms:
            ui.label("Its FDT is off specification, but the diagnosis found no path in the graph.")
        elif self._store.summary(self._coil):
            ui.label("It has no path. The graph explains the finishing temperature, and it shows no symptom of that.")
        else:
            ui.label("It has no diagnosis yet, or the store does not have it.")

    def _use_words(self) -> str:
        if (diagnoses := self._page.line.diagnoses) is None:
            return "The line runs with --no-diagnosis. Edits are kept all the same."
        status = diagnoses.status()
        words = {"learning": "is learning this edition", "diagnosing": "uses this edition"}
        return status["error"] or f"The diagnosis {words.get(status['state'], 'waits for enough coils to learn from')}."
