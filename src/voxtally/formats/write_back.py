"""Add the verdicts to the subtitles or the JSON that the turns came from. Every other byte stays as it was."""

import codecs
import json
import re
from collections.abc import Mapping
from typing import Any

from voxtally.errors import FormatError
from voxtally.formats import ass, subtitles
from voxtally.formats.json_objects import iter_objects
from voxtally.formats.registry import recognise
from voxtally.formats.text import LINE_ENDING, decode_text, read_bytes
from voxtally.formats.transcripts import parse_json, records_of
from voxtally.speaker_results import Speakers, Turn
from voxtally.storage.locations import StrPath
from voxtally.storage.outputs import refuse_overwrite, write_whole
from voxtally.storage.sources import FileSource, name_of

_Verdicts = Mapping[Turn, dict[str, Any]]
_SUBTITLES = {"srt": (subtitles.locate, " [voice: {}]"), "ass": (ass.locate, "{{voice: {}}}")}
_EARLIER_MARK = re.compile(r"( \[voice: \w+\]|\{voice: \w+\})$")
_STRING = r'"(?:[^"\\]|\\.)*+"'
# An earlier run's verdict, or else a string, so that the braces in it are passed over, or the end of an object.
_JSON_TOKEN = re.compile(rf'(?P<earlier>,\s*"voxtally":\s*\{{[^{{}}]*\}})|{_STRING}|(?P<end>\}})')


def write_back(result: Speakers, turns: FileSource, output: StrPath, *, encoding: str | None = None) -> None:
    """Copy the SRT, WebVTT, ASS or JSON file that `result` was made from to `output`, with each cue's verdict added.

    Raises:
        FormatError: The file is of another kind, or holds other turns.
    """
    refuse_overwrite(output, [turns])
    marked = with_verdicts(result, name_of(turns), read_bytes(turns), encoding)
    with write_whole(output, "wb") as file:
        file.write(marked)


def kind_to_write_back(name: str, text: str) -> str:
    """`srt`, `vtt`, `ass` or `json`."""
    if (kind := recognise(text).name) not in (*_SUBTITLES, "json"):
        raise FormatError(name, "verdicts can be written back only into SRT, WebVTT, ASS or JSON")
    return "vtt" if subtitles.is_vtt(text) else kind


def with_verdicts(result: Speakers, name: str, data: bytes, encoding: str | None = None) -> bytes:
    text = decode_text(name, data, encoding)
    # Only ASCII is added, so bytes of Windows-1252 can pass through as they are.
    codec = "utf-16-be" if data.startswith(codecs.BOM_UTF16_BE) else encoding or json.detect_encoding(data)
    written = data.decode(codec, "surrogateescape")
    verdicts = {
        judged.turn: {key: row[key] for key in ("speaker_label", "label", "female_probability")}
        for judged, row in zip(result.turns, result.cue_rows(), strict=True)
    }
    if (kind := kind_to_write_back(name, text)) == "json":
        marked, found = _mark_json(written, name, text, verdicts)
    else:
        marked, found = _mark_subtitles(written, name, text, verdicts, "ass" if kind == "ass" else "srt")
    if not found >= verdicts.keys():
        raise FormatError(name, "this is not the file that the turns came from")
    return marked.encode(codec, "surrogateescape")


def _mark_subtitles(written: str, name: str, text: str, verdicts: _Verdicts, kind: str) -> tuple[str, set[Turn]]:
    locate, mark = _SUBTITLES[kind]
    pieces, cues = re.split(f"({LINE_ENDING}|\n)", written), dict(locate(name, text))
    for index, cue in cues.items():
        if cue.text and not cue.describes_sound and (verdict := verdicts.get(cue)):
            line = pieces[2 * index].rstrip(" \t\x1a")
            label = verdict["speaker_label"] or verdict["label"]
            pieces[2 * index] = _EARLIER_MARK.sub("", line) + mark.format(label) + pieces[2 * index][len(line) :]
    return "".join(pieces), set(cues.values())


def _mark_json(written: str, name: str, text: str, verdicts: _Verdicts) -> tuple[str, set[Turn]]:
    """The text is edited and not written anew, which would change its layout, escapes and numbers."""
    documents = [document for _, document in iter_objects(name, _JSON_TOKEN.sub(_unmarked, text))]
    turns = dict(
        zip((id(one) for document in documents for one in records_of(document)), parse_json(name, text), strict=True)
    )
    written, pieces, position = _JSON_TOKEN.sub(_unmarked, written), [], 0
    objects, ends = _in_closing_order(documents), [one.start() for one in _JSON_TOKEN.finditer(written) if one["end"]]
    if len(objects) != len(ends):
        raise FormatError(name, "an object has the same key twice")
    for record, end in zip(objects, ends, strict=True):
        if id(record) in turns and (verdict := verdicts.get(turns[id(record)])):
            body = written[position:end].rstrip()
            pieces += [body, ', "voxtally": ', json.dumps(verdict)]
            position += len(body)
    return "".join(pieces) + written[position:], set(turns.values())


def _unmarked(token: re.Match[str]) -> str:
    return "" if token["earlier"] else token[0]


def _in_closing_order(documents: list[Any]) -> list[Any]:
    """Every object, in the order of the closing braces."""
    objects: list[Any] = []
    waiting = list(documents)
    while waiting:
        if isinstance(value := waiting.pop(), dict):
            objects.append(value)
            waiting += value.values()
        elif isinstance(value, list):
            waiting += value
    return objects[::-1]
