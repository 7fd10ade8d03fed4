"""One coil: the page that ``millbench diagnose`` writes, under the engineer's review of it."""

import asyncio
from urllib.parse import urlencode

from nicegui import app, ui
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from millbench.benchmarks.output import blocks
from millbench.live.line import LiveLine
from millbench.live.room.coils.review import Review
from millbench.live.room.page import Page, card, screen
from millbench.records.errors import InputError

# The page is a document of its own. Here it loses its menu and title, and its frame takes its height.
_FITTED = """({ target: frame }) => {
  const page = frame.contentDocument;
  if (!page) return;
  page.querySelectorAll("nav, h1").forEach((each) => (each.style.display = "none"));
  page.body.style.display = "flow-root";
  new frame.contentWindow.ResizeObserver(() => (frame.style.height = `${page.body.offsetHeight}px`)).observe(page.body);
}"""
_BESIDE = {
    "Previous coil": "SELECT coil FROM coils WHERE number < ? ORDER BY number DESC LIMIT 1",
    "Next coil": "SELECT coil FROM coils WHERE number > ? ORDER BY number LIMIT 1",
}


def coil_address(coil: str, path: str = "/coil") -> str:
    return f"{path}?{urlencode({'id': coil})}"


@app.get("/coil.html")
def written_page(request: Request, id: str = "") -> Response:
    try:
        return HTMLResponse(_page_of(request.scope["room"].line, id))
    except InputError as error:
        return HTMLResponse(blocks.page("No diagnosis", [f"No diagnosis: {error}"]))


def _page_of(line: LiveLine, coil: str) -> bytes:
    if line.diagnoses is None:
        raise InputError("the line runs with --no-diagnosis.")
    return line.diagnoses.page(coil)


@screen("/coil", "Coil")
def coil_screen(page: Page) -> None:
    """An alert leads here while its coil is still in the mill, so the screen waits for it."""
    coil, store, place = page.query.get("id", ""), page.line.store, ui.element("div").classes("coil")
    was_stored: bool | None = None

    def draw() -> None:
        nonlocal was_stored
        if was_stored != (is_stored := store.coil(coil) is not None):
            was_stored = is_stored
            with place.clear():
                if is_stored:
                    _title(page, coil)
                    Review(page, coil)
                    _diagnosis(page, coil)
                else:
                    with card(f"Coil {coil}"):
                        ui.label(
                            "The store does not have this coil. If it is still in the mill, it appears here when it "
                            "has finished. The oldest coils are deleted at the store's bound."
                        ).classes("empty")
                        ui.link("All coils", "/coils")

    page.keep(draw, on=["stored"])


def _title(page: Page, coil: str) -> None:
    with ui.element("div").classes("controls"):
        ui.label(f"Coil {coil}").classes("headline grow").props('role=heading aria-level="1"')
        links = ui.element("div").classes("controls")
    shown: dict[str, str] = {}

    def draw() -> None:
        nonlocal shown
        if links.is_deleted or not (row := page.line.store.coil(coil)):
            return
        beside = {name: page.line.store.database.rows(query, row["number"]) for name, query in _BESIDE.items()}
        addresses = {name: coil_address(found[0]["coil"]) for name, found in beside.items() if found}
        addresses |= {"Path in the graph": f"/graph?{urlencode({'coil': coil})}", "All coils": "/coils"}
        if addresses != shown:
            shown = addresses
            with links.clear():
                for name, address in addresses.items():
                    ui.link(name, address)

    page.keep(draw, on=["stored"])


def _diagnosis(page: Page, coil: str) -> None:
    """It is made again whenever the diagnosis has learnt. Until the first time, the stored sentence stands in."""
    line, address, shown = page.line, coil_address(coil, "/coil.html"), None
    with card().classes("diagnosis") as place:
        ui.label("Diagnosing…").classes("empty")

    async def draw() -> None:
        nonlocal shown
        state = line.diagnoses and (line.diagnoses.times_learnt or line.diagnoses.status()["state"])
        if (state,) == shown or place.is_deleted:
            return
        shown = (state,)
        try:
            await asyncio.to_thread(_page_of, line, coil)  # so that the frame finds it ready
        except InputError as error:
            if not place.is_deleted:
                with place.clear():
                    ui.label((line.store.summary(coil) or {}).get("headline", "")).classes("headline")
                    ui.label(f"No page: {error}").classes("empty")
        else:
            if not place.is_deleted:
                with place.clear():
                    frame = ui.element("iframe").props("title=Diagnosis").on("load", js_handler=_FITTED)
                    frame.props["src"] = address
                    ui.link("Open as a page, to print or save", address, new_tab=True)

    page.keep(draw, every_s=1.0)
