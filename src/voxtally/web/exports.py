"""Turn what a client holds, perhaps corrected, into files. The formats' own writers do the work."""

import io
from functools import cache
from typing import TYPE_CHECKING, Annotated, Literal

from fastapi import APIRouter, Query, Response

from voxtally.formats.registry import FORMATS, TIMELINE_FORMATS
from voxtally.formats.rows import write_document
from voxtally.formats.segments import segment_rows, timeline_document
from voxtally.formats.timelines import read_timeline, write_timeline
from voxtally.results import SEGMENT_LABELS, Segment, Timeline
from voxtally.web.documents import TimelineDocument

router = APIRouter(prefix="/api/export")

if TYPE_CHECKING:
    TimelineFormat = str
else:
    TimelineFormat = Literal[TIMELINE_FORMATS]


def timeline_response(timeline: Timeline, output_format: str, source: str) -> Response:
    file = io.StringIO()
    write_timeline(timeline, file, output_format, source=source)
    return _text_response(file, output_format)


@router.post("", response_class=Response)
def export(
    document: TimelineDocument,
    format: Annotated[TimelineFormat, Query(description="The format of the answer.")] = "csv",
) -> Response:
    """Write the JSON of `/api/segment` in any timeline format. The totals are worked out anew from its segments."""
    timeline = Timeline(tuple(document.segments), document.damaged_seconds, document.model, document.settings)
    if format == "json" and document.corrected_from:
        originals = list(segment_rows(Timeline(tuple(document.corrected_from))))
        write_document(
            timeline_document(timeline, document.path) | {"corrected_from": originals}, file := io.StringIO()
        )
        return _text_response(file, format)
    return timeline_response(timeline, format, document.path)


@cache
def labels_kept(output_format: str) -> list[str]:
    """Those that a file of this format gives back when it is read."""
    segments = tuple(Segment(second, second + 1, label, 0.5) for second, label in enumerate(SEGMENT_LABELS))
    write_timeline(Timeline(segments), file := io.StringIO(), output_format)
    found = {segment.label for segment in read_timeline(file.getvalue().encode())}
    return [label for label in SEGMENT_LABELS if label in found]


def _text_response(file: io.StringIO, output_format: str) -> Response:
    media_type = FORMATS[output_format].media_type
    return Response(file.getvalue().encode(errors="replace"), 200, {"X-Content-Type-Options": "nosniff"}, media_type)
