"""What the OpenAPI document needs beyond the routes: each field's meaning, the token, and the WebSocket."""

from functools import cache
from typing import Any

from fastapi import FastAPI
from pydantic import TypeAdapter

from voxtally.analysis.live import Update
from voxtally.results import CLIP_LABELS, SEGMENT_LABELS
from voxtally.web.limits import Limits
from voxtally.web.live import LiveOptions


def _one_of(labels: tuple[str, ...]) -> str:
    return f"One of {', '.join(f'`{label}`' for label in labels)}."


# A name means the same in every answer, but for those that begin with their answer's name.
_MEANINGS = {
    "label": _one_of(CLIP_LABELS),
    "Segment.label": _one_of(SEGMENT_LABELS),
    "Update.label": _one_of(SEGMENT_LABELS),
    "female_probability": "How likely the voice is to sound female rather than male, or null without speech.",
    "female_share": "female / (female + male) of the speaking time, or null if neither speaks.",
    "speech_seconds": "How much speech the label rests on.",
    "median_f0": "The median pitch, or null without a voiced sound.",
    "duration": "How much audio was judged.",
    "damaged_seconds": "Audio that could not be decoded, and counts as silence.",
    "start": "When it begins, from the start of the recording.",
    "end": "When it ends.",
    "segments": "Stretches with one label each, in order and with no gaps.",
    "corrected_from": "Only after corrections on the page: the corrected segments, as the model had labelled them.",
    "seconds": "The time under each label.",
    "path": "The recording's name.",
    "model": "The model's `name` and `version`.",
    "settings": "The options that were in force.",
    "format_version": "The version of this JSON format.",
    "voxtally": "The version of voxtally that wrote it.",
    "speakers": "A verdict for each speaker, pooled over their turns.",
    "cues": "A verdict for each turn or cue, in the order given.",
    "speaker": "The speaker's name. A cue may have none, or several joined by ` + `.",
    "speaker_label": "The label of the cue's speaker, or null unless it has exactly one.",
    "turns": "How many turns the speaker has.",
    "speaking_turns": "How often they took the floor.",
    "median_turn_seconds": "The median length of those turns.",
    "talks_over": "How often they started during someone else's turn.",
    "talked_over": "How often someone did that to them.",
    "talk_overs": "Who started talking over whom.",
    "over": "Whose turn was under way.",
    "count": "How often that happened.",
    "conversation": "The turn-taking, summed over the speakers who share a label.",
    "Conversation.labels": "A row for each label.",
    "LabelTurns.speakers": "How many speakers have the label.",
    "overlap_seconds": "Time that was left out, because another speaker's turn overlaps it.",
    "id": "The cue's number or name in the file.",
    "text": "The cue's text, unchanged.",
    "time": "How much audio the stream has had.",
    "pitch": "The pitch now, or null without a voiced sound.",
    "level": "The level now, in decibels relative to full scale.",
    "status": "Always `ok`.",
    "Health.jobs": "How many recordings are waiting or being analysed.",
    "version": "The version of voxtally.",
    "models": "What a form's `model` may name. The first is the server's own.",
    "live_model": "The model that judges live audio. It is `default` when the server's own is too slow for that.",
    "formats": "The file ending of each timeline format.",
    "format_labels": "The labels that each timeline format can hold.",
    "Info.min_pause": "What the option of that name may be.",
    "default": "Its value when it is not given.",
    "low": "Its least value.",
    "high": "Its greatest value.",
    "limits": "How much the server takes on.",
    "upload_mb": "The largest upload, in MB.",
    "json_mb": "The largest body for `/api/export`, in MB.",
    "hours": "The most decoded audio in one request.",
    "requests": "The most uploads being received, waiting or analysed.",
    "jobs": "The most recordings analysed at once.",
    "live_streams": "The most open WebSockets.",
    "live_message_mb": "The largest WebSocket message, in MB.",
    "idle_seconds": "How long the server waits for a client that sends nothing, or reads nothing.",
    "labels": "The labels of a timeline.",
    "verdicts": "The labels of a clip.",
    "name": "The label, as answers give it.",
    "title": "The label, as people read it.",
    "colour": "Its colour in pictures and on the page.",
    "is_speech": "Whether it counts as speech.",
    "meaning": "An explanation, where the title is not enough.",
    "is_undecided": "Whether it says that the model would not choose.",
    "detail": "What is wrong, and where.",
    "cause": "For a file or a model that cannot be used: what is wrong, without its name.",
    "kind": "For the same: a fixed word for the cause, such as `empty`, `not_audio` or `no_track`.",
}


def complete_reference(app: FastAPI, limits: Limits, *, has_token: bool) -> None:
    of_routes = app.openapi

    @cache
    def openapi() -> dict[str, Any]:
        document = of_routes()
        schemas = document["components"]["schemas"]
        schemas["Update"] = TypeAdapter(Update).json_schema()
        for title, schema in schemas.items():
            for name, field in schema.get("properties", {}).items():
                field.setdefault("description", _MEANINGS.get(f"{title}.{name}", _MEANINGS.get(name, "")))
        document["x-websockets"] = {"/api/live": _live(limits, has_token)}
        if has_token:
            document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
            for path, operations in document["paths"].items():
                for operation in operations.values():
                    operation["security"] = [{"token": []}] if path.startswith("/api/") else []
        return document

    app.openapi = openapi  # type: ignore[method-assign]


def _live(limits: Limits, has_token: bool) -> dict[str, Any]:
    """OpenAPI has no words for a WebSocket."""
    query = LiveOptions.model_json_schema()
    if has_token:
        query["properties"]["token"] = {"type": "string", "description": "The server's token."}
        query["required"].append("token")
    return {
        "description": (
            f"Send raw PCM in binary messages of up to {limits.live_message_mb} MB. Each 0.16 s of it brings a JSON "
            "update, from the `live_model` of `/api/info`. Send the text `finish` for the last one. "
            f"A stream that sends nothing for {limits.idle_seconds:g} s is closed."
        ),
        "query": query,
        "answer": {"$ref": "#/components/schemas/Update"},
    }
