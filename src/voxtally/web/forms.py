"""The fields of the multipart forms. They are the library's arguments, under the same names."""

from typing import Annotated, Self

from fastapi import Form, HTTPException, Request, UploadFile
from pydantic import BaseModel, ConfigDict, Field, model_validator

from voxtally.analysis.smoothing import Smoothing
from voxtally.audio.reader import Audio, Progress
from voxtally.defaults import CLIP_CONFIDENCE, LONGEST_MINIMUM, MIN_PAUSE, MIN_SEGMENT, SEGMENT_CONFIDENCE
from voxtally.web.exports import TimelineFormat

UPLOAD = Form(media_type="multipart/form-data")
_Confidence = Annotated[float, Field(ge=0.5, le=1, description="Below this probability, the label is `unsure`.")]
_Length = Annotated[float, Field(ge=0, le=LONGEST_MINIMUM)]


def name_of(upload: UploadFile) -> str:
    """What answers and errors call an upload. It is never used as a path, and no decoder sees it."""
    return upload.filename or "upload"


async def check_parts(request: Request) -> None:
    """FastAPI would silently take the last of two parts with one name."""
    form = await request.form()
    for name in form:
        if len(form.getlist(name)) > 1:
            raise HTTPException(422, f"{name}: sent more than once. Send each recording in a request of its own.")


class RecordingForm(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    file: UploadFile = Field(description="Any audio or video file.")
    track: int = Field(0, ge=0, description="Which audio track to use, counted from 0.")

    def audio(self, progress: Progress) -> Audio:
        part = {name: getattr(self, name) for name in ("start", "end") if hasattr(self, name)}
        return Audio(self.file.file, track=self.track, progress=progress, name=name_of(self.file), **part)


class PartForm(RecordingForm):
    start: float = Field(0.0, ge=0, le=1e9, description="Where to begin.")
    end: float | None = Field(None, le=1e9, description="Where to stop.")

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.end is not None and self.end <= self.start:
            raise ValueError("end must be later than start")
        return self


class _VerdictForm(RecordingForm):
    confidence: _Confidence = CLIP_CONFIDENCE
    singing: bool = Field(False, description="Judge a singer's voice too. Otherwise singing is music.")

    @property
    def smoothing(self) -> Smoothing:
        return Smoothing(confidence=self.confidence, singing=self.singing)


class ClassifyForm(PartForm, _VerdictForm):
    pass


class SegmentForm(PartForm):
    confidence: _Confidence = SEGMENT_CONFIDENCE
    min_segment: _Length = Field(MIN_SEGMENT, description="A shorter segment joins a neighbour.")
    min_pause: _Length = Field(MIN_PAUSE, description="A shorter pause belongs to the speech around it.")
    format: TimelineFormat = Field("json", description="The format of the answer.")

    @property
    def smoothing(self) -> Smoothing:
        return Smoothing(self.min_segment, self.min_pause, self.confidence)


class SpeakersForm(_VerdictForm):
    turns: UploadFile = Field(description="An RTTM, SRT or VTT file.")
    recording: str | None = Field(None, description="Which recording of an RTTM file, if it holds several.")
    encoding: str | None = Field(None, description="Of `turns`, if it is neither Unicode nor Windows-1252.")
