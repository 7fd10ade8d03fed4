"""The forms that change the graph. The store checks each change, and says why it refuses one."""

from collections.abc import Callable
from functools import partial

from nicegui import events, ui

from millbench.benchmarks.diagnosis.overview.rows import cause_words
from millbench.live.room.page import Page
from millbench.live.serving.guard import MOST_BODY_BYTES
from millbench.live.store import graph_edits as edits
from millbench.live.store.graphs import Content
from millbench.methods.temperature.graph import KnowledgeGraph
from millbench.methods.temperature.graph_file import measurable
from millbench.records.importing.names import folded
from millbench.records.validation import parsed_toml

# How each relation reads from its start, and from its end.
RELATION_WORDS = {
    "results_in": ("usually leads to", "usually follows from"),
    "influences": ("sometimes leads to", "sometimes follows from"),
    "includes": ("includes", "is one of"),
    "similar": ("is like", "is like"),
    "excludes": ("excludes", "excludes"),
}
_SOURCES = {"head": "at the head", "curve": "along the strip", "balance": "by a balance"}
_MOST_LISTED, _LARGEST_FILE_BYTES = 8, MOST_BODY_BYTES - 2048  # the rest is for the form around the file


async def _edit(page: Page, change: str, edit: Callable[..., None], *arguments: object) -> bool:
    def edited() -> bool:
        page.line.store.graphs.edit(change, lambda content: edit(content, *arguments))
        return True

    return bool(await page.change("graph", edited))


class _Fields:
    """A node's text and, of a sign, what measures it."""

    def __init__(self, page: Page, entry: str | dict[str, str]) -> None:
        self._sign = entry if isinstance(entry, dict) else None
        text = entry["text"] if isinstance(entry, dict) else entry
        self._text = ui.input("What happened, as after “because”", value=text).props("maxlength=300").classes("wide")
        if self._sign is not None:
            own = [(source, self._sign[source]) for source in _SOURCES if source in self._sign]
            known = [(source, name) for source, names in measurable(page.line.line).items() for name in names]
            options = {f"{source} {name}": f"{name}, {_SOURCES[source]}" for source, name in (*own, *known)}
            value = " ".join(own[0]) if own else None
            self._variable = ui.select(options, label="Measured by", value=value, with_input=True, clearable=True)
            self._variable.classes("wide")
            self._direction = ui.toggle(["low", "high"], value=self._sign.get("direction", "low"))

    def entry(self) -> str | dict[str, str]:
        text = (self._text.value or "").strip()
        if self._sign is None:
            return text
        source, _, name = (self._variable.value or "").partition(" ")
        needs = {"needs": self._sign["needs"]} if "needs" in self._sign else {}
        return {"text": text} | needs | ({source: name, "direction": self._direction.value} if name else {})


def node_form(page: Page, graph: KnowledgeGraph, content: Content, name: str, choose: Callable[[str], object]) -> None:
    node = graph.nodes[name]
    ui.label(f"{node.kind.capitalize()}: {cause_words(name)}").classes("card-title")
    if node.kind == "symptom":
        ui.label("Symptoms are built in. Their relations can be changed.").classes("soft")
    else:
        with ui.element("div").classes("controls"):
            fields = _Fields(page, content[f"{node.kind}s"][name])
            ui.button("Save", on_click=lambda: _edit(page, f"Changed {name}", edits.change_node, name, fields.entry()))
            remove = partial(_edit, page, f"Removed {name}", edits.remove_node, name)
            ui.button("Remove the node", on_click=remove).props("flat")
    with ui.element("div").classes("node-relations"):
        for start, end, kind in (
            *graph.relations.in_edges(name, keys=True),
            *graph.relations.out_edges(name, keys=True),
        ):
            other, link = start if end == name else end, (start, kind, end)
            with ui.element("div"):
                ui.label(RELATION_WORDS[kind][end == name]).classes("soft")
                ui.button(cause_words(other), on_click=partial(choose, other)).props("flat dense")
                remove = partial(_edit, page, f"Removed {' '.join(link)}", edits.remove_link, link)
                button = ui.button(icon="close", on_click=remove).props("flat dense round size=xs")
                button.props["aria-label"] = f"Remove {' '.join(link)}"
    with ui.element("div").classes("controls"):
        link_from = _link_fields(graph)

        async def relate() -> None:
            if link := link_from(name):
                await _edit(page, f"Added {' '.join(link)}", edits.add_link, link)
            else:
                ui.notify("Choose the other node first.", type="warning")

        ui.button("Add the relation", on_click=relate).props("outline")


def _link_fields(graph: KnowledgeGraph) -> Callable[[str], edits.Link | None]:
    """Gives the relation that was chosen for a node."""
    ways = {words: (kind, side) for kind, both in RELATION_WORDS.items() for side, words in enumerate(both)}
    way = ui.select(list(ways), label="Relation", value=next(iter(ways))).classes("way")
    names = {name: cause_words(name) for name in sorted(graph.nodes)}
    other = ui.select(names, label="Other node", with_input=True).classes("wide")

    def link(name: str) -> edits.Link | None:
        kind, is_end = ways[way.value]
        return other.value and ((other.value, kind, name) if is_end else (name, kind, other.value))

    return link


def new_node_form(page: Page, graph: KnowledgeGraph, kind: str, choose: Callable[[str], object]) -> None:
    ui.label(f"A new {kind}").classes("card-title")
    with ui.element("div").classes("controls"):
        typed = ui.input("Name").props("maxlength=80")
        fields = _Fields(page, "" if kind == "cause" else {"text": ""})
    with ui.element("div").classes("controls"):
        link_from = _link_fields(graph)

        async def add() -> None:
            name = folded(typed.value or "")  # as a ledger's causes are, so that the two meet
            links = [link] if (link := link_from(name)) else []
            if await _edit(page, f"Added {name}", edits.add_node, name, fields.entry(), links):
                choose(name)

        ui.button(f"Add the {kind}", on_click=add)


def editions(page: Page) -> None:
    graphs = page.line.store.graphs
    changes = graphs.changes()
    listed = [(each["edition"], page.room.plant_time(each["changed_s"]), each["change"]) for each in changes]
    for edition, when, change in [*listed[:_MOST_LISTED], (0, "", "The built-in graph")]:
        with ui.element("div").classes("controls edition"):
            ui.label(f"{edition}. {when}").classes("soft")
            ui.label(change).classes("grow")
            if edition == (changes[0]["edition"] if changes else 0):
                ui.label("In use")
            else:
                restore = partial(page.change, "graph", graphs.restore, edition)
                ui.button("Go back to this", on_click=restore).props("flat dense")


def file_buttons(page: Page) -> None:
    graphs = page.line.store.graphs

    def load(name: str, content: bytes) -> None:
        graphs.replace(f"Loaded {name}", parsed_toml(content, name))

    async def uploaded(event: events.UploadEventArguments) -> None:
        upload.reset()
        await page.change("graph", load, event.file.name, await event.file.read())

    upload = ui.upload(auto_upload=True, max_file_size=_LARGEST_FILE_BYTES, on_upload=uploaded).style("display: none")
    upload.on_rejected(lambda: ui.notify(f"A file may have {_LARGEST_FILE_BYTES:,} bytes here.", type="warning"))
    with ui.element("div").classes("controls"):
        ui.button("Save as a file", on_click=lambda: ui.download.content(graphs.toml(), "graph.toml")).props("outline")
        ui.button("Load a file").props("outline").on(
            "click", js_handler=f"() => runMethod({upload.id}, 'pickFiles', [])"
        )
