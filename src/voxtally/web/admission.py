"""Turn away what is past the limits, before it is read."""

import asyncio
from collections import Counter
from contextlib import AsyncExitStack
from tempfile import SpooledTemporaryFile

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
        self._json_turn = asyncio.Lock()  # Parsed JSON takes many times its size, so the rest wait unparsed.

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        kind = scope["type"]
        if kind == "websocket":
            most, what = self._limits.live_streams, "live streams"
        elif scope.get("method") == "POST" and "/api/" in scope["path"]:
            most, what = self._limits.requests, "requests"
            try:
                receive = self._limited(scope, receive)
            except HTTPException as error:
                return await refusal(error.status_code, error.detail)(scope, receive, send)
        else:
            return await self._app(scope, receive, send)

        if self._open[kind] >= most:
            busy = refusal(503, f"The server is busy with {most} {what}. Try again shortly.", {"Retry-After": "1"})
            return await busy(scope, receive, send)
        self._open[kind] += 1
        try:
            await (self._in_turn if _takes_json(scope) else self._app)(scope, receive, send)
        finally:
            self._open[kind] -= 1

    async def _in_turn(self, scope: Scope, receive: Receive, send: Send) -> None:
        """A turn lasts from the body's last byte to the answer's first, so that a slow client holds up no other."""

        async def receive_whole() -> Message:
            with SpooledTemporaryFile(MEGABYTE) as body:
                while (message := await receive())["type"] == "http.request":
                    body.write(message.get("body", b""))
                    if not message.get("more_body"):
                        await turn.enter_async_context(self._json_turn)
                        body.seek(0)
                        return {**message, "body": body.read()}
            return message

        async def send_after_turn(message: Message) -> None:
            await turn.aclose()
            await send(message)

        async with AsyncExitStack() as turn:
            await self._app(scope, receive_whole, send_after_turn)

    def _limited(self, scope: Scope, receive: Receive) -> Receive:
        """Checks what the headers state. The `receive` that comes back raises if the body overruns or stalls."""
        limits, headers = self._limits, Headers(scope=scope)
        if _takes_json(scope):
            megabytes, advice = limits.json_mb, ""
            media_type, wanted = "application/json", "Send JSON, with `Content-Type: application/json`."
        else:
            megabytes, advice = limits.upload_mb, " Raise it with `voxtally serve --max-upload`."
            media_type, wanted = "multipart/form-data", "Send a multipart form with a `file`, as `curl -F file=@a.wav`."
            if scope["query_string"]:
                raise HTTPException(422, "Send options as fields of the form, not in the address.")
        if headers.get("content-type", "").partition(";")[0].strip().lower() != media_type:
            raise HTTPException(415, wanted)
        stated, received, complete = int(headers.get("content-length", 0)), 0, False

        def check(size: int) -> None:
            if size > megabytes * MEGABYTE:
                raise HTTPException(413, f"The upload is past the limit of {megabytes} MB.{advice}")

        async def limited() -> Message:
            nonlocal received, complete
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

        check(stated)
        return limited


def _takes_json(scope: Scope) -> bool:
    """By route, not by the stated type: FastAPI reads any body for a JSON route into memory."""
    return "/api/export" in scope["path"]
