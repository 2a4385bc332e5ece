"""Run analysis off the event loop, and stop it when its client leaves."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeVar

from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from voxtally.audio.reader import Progress
from voxtally.web.limits import Limits
from voxtally.web.refusals import REFUSED_ERRORS, describe

_Result = TypeVar("_Result")
_REPORT_SECONDS = 0.2


@dataclass
class _Job:
    hours: float
    seconds: float = 0.0
    total: float | None = None
    abandoned: bool = False

    def progress(self, seconds: float, total: float | None) -> None:
        self.seconds, self.total = seconds, total
        if self.abandoned:
            raise _client_left()
        if seconds > self.hours * 3600:  # Not `total`: a damaged header may state any length.
            raise HTTPException(413, f"The recording is past the limit of {self.hours:g} hours. Send it in parts.")


class Jobs:
    def __init__(self, limits: Limits) -> None:
        self._hours = limits.hours
        self._threads = ThreadPoolExecutor(limits.jobs, "voxtally")
        self.count = 0  # Waiting or running.

    async def run(
        self,
        work: Callable[[Progress], _Result],
        receive: Receive,
        report: Callable[[float, float | None], Awaitable[None]] | None = None,
    ) -> _Result:
        """The result of `work`, which must call the function that it is given now and then."""
        job = _Job(self._hours)
        submitted = self._threads.submit(work, job.progress)
        result, departure = asyncio.wrap_future(submitted), asyncio.create_task(_until_disconnect(receive))
        either: list[asyncio.Future[Any]] = [result, departure]
        self.count += 1
        try:
            while True:
                timeout = _REPORT_SECONDS if report else None
                await asyncio.wait(either, timeout=timeout, return_when=asyncio.FIRST_COMPLETED)
                if result.done():
                    return result.result()
                if departure.done():
                    raise _client_left()
                if report:
                    await report(job.seconds, job.total)
        finally:
            job.abandoned = True
            departure.cancel()
            if not result.done() and not submitted.cancel():
                await asyncio.gather(result, return_exceptions=True)  # The upload must stay open while it is read.
            self.count -= 1


class ProgressResponse(Response):
    """JSON lines: `{"seconds", "total"}` while `work` runs, then its `{"result"}` or a refusal."""

    media_type = "application/x-ndjson"

    def __init__(self, jobs: Jobs, work: Callable[[Progress], object]) -> None:
        self._jobs, self._work = jobs, work
        self.status_code, self.background = 200, None
        self.init_headers({"X-Content-Type-Options": "nosniff"})  # Or browsers hold back the first lines.

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_line(line: bytes, more: bool) -> None:
            await send({"type": "http.response.body", "body": line, "more_body": more})

        await send({"type": "http.response.start", "status": self.status_code, "headers": self.raw_headers})
        try:
            last = await self._jobs.run(
                lambda progress: _line(result=self._work(progress)),
                receive,
                lambda seconds, total: send_line(_line(seconds=seconds, total=total), more=True),
            )
        except REFUSED_ERRORS as error:
            last = _line(**describe(error))
        await send_line(last, more=False)


def _line(**fields: object) -> bytes:
    return json.dumps(fields).encode() + b"\n"


def _client_left() -> HTTPException:
    return HTTPException(499, "The client has left.")


async def _until_disconnect(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
