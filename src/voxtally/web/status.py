"""What the server says of itself."""

from dataclasses import dataclass

from fastapi import APIRouter, Request

from voxtally import __version__
from voxtally.formats.registry import FORMATS, TIMELINE_FORMATS
from voxtally.options import OPTIONS
from voxtally.results import LABELS, Label
from voxtally.web.exports import labels_kept
from voxtally.web.limits import Limits
from voxtally.web.service import Service
from voxtally.web.verdicts import Verdict, verdicts

router = APIRouter()


@dataclass
class Health:
    status: str
    jobs: int


@dataclass
class Range:
    default: float
    low: float | None
    high: float | None


@dataclass
class Info:
    version: str
    model: dict[str, str]
    models: list[str]
    live_model: dict[str, str]
    formats: dict[str, str]
    format_labels: dict[str, list[str]]
    min_pause: Range
    limits: Limits
    labels: list[Label]
    verdicts: list[Verdict]


@router.get("/health")
async def health(request: Request) -> Health:
    """Answers while the server runs, with the number of recordings waiting or being analysed. Needs no token."""
    return Health("ok", Service.of(request).jobs.count)


@router.get("/api/info")
async def info(request: Request) -> Info:
    """What the server offers: its models, formats, limits and labels."""
    service, pause = Service.of(request), OPTIONS["min_pause"]
    return Info(
        version=__version__,
        model=service.models.own.info,
        models=service.models.names,
        live_model=service.models.live.info,
        formats={name: FORMATS[name].endings[0] for name in TIMELINE_FORMATS},
        format_labels={name: labels_kept(name) for name in TIMELINE_FORMATS},
        min_pause=Range(pause.default, pause.low, pause.high),
        limits=service.limits,
        labels=list(LABELS.values()),
        verdicts=verdicts(),
    )
