"""The library's calls on an uploaded recording."""

from dataclasses import asdict
from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import JSONResponse

from voxtally.analysis.speakers import judge_turns
from voxtally.analysis.timelines import segment_audio
from voxtally.analysis.verdicts import classify_audio
from voxtally.audio.reader import Progress
from voxtally.errors import AudioError, FormatError
from voxtally.formats.rows import to_json
from voxtally.formats.text import MAX_FILE_BYTES, decode_text
from voxtally.formats.turns import choose_turns, parse_turns, speakers_document
from voxtally.results import Clip
from voxtally.web.exports import TimelineDocument, timeline_response
from voxtally.web.forms import UPLOAD, ClassifyForm, SegmentForm, SpeakersForm, check_parts, name_of
from voxtally.web.service import Service

router = APIRouter(prefix="/api", dependencies=[Depends(check_parts)])


@router.post("/classify", response_model=Clip)
async def classify(request: Request, form: Annotated[ClassifyForm, UPLOAD]) -> Response:
    """Tell whether the voice in a clip sounds female or male."""
    service = Service.of(request)

    def work(progress: Progress) -> Response:
        (clip,) = classify_audio([form.audio(progress)], service.model, form.smoothing)
        if isinstance(clip, AudioError):
            raise clip
        return JSONResponse(asdict(clip))

    return await service.jobs.run(work, request.receive)


@router.post("/segment", response_model=TimelineDocument)
async def segment(request: Request, form: Annotated[SegmentForm, UPLOAD]) -> Response:
    """Find who speaks when, and for how long."""
    service = Service.of(request)

    def work(progress: Progress) -> Response:
        timeline = segment_audio(form.audio(progress), service.model, form.smoothing)
        return timeline_response(timeline, form.format, name_of(form.file))

    return await service.jobs.run(work, request.receive)


@router.post("/speakers")
async def speakers(request: Request, form: Annotated[SpeakersForm, UPLOAD]) -> Response:
    """Judge each speaker and each cue. The answer has `speakers` and `cues`, each with the fields of a verdict."""
    service = Service.of(request)

    def work(progress: Progress) -> Response:
        name, audio = name_of(form.turns), form.audio(progress)
        turns = parse_turns(name, decode_text(name, form.turns.file.read(MAX_FILE_BYTES + 1), form.encoding))
        if turns is None:
            raise FormatError(f"{name}: not an RTTM, SRT or WebVTT file")
        result = judge_turns(
            audio, choose_turns(name, turns, form.recording, audio.name), service.model, form.smoothing
        )
        return Response(to_json(speakers_document(result, audio.name)), media_type="application/json")

    return await service.jobs.run(work, request.receive)
