"""Turn away what is past the limits, before it is read."""

import asyncio
from collections import Counter

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from voxtally.web.limits import MEGABYTE, Limits
from voxtally.web.refusals import refusal


class Admission:
    """Starlette's own body limit is one for all kinds of body, and its answer does not state it."""

    def __init__(self, app: ASGIApp, limits: Limits) -> None:
        self._app, self._limits = app, limits
        self._open: Counter[str] = Counter()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        kind = scope["type"]
        if kind == "websocket":
            most, what = self._limits.live_streams, "live streams"
        elif scope.get("method") == "POST":
            most, what = self._limits.requests, "requests"
            receive = self._limited(Headers(scope=scope), receive)
        else:
            return await self._app(scope, receive, send)

        if self._open[kind] >= most:
            busy = refusal(503, f"The server is busy with {most} {what}. Try again shortly.", {"Retry-After": "1"})
            return await busy(scope, receive, send)
        self._open[kind] += 1
        try:
            await self._app(scope, receive, send)
        finally:
            self._open[kind] -= 1

    def _limited(self, headers: Headers, receive: Receive) -> Receive:
        """A `receive` that raises at a body that is too large, or that stalls."""
        limits = self._limits
        if headers.get("content-type", "").lower().startswith("multipart/form-data"):
            megabytes, advice = limits.upload_mb, " Raise it with `voxtally serve --max-upload`."
        else:
            megabytes, advice = limits.json_mb, " Send audio as the `file` of a multipart form."
        stated, received, complete = int(headers.get("content-length", 0)), 0, False

        def check(size: int) -> None:
            if size > megabytes * MEGABYTE:
                raise HTTPException(413, f"The upload is past the limit of {megabytes} MB.{advice}")

        async def limited() -> Message:
            nonlocal received, complete
            check(stated)
            try:
                async with asyncio.timeout(None if complete else limits.idle_seconds):
                    message = await receive()
            except TimeoutError:
                cause = f"The upload stalled for {limits.idle_seconds:g} s."
                raise HTTPException(408, cause, {"Connection": "close"}) from None
            received += len(message.get("body", b""))
            complete = not message.get("more_body")
            check(received)
            return message

        return limited
