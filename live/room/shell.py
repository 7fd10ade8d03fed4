"""The room's app, and the frame around each screen."""

import inspect
import pkgutil
from importlib import import_module
from pathlib import Path

from fastapi import FastAPI
from nicegui import app, ui
from starlette.requests import Request

from millbench.benchmarks.diagnosis.remedies import remedy_for
from millbench.live.room.header import header
from millbench.live.room.page import SCREENS, Page, Screen

_FOLDER = Path(__file__).parent
_ICON = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32"><g fill="#4a545e"><circle cx="16" cy="7" r="7"/>'
    '<circle cx="16" cy="25" r="7"/></g><path d="M0 12h10l6 2.500h16v3H16L10 20H0z" fill="#e8731a"/></svg>'
)
_PATIENCE_S = 30.0


def build_room() -> FastAPI:
    """Once in a process."""
    for module in pkgutil.walk_packages([str(_FOLDER)], f"{__package__}."):
        import_module(module.name)
    remedy_for("", None)  # its table is read now, and not while the first alert waits
    for each in SCREENS:
        _route(each)
    app.add_static_files("/static", _FOLDER / "static", max_cache_age=0)
    app.colors(primary="#3f4a55", secondary="#6b7682", warning="#f2c14e", negative="#c62828")
    app.config.socket_io_js_transports = ["websocket"]
    for sheet in sorted((_FOLDER / "static").glob("*.css")):
        ui.add_head_html(f'<link rel="stylesheet" href="/static/{sheet.name}">', shared=True)
    ui.add_head_html('<script type="module" src="/static/connection.js"></script>', shared=True)
    for button in (ui.button, ui.toggle):
        button.default_props("no-caps unelevated")
    for field in (ui.input, ui.number, ui.select):
        field.default_props("dense outlined")
    ui.run_with(
        outer := FastAPI(openapi_url=None),
        favicon=_ICON,
        language="en-US",
        binding_refresh_interval=None,
        reconnect_timeout=_PATIENCE_S,
        gzip_middleware_factory=None,  # it would take the line's processor time
        tailwind=False,
        show_welcome_message=False,
    )
    return outer


def _route(screen: Screen) -> None:
    @ui.page(screen.path, title=screen.title, response_timeout=_PATIENCE_S)
    async def framed(request: Request) -> None:
        page = Page(request)
        header(page, screen)
        with ui.element("div").classes("screen"):
            if inspect.isawaitable(built := screen.build(page)):
                await built
