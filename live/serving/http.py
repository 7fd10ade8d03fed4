"""Running the HTTP app on the line's event loop."""

import asyncio
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import uvicorn
from starlette.types import ASGIApp

from millbench.live.access import Access, bracketed
from millbench.live.serving.guard import MOST_BODY_BYTES, Guard
from millbench.live.serving.ports import listening

MOST_CONNECTIONS = 200


@asynccontextmanager
async def serve_http(app: ASGIApp, host: str, port: int, access: Access | None) -> AsyncIterator[str]:
    """Gives its address."""
    config = uvicorn.Config(
        Guard(app, access),
        ssl_certfile=access.certificate if access else None,
        ssl_keyfile=access.key if access else None,
        http="h11",  # unlike httptools, which NiceGUI installs, it limits the size of headers
        limit_concurrency=MOST_CONNECTIONS,
        ws_max_size=MOST_BODY_BYTES,
        ws_per_message_deflate=False,  # noisy numbers hardly shrink
        proxy_headers=False,
        timeout_graceful_shutdown=1,
        log_config=None,
        log_level="error",
        access_log=False,
    )
    server = uvicorn.Server(config)
    with listening(host, port, "--port") as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        url = f"http{'s' * bool(access)}://{bracketed(host)}:{listener.getsockname()[1]}"
        serving = asyncio.create_task(server.serve([listener]))
        while not (server.started or serving.done()):
            await asyncio.sleep(0.01)
        try:
            yield url
        finally:
            server.should_exit = True
            await serving
