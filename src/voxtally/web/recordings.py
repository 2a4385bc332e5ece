"""The library's calls on an uploaded recording."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response, UploadFile
from fastapi.responses import JSONResponse
from pydantic import Field

from voxtally import api
from voxtally.formats.rows import to_json
from voxtally.formats.turns import speakers_document
from voxtally.results import Clip
from voxtally.web.documents import SpeakersDocument, TimelineDocument
from voxtally.web.exports import TimelineFormat, timeline_response
from voxtally.web.forms import UPLOAD, RecordingForm, check_parts, named, with_options_of
from voxtally.web.service import Service

router = APIRouter(prefix="/api", dependencies=[Depends(check_parts)])


@with_options_of(api.classify)
class ClassifyForm(RecordingForm):
    pass


@with_options_of(api.segment)
class SegmentForm(RecordingForm):
    format: TimelineFormat = Field("json", description="The format of the answer.")


@with_options_of(api.classify_speakers)
class SpeakersForm(RecordingForm):
    turns: UploadFile | None = Field(
        None,
        description="RTTM, subtitles, Whisper's JSON, a table or a TextGrid. Without it, each channel is a speaker.",
    )
    recording: str | None = Field(None, description="Which recording of `turns`, if it holds several.")
    tier: str | None = Field(None, description="The tier of a TextGrid whose labels are the speakers' names.")
    encoding: str | None = Field(None, description="Of `turns`, if it is neither Unicode nor Windows-1252.")


@router.post("/classify", response_model=Clip)
async def classify(request: Request, form: Annotated[ClassifyForm, UPLOAD]) -> Response:
    """Tell whether the voice in a clip sounds female or male."""
    return await _answer(request, form, api.classify, lambda clip: JSONResponse(asdict(clip)))


@router.post("/segment", response_model=TimelineDocument)
async def segment(request: Request, form: Annotated[SegmentForm, UPLOAD]) -> Response:
    """Find when each kind of voice speaks, and for how long."""
    name = named(form.file).name
    return await _answer(request, form, api.segment, lambda timeline: timeline_response(timeline, form.format, name))


@router.post("/speakers", response_model=SpeakersDocument)
async def speakers(request: Request, form: Annotated[SpeakersForm, UPLOAD]) -> Response:
    """Judge each speaker and each cue, and count how the speakers take turns."""
    turns = named(form.turns) if form.turns else None
    return await _answer(
        request,
        form,
        partial(api.classify_speakers, turns=turns, recording=form.recording, tier=form.tier, encoding=form.encoding),
        lambda found: Response(to_json(speakers_document(found, named(form.file).name)), media_type="application/json"),
    )


async def _answer(
    request: Request, form: RecordingForm, call: Callable[..., Any], respond: Callable[[Any], Response]
) -> Response:
    service = Service.of(request)
    model = await service.models.load(form.model)
    return await service.jobs.run(
        lambda progress: respond(call(named(form.file), model=model, progress=progress, **form.options)),
        request.receive,
    )
