"""What a screen is made with. A screen is a function in any module of this folder::

@screen("/coils", "Coils", place=40)
def coils(page: Page) -> None:
    count = ui.label()
    page.keep(lambda: count.set_text(f"{page.line.store.finished_count()} coils"), on=["stored"])
"""

import asyncio
import inspect
import logging
from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar
from urllib.parse import unquote, urlencode

from nicegui import background_tasks, ui
from starlette.requests import Request

from millbench.live.room.state import RoomState
from millbench.records.errors import InputError

USER_COOKIE, LONGEST_NAME = "millbench_user", 60
_ANSWER_S = 15.0  # for which a stalled or hidden browser gets nothing more
_log = logging.getLogger("millbench.live")
_Result = TypeVar("_Result")


class Page:
    """One screen in one browser."""

    def __init__(self, request: Request) -> None:
        self.room: RoomState = request.scope["room"]
        self.line, self.query, self._client = self.room.line, request.query_params, ui.context.client
        self._path, self._choices = request.url.path, dict(request.query_params)
        self._has_failed = False
        self.user = unquote(request.cookies.get(USER_COOKIE, ""))[:LONGEST_NAME]  # as typed; it is no proof
        # A page outlives its line if the process does. It must then come anew from the line that answers now.
        self._client.on_connect(lambda: None if self.room.is_open else ui.navigate.reload())

    def keep(
        self, draw: Callable[[], object], on: Collection[str] = (), every_s: float | None = None, rest_s: float = 0.2
    ) -> None:
        """Calls ``draw`` now, after each change of these topics, and at least that often. It may be async.

        The line tells of "coil", "alert", "stored" and "diagnosis", and ``change`` of any other topic. The browser
        must have painted before it gets more, so nothing piles up for a slow one.
        """
        loop, due, slot = asyncio.get_running_loop(), asyncio.Event(), ui.context.slot

        def listener(topic: str) -> None:
            if topic in on or topic == "zone":
                loop.call_soon_threadsafe(due.set)

        async def redraw() -> None:
            with self.room.listened_to(listener), slot:
                if is_async:
                    await self._drawn(draw)
                while True:
                    with suppress(TimeoutError):
                        await self._client.run_javascript("window.painted?.()", timeout=_ANSWER_S)
                    with suppress(TimeoutError):
                        await asyncio.wait_for(due.wait(), every_s)
                    due.clear()
                    await self._drawn(draw)
                    await asyncio.sleep(rest_s)

        if not (is_async := inspect.iscoroutinefunction(draw)):
            draw()
        task = background_tasks.create(redraw(), name="redraw")
        self._client.on_delete(lambda: task.cancel())

    async def _drawn(self, draw: Callable[[], object]) -> None:
        """A part that fails is tried again. Until then it is old, and the user must know."""
        try:
            if self.room.is_open and inspect.isawaitable(drawn := draw()):
                await drawn
        except Exception:
            if self.room.is_open and not self._has_failed:
                self._has_failed = True
                _log.exception("A part of the screen %s could not be drawn.", self._path)
                ui.notify(
                    "A part of this screen could not be drawn, and may be old.",
                    type="warning",
                    timeout=0,
                    close_button=True,
                )

    def remember(self, **choices: str | None) -> None:
        """In the browser's address, so that a reload or a link gives the same screen."""
        self._choices = {name: value for name, value in (self._choices | choices).items() if value is not None}
        ui.navigate.history.replace(f"{self._path}?{urlencode(self._choices)}")

    async def change(self, topic: str, work: Callable[..., _Result], *arguments: Any) -> _Result | None:
        """Does the work in a thread, and tells every browser. Bad input is shown to this one, and gives None."""
        try:
            if not self.room.changes.allows():
                raise InputError("Too many changes. Wait a second.")
            result = await asyncio.to_thread(work, *arguments)
        except InputError as error:
            with self._client:
                ui.notify(str(error)[:1].upper() + str(error)[1:], type="warning", multi_line=True, timeout=8000)
            return None
        self.room.tell(topic)
        return result


Build = Callable[[Page], Awaitable[None] | None]


@dataclass(frozen=True)
class Screen:
    path: str
    title: str
    place: int | None  # in the navigation; None keeps it out
    build: Build


SCREENS: list[Screen] = []


def screen(path: str, title: str, place: int | None = None) -> Callable[[Build], Build]:
    def added(build: Build) -> Build:
        SCREENS.append(Screen(path, title, place, build))
        return build

    return added


def card(title: str = "") -> ui.element:
    with ui.element("section").classes("card") as element:
        if title:
            ui.label(title).classes("card-title").props('role=heading aria-level="2"')
    return element
