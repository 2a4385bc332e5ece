"""Turn what a client holds, perhaps corrected, into files. The formats' own writers do the work."""

import io
from itertools import pairwise
from typing import TYPE_CHECKING, Annotated, Literal, Self

from fastapi import APIRouter, Response
from pydantic import BaseModel, ConfigDict, FailFast, Field, FiniteFloat, model_validator

from voxtally.formats.json_objects import FORMAT_VERSION
from voxtally.formats.registry import FORMATS, TIMELINE_FORMATS, write_rows
from voxtally.formats.text import MAX_SECONDS
from voxtally.formats.timelines import write_timeline
from voxtally.results import SEGMENT_LABELS, Segment, Timeline

router = APIRouter(prefix="/api/export")

if TYPE_CHECKING:
    TimelineFormat = str
else:
    TimelineFormat = Literal[TIMELINE_FORMATS]


# Without `fail_fast`, a large body with a fault in every entry takes seconds and gigabytes to refuse.
class TimelineDocument(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    segments: list[Segment] = Field(fail_fast=True, description="In order, with no gaps.")
    seconds: dict[str, float] = Field({}, fail_fast=True, description="The time under each label.")
    female_share: float | None = Field(None, description="female / (female + male), or null if neither speaks.")
    duration: float = 0.0
    damaged_seconds: float = Field(0.0, description="Audio that could not be decoded, and counts as silence.")
    path: str = Field("", max_length=4096, description="The recording's name.")
    model: dict[str, str] = Field({}, fail_fast=True, description="The model's name and version.")
    settings: dict[str, int | FiniteFloat | None] = Field({}, fail_fast=True)
    format_version: int = Field(FORMAT_VERSION, le=FORMAT_VERSION)

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        for index, segment in enumerate(self.segments):
            if not 0 <= segment.start < segment.end <= MAX_SECONDS:
                raise ValueError(f"segment {index} must have 0 <= start < end <= {MAX_SECONDS:.0f}")
            if segment.label not in SEGMENT_LABELS:
                raise ValueError(f"segment {index} must have a label among {', '.join(SEGMENT_LABELS)}")
            if not 0 <= (segment.female_probability or 0) <= 1:
                raise ValueError(f"segment {index} must have a female_probability between 0 and 1")
        for index, (before, after) in enumerate(pairwise(self.segments), 1):
            if before.end != after.start:
                raise ValueError(f"segment {index} must start where the one before it ends, at {before.end:g} s")
        return self


def timeline_response(timeline: Timeline, output_format: str, source: str) -> Response:
    file = io.StringIO()
    write_timeline(timeline, file, output_format, source=source)
    return _text_response(file, output_format)


@router.post("", response_class=Response)
def export(document: TimelineDocument, format: TimelineFormat = "csv") -> Response:
    """Write the JSON of `/api/segment` in any timeline format. The totals are worked out anew from its segments."""
    timeline = Timeline(tuple(document.segments), document.damaged_seconds, document.model, document.settings)
    return timeline_response(timeline, format, document.path)


class _Table(BaseModel):
    columns: list[str] = Field(max_length=32, fail_fast=True)
    rows: list[Annotated[dict[str, int | FiniteFloat | str | None], FailFast()]] = Field(fail_fast=True)


@router.post("/table", include_in_schema=False)
def export_table(table: _Table) -> Response:
    """The page's tables as CSV."""
    file = io.StringIO()
    write_rows(table.rows, table.columns, file, "csv")
    return _text_response(file, "csv")


def _text_response(file: io.StringIO, output_format: str) -> Response:
    media_type = FORMATS[output_format].media_type
    return Response(file.getvalue().encode(errors="replace"), 200, {"X-Content-Type-Options": "nosniff"}, media_type)
