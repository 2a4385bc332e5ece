"""Run the application on Uvicorn."""

import asyncio
import math
import socket
import time
from typing import Any

import uvicorn
from starlette.types import ASGIApp

from voxtally.web.limits import MEGABYTE, Limits

_GRACE_SECONDS = 1.0
_KEEP_ALIVE = 1.25  # Times the idle limit. Proxies keep a connection for 60 s, and it must not close as they reuse it.


class Server(uvicorn.Server):
    """Logs warnings only: the log of requests would hold a WebSocket's token."""

    def __init__(self, app: ASGIApp, limits: Limits) -> None:
        super().__init__(
            uvicorn.Config(
                app,
                lifespan="off",
                log_config=None,
                access_log=False,
                proxy_headers=False,
                server_header=False,
                timeout_keep_alive=math.ceil(_KEEP_ALIVE * limits.idle_seconds),
                ws_max_size=limits.live_message_mb * MEGABYTE,
                ws_per_message_deflate=False,
            )
        )
        self._idle_seconds = limits.idle_seconds
        self._deadlines: dict[tuple[Any, ...], float] = {}

    async def on_tick(self, counter: int) -> bool:
        self._drop_idle_clients()
        return await super().on_tick(counter)

    def _drop_idle_clients(self) -> None:
        """Uvicorn would wait for ever on a client that sends no request, or half of one, or never reads its answer."""
        now, deadlines = time.monotonic(), {}
        for connection in list(self.server_state.connections):
            request, unsent = getattr(connection, "cycle", None), connection.transport.get_write_buffer_size()
            awaits_request = hasattr(connection, "cycle") and (request is None or request.response_complete)
            if unsent or awaits_request:  # A WebSocket has no cycle of request and answer.
                state = (connection, request, unsent)  # Any progress makes it a new one.
                patience = self._idle_seconds if unsent or request is None else self.config.timeout_keep_alive
                deadlines[state] = self._deadlines.get(state, now + patience)
                if now > deadlines[state]:
                    connection.transport.abort()
        self._deadlines = deadlines

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # Uvicorn would wait for long jobs, or cancel them with a traceback. A dropped client ends its job cleanly.
        asyncio.get_running_loop().call_later(_GRACE_SECONDS, self._drop_clients)
        await super().shutdown(sockets)

    def _drop_clients(self) -> None:
        for connection in list(self.server_state.connections):
            connection.transport.abort()


def listen_on(host: str, port: int) -> socket.socket:
    listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    # asyncio sets this only on sockets that it made. Without it, each answer on a kept connection waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
