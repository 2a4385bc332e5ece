"""Run the application on Uvicorn."""

import asyncio
import socket

import uvicorn
from starlette.types import ASGIApp

from voxtally.web.limits import MEGABYTE, Limits

_GRACE_SECONDS = 1.0
_KEEP_ALIVE_SECONDS = 75  # Longer than clients keep a connection, or one may close just as it is used again.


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
                timeout_keep_alive=_KEEP_ALIVE_SECONDS,
                ws_max_size=limits.live_message_mb * MEGABYTE,
                ws_per_message_deflate=False,
            )
        )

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
