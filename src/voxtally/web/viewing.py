"""What the page needs to draw and to play a recording or a take. These routes are the page's own, and may change."""

import base64
import tempfile
from collections.abc import Iterator
from dataclasses import asdict
from typing import IO, Annotated, Any

import numpy as np
import soundfile
from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import StreamingResponse

from voxtally import api
from voxtally.analysis.overview import overview
from voxtally.analysis.pipeline import Pipeline
from voxtally.analysis.takes import LONGEST_TAKE, judge_take
from voxtally.audio.chunks import SAMPLE_RATE
from voxtally.audio.reader import Audio, Progress
from voxtally.audio.tracks import Track, list_tracks
from voxtally.formats.segments import timeline_document
from voxtally.options import Options, Part, pick
from voxtally.storage.sources import NamedFile
from voxtally.web.forms import UPLOAD, RecordingForm, check_parts, named, with_options_of
from voxtally.web.jobs import ProgressResponse
from voxtally.web.limits import MEGABYTE
from voxtally.web.service import Service

router = APIRouter(prefix="/api", dependencies=[Depends(check_parts)], include_in_schema=False)

# WAV, Ogg and WebM begin so, and MP4 has its mark after four bytes. In MP3 and raw AAC, browsers guess the place,
# and in a long FLAC file, Firefox may fail to find it.
_TIMED_CONTAINERS = (b"RIFF", b"OggS", b"\x1a\x45\xdf\xa3")
_BROWSER_CODECS = ("pcm_", "opus", "vorbis", "aac")


@with_options_of(api.segment)
class ViewForm(RecordingForm):
    def audio(self, progress: Progress) -> Audio:
        return Audio(named(self.file), part=pick(Part, self.options), progress=progress)


@router.post("/overview")
async def draw(request: Request, form: Annotated[ViewForm, UPLOAD]) -> Response:
    """Progress, then the timeline, the waveform and the tracks."""
    service, file = Service.of(request), named(form.file)
    pipeline = Pipeline(await service.models.load(form.model), pick(Options, form.options))

    def work(progress: Progress) -> object:
        found = overview(pipeline, form.audio(progress))
        file.file.seek(0)
        tracks = list_tracks(file)
        return {
            "timeline": timeline_document(found.timeline, file.name),
            "peaks": _base64(found.peaks),
            "tracks": list(map(asdict, tracks)),
            "plays_in_time": not found.timeline.damaged_seconds and _plays_in_time(file, tracks),
        }

    return ProgressResponse(service.jobs, work)


def _plays_in_time(file: NamedFile, tracks: list[Track]) -> bool:
    """Whether a browser plays the file's only track, and finds any moment of it exactly."""
    head = file.file.read(8)
    is_timed = head.startswith(_TIMED_CONTAINERS) or head.endswith(b"ftyp")
    return is_timed and len(tracks) == 1 and (tracks[0].codec or "").startswith(_BROWSER_CODECS)


@router.post("/take")
async def take(request: Request, form: Annotated[RecordingForm, UPLOAD]) -> dict[str, Any]:
    """The verdict on a take of one's own voice, with its measures and curves."""
    service = Service.of(request)
    model = await service.models.load(form.model)
    found = await service.jobs.run(
        lambda progress: judge_take(model, Audio(named(form.file), part=Part(end=LONGEST_TAKE), progress=progress)),
        request.receive,
    )
    return asdict(found) | {"score": _base64(found.score), "pitch": _base64(found.pitch), "model": model.info}


def _base64(curve: np.ndarray) -> str:
    return base64.b64encode(curve.tobytes()).decode()


def _scratch_file() -> Iterator[IO[bytes]]:
    with tempfile.TemporaryFile() as file:
        yield file


@router.post("/playable")
async def playable(
    request: Request, form: Annotated[ViewForm, UPLOAD], copy: Annotated[IO[bytes], Depends(_scratch_file)]
) -> Response:
    """The audio as the model hears it, for a file that the browser cannot play in time with its timeline.

    In WAV, any moment is found exactly. With a byte for each sample, three days fit in one.
    """

    def work(progress: Progress) -> None:
        with soundfile.SoundFile(copy, "w", SAMPLE_RATE, 1, "ULAW", format="WAV") as wav:
            for block in form.audio(progress):
                wav.write(block.clip(-1, 1))
        copy.seek(0)

    await Service.of(request).jobs.run(work, request.receive)
    return StreamingResponse(iter(lambda: copy.read(MEGABYTE), b""), media_type="audio/wav")
