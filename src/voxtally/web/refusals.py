"""Every refusal has one shape: a status, and `{"detail": "what is wrong"}`, with more fields for a bad file."""

from collections.abc import Mapping
from dataclasses import dataclass

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse

from voxtally.errors import VoxtallyError

REFUSED_ERRORS = (HTTPException, RequestValidationError, VoxtallyError)
_FAULTS_SHOWN = 3


@dataclass(frozen=True)
class Refusal:
    detail: str
    cause: str | None = None
    kind: str | None = None


def refusal(status: int, detail: str, headers: Mapping[str, str] | None = None, **more: str) -> JSONResponse:
    fields = {name: text.encode(errors="replace").decode() for name, text in {"detail": detail, **more}.items()}
    return JSONResponse(fields, status, headers)


def describe(error: Exception) -> dict[str, str]:
    """The fields of its refusal."""
    if isinstance(error, VoxtallyError):
        return {"detail": str(error), "cause": error.cause, "kind": error.kind}
    return {"detail": _detail(error)}


def _detail(error: Exception) -> str:
    if isinstance(error, RequestValidationError):
        faults = error.errors()[:_FAULTS_SHOWN]
        if faults[0]["type"] == "json_invalid":
            return f"The body is not valid JSON: {faults[0]['ctx']['error']}, at character {faults[0]['loc'][1]}."
        return "; ".join(
            f"{'.'.join(map(str, fault['loc'][1:] or fault['loc']))}: {fault['msg'].removeprefix('Value error, ')}"
            for fault in faults
        )
    return error.detail if isinstance(error, HTTPException) else str(error)


async def refuse(_connection: HTTPConnection, error: Exception) -> JSONResponse:
    if isinstance(error, HTTPException):
        if isinstance(cause := error.__cause__, OSError):  # FastAPI blames a full disk on the client.
            return refusal(507, f"The server cannot store the upload ({cause.strerror}).")
        return refusal(error.status_code, error.detail, error.headers)
    return refusal(422, headers=None, **describe(error))
