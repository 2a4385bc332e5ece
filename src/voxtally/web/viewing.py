"""What the page needs to draw and to play a recording. These routes are the page's own, and may change."""

import base64
import tempfile
from collections.abc import Iterator
from typing import IO, Annotated

import soundfile
from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import StreamingResponse

from voxtally import api
from voxtally.analysis.overview import overview
from voxtally.analysis.pipeline import Pipeline
from voxtally.audio.chunks import SAMPLE_RATE
from voxtally.audio.reader import Audio, Progress
from voxtally.formats.segments import timeline_document
from voxtally.options import Options, Part, pick
from voxtally.web.forms import UPLOAD, RecordingForm, check_parts, named, with_options_of
from voxtally.web.jobs import ProgressResponse
from voxtally.web.limits import MEGABYTE
from voxtally.web.service import Service

router = APIRouter(prefix="/api", dependencies=[Depends(check_parts)], include_in_schema=False)


@with_options_of(api.segment)
class ViewForm(RecordingForm):
    def audio(self, progress: Progress) -> Audio:
        return Audio(named(self.file), part=pick(Part, self.options), progress=progress)


@router.post("/overview")
async def draw(request: Request, form: Annotated[ViewForm, UPLOAD]) -> Response:
    """Progress, then the timeline and its curves."""
    service = Service.of(request)

    def work(progress: Progress) -> object:
        found = overview(Pipeline(service.model, pick(Options, form.options)), form.audio(progress))
        curves = {name: base64.b64encode(getattr(found, name)).decode() for name in ("peaks", "score", "pitch")}
        return {"timeline": timeline_document(found.timeline, named(form.file).name), "level": found.level, **curves}

    return ProgressResponse(service.jobs, work)


def _scratch_file() -> Iterator[IO[bytes]]:
    with tempfile.TemporaryFile() as file:
        yield file


@router.post("/playable")
async def playable(
    request: Request, form: Annotated[ViewForm, UPLOAD], copy: Annotated[IO[bytes], Depends(_scratch_file)]
) -> Response:
    """The audio as the model hears it, in FLAC, for a file that the browser cannot play in time with its timeline."""

    def work(progress: Progress) -> None:
        with soundfile.SoundFile(copy, "w", SAMPLE_RATE, 1, "PCM_16", format="FLAC") as flac:
            for block in form.audio(progress):
                flac.write(block.clip(-1, 1))
        copy.seek(0)

    await Service.of(request).jobs.run(work, request.receive)
    return StreamingResponse(iter(lambda: copy.read(MEGABYTE), b""), media_type="audio/flac")
