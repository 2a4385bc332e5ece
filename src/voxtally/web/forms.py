"""The fields of the multipart forms. They are the library's arguments, under the same names."""

from collections.abc import Callable
from typing import Annotated, Any, Self, TypeVar

from fastapi import Form, HTTPException, Request, UploadFile
from pydantic import BaseModel, ConfigDict, Field, create_model, model_validator

from voxtally.options import OPTIONS, options_of
from voxtally.storage.sources import NamedFile

_Fields = TypeVar("_Fields", bound="Fields")
UPLOAD = Form(media_type="multipart/form-data")


def named(upload: UploadFile) -> NamedFile:
    return NamedFile(upload.filename or "upload", upload.file)


async def check_parts(request: Request) -> None:
    """FastAPI would silently take the last of two parts with one name."""
    form = await request.form()
    for name in form:
        if len(form.getlist(name)) > 1:
            raise HTTPException(422, f"{name}: sent more than once. Send each recording in a request of its own.")


class Fields(BaseModel):
    model_config = ConfigDict(extra="forbid")

    @property
    def options(self) -> dict[str, Any]:
        return {name: value for name, value in self if name in OPTIONS}

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if (end := self.options.get("end")) is not None and end <= self.options["start"]:
            raise ValueError("end must be later than start")
        return self


class RecordingForm(Fields):
    file: UploadFile = Field(description="Any audio or video file.")
    model: str | None = Field(None, description="One of the `models` of `/api/info`. By default, the first.")


def with_options_of(call: Callable[..., Any]) -> Callable[[type[_Fields]], type[_Fields]]:
    """Give a form a field for each option that the library's call takes."""
    fields: dict[str, Any] = {
        one.name: Annotated[
            one.kind | None if one.default is None else one.kind,
            Field(
                one.default,
                ge=one.low,
                le=one.high,
                description=one.help,
                allow_inf_nan=False if one.kind is float else None,
            ),
        ]
        for one in options_of(call)
    }
    return lambda form: create_model(form.__name__, __base__=form, **fields)
