"""Who may talk to the server: no other site's page, and beyond loopback, no one without the token."""

import ipaddress
import secrets
from collections.abc import Iterable
from urllib.parse import urlsplit

from starlette.requests import HTTPConnection
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from voxtally.web.refusals import refusal


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host.lower() == "localhost"


class Access:
    def __init__(self, app: ASGIApp, token: str | None, host_names: Iterable[str]) -> None:
        self._app, self._token = app, token
        self._host_names = {name.lower() for name in host_names}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        objection = None if scope["type"] == "lifespan" else self._objection(HTTPConnection(scope))
        await (objection or self._app)(scope, receive, send)

    def _objection(self, connection: HTTPConnection) -> Response | None:
        host, origin = connection.headers.get("host", "").lower(), connection.headers.get("origin")
        if not self._is_own(host):
            return refusal(403, "The Host header names another site. If it is this server's, add it with --allow-host.")
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            return refusal(403, "The Origin header names another site. Other sites' pages may not use this server.")
        if (
            self._token and "/api/" in connection.scope["path"]
        ):  # The path begins with any prefix that it is mounted under.
            scheme, _, given = connection.headers.get("authorization", "").partition(" ")
            if scheme.lower() != "bearer":
                # Browsers cannot set a header on a WebSocket.
                given = connection.query_params.get("token", "") if connection.scope["type"] == "websocket" else ""
            if not secrets.compare_digest(given.strip().encode(), self._token.encode()):
                cause = "This server needs its token, in the header `Authorization: Bearer TOKEN`."
                return refusal(401, cause, {"WWW-Authenticate": "Bearer"})
        return None

    def _is_own(self, host: str) -> bool:
        """Another site can point its name at this machine, but it cannot pose as a numeric address."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            return False
        return is_loopback(name) or name in self._host_names or bool(self._token and _address(name))
