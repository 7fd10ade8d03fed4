"""Serving the room on a line's HTTP port, behind the line's guard.

NiceGUI has one app and one event loop to a process, and a process may run many lines. So the room has a loop of its
own, to which each line passes its browsers. Building a page then never stands in the way of the line's scans.
"""

import asyncio
from collections.abc import Awaitable
from concurrent.futures import Future
from functools import cache
from threading import Thread
from typing import TYPE_CHECKING, TypeVar

from starlette.types import ASGIApp, Receive, Scope, Send

if TYPE_CHECKING:
    from millbench.live.room.state import RoomState

_Result = TypeVar("_Result")
_Started = tuple[ASGIApp, asyncio.AbstractEventLoop]


def room_app(state: "RoomState", otherwise: ASGIApp) -> ASGIApp:
    """It takes every path outside ``/api``. NiceGUI is loaded when the first browser comes."""

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["path"].split("/")[1:2] == ["api"]:
            return await otherwise(scope, receive, send)
        room, room_loop = await asyncio.shield(asyncio.wrap_future(_started()))
        line_loop = asyncio.get_running_loop()
        passed = room(
            {**scope, "room": state}, lambda: _on(line_loop, receive()), lambda message: _on(line_loop, send(message))
        )
        await _on(room_loop, passed)

    return app


async def _on(loop: asyncio.AbstractEventLoop, work: Awaitable[_Result]) -> _Result:
    return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, loop))  # type: ignore[arg-type]


@cache
def _started() -> Future[_Started]:
    started = Future[_Started]()

    async def run() -> None:
        try:
            from millbench.live.room.shell import build_room

            app = build_room()
            async with app.router.lifespan_context(app):
                started.set_result((app, asyncio.get_running_loop()))
                await asyncio.Event().wait()
        except Exception as error:
            started.set_exception(error)

    Thread(target=lambda: asyncio.run(run()), name="control room", daemon=True).start()
    return started
