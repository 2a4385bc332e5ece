"""The WebSocket for live audio: binary messages of PCM in, an update of JSON out for every 0.16 s."""

import asyncio
from contextlib import suppress
from dataclasses import asdict

from fastapi import APIRouter, WebSocket, WebSocketDisconnect, status
from fastapi.exceptions import RequestValidationError
from pydantic import Field, ValidationError

from voxtally.analysis.live import Stream, Update
from voxtally.errors import VoxtallyError
from voxtally.web.forms import Fields, with_options_of
from voxtally.web.refusals import describe
from voxtally.web.service import Service

router = APIRouter()
_PIECE_SECONDS = 0.16  # At most. Other clients get a turn between the pieces of a large message.


@with_options_of(Stream)
class LiveOptions(Fields):
    sample_rate: float = Field(description="Of the PCM, in Hz.")
    channels: int = Field(1, description="How many are interleaved.")
    encoding: str = Field("s16le", description="`s16le`, `s32le`, `f32le` or `u8`.")


@router.websocket("/api/live")
async def live(socket: WebSocket) -> None:
    service = Service.of(socket)
    await socket.accept()  # Before any check, since browsers hide the cause of a failed handshake.
    with suppress(WebSocketDisconnect):
        try:
            options = LiveOptions.model_validate({k: v for k, v in socket.query_params.items() if k != "token"})
            stream = Stream(model=service.models.live, **dict(options))
            piece_bytes = round(_PIECE_SECONDS * options.sample_rate * options.channels)
            await _follow(socket, stream, piece_bytes, service.limits.idle_seconds)
        except ValidationError as error:
            await _refuse(socket, describe(RequestValidationError(error.errors()))["detail"])
        except (VoxtallyError, ValueError) as error:
            await _refuse(socket, str(error))
        except TimeoutError:
            await _refuse(socket, f"No audio came for {service.limits.idle_seconds:g} s.")


async def _follow(socket: WebSocket, stream: Stream, piece_bytes: int, idle_seconds: float) -> None:
    """Works on the event loop, since an update takes little longer than handing it to a thread would."""
    while True:
        async with asyncio.timeout(idle_seconds):
            message = await socket.receive()
        if message["type"] == "websocket.disconnect":
            return
        if (data := message.get("bytes")) is None:
            break
        for start in range(0, len(data), piece_bytes):
            await _send(socket, stream.push(data[start : start + piece_bytes]))
            await asyncio.sleep(0)
    if message["text"] != "finish":
        raise ValueError("Send audio in binary messages, and the text `finish` to end.")
    await _send(socket, stream.finish())
    await socket.close()


async def _send(socket: WebSocket, updates: list[Update]) -> None:
    for update in updates:
        await socket.send_json(asdict(update))


async def _refuse(socket: WebSocket, cause: str) -> None:
    await socket.send_json({"detail": cause})
    await socket.close(status.WS_1008_POLICY_VIOLATION)
