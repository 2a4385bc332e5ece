"""What the server says of itself."""

from dataclasses import dataclass

from fastapi import APIRouter, Request

from voxtally import __version__
from voxtally.formats.registry import FORMATS, TIMELINE_FORMATS
from voxtally.results import LABELS, Label
from voxtally.web.limits import Limits
from voxtally.web.service import Service

router = APIRouter()


@dataclass
class Health:
    status: str
    jobs: int


@dataclass
class Info:
    version: str
    model: dict[str, str]
    formats: dict[str, str]
    limits: Limits
    labels: list[Label]


@router.get("/health")
async def health(request: Request) -> Health:
    """Answers while the server runs, with the number of recordings waiting or being analysed. Needs no token."""
    return Health("ok", Service.of(request).jobs.count)


@router.get("/api/info")
async def info(request: Request) -> Info:
    """The version, the model, the timeline formats with their file endings, the limits, and the labels."""
    service = Service.of(request)
    formats = {name: FORMATS[name].endings[0] for name in TIMELINE_FORMATS}
    return Info(__version__, service.model.info, formats, service.limits, list(LABELS.values()))
