"""Turns as other libraries hold them. Their objects are told by shape, so that none of them is imported."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from voxtally.errors import FormatError
from voxtally.formats import ass
from voxtally.formats.transcripts import LISTS, records_of, turn_of
from voxtally.speaker_results import Turn

_FIELDS = ("start", "end", "speaker", "label", "id", "text", "content")


def parse(name: str, source: Any) -> Iterator[Turn]:
    for number, item in enumerate(_items(name, source), 1):
        try:
            yield item if isinstance(item, Turn) else turn_of(_record(item))
        except ValueError as error:
            raise FormatError(f"{name}, turn {number}", error) from None


def _items(name: str, source: Any) -> Iterable[Any]:
    source = getattr(source, "speaker_diarization", source)  # What pyannote.audio 4 returns.
    if hasattr(source, "itertracks"):  # pyannote's Annotation.
        return source.itertracks(yield_label=True)
    if hasattr(source, "events") and hasattr(source, "to_string"):  # pysubs2's subtitles.
        return ass.parse(name, source.to_string("ass"))
    if hasattr(source, "columns") and hasattr(source, "to_dict"):  # A data frame.
        return source.astype(object).where(source.notna(), None).to_dict("records")
    if isinstance(source, Mapping):
        if any(key in source for key in (*LISTS, "start")) or not all(
            isinstance(one, list | tuple) for one in source.values()
        ):
            return records_of(source)
        return ({**_record(span), "speaker": speaker} for speaker, spans in source.items() for span in spans)
    if not isinstance(source, Iterable):
        raise TypeError(f"Turns must be a file, or a list of (start, end, speaker), not {type(source).__name__}.")
    return source


def _record(item: Any) -> Mapping[str, Any]:
    if isinstance(item, Mapping):
        return item
    if hasattr(item, "start") and hasattr(item, "end"):
        return {key: getattr(item, key) for key in _FIELDS if hasattr(item, key)}
    values = list(item) if isinstance(item, Iterable) and not isinstance(item, str) else []
    if len(values) > 1 and hasattr(values[0], "start"):  # pyannote's segment, perhaps a track, and the speaker.
        return {**_record(values[0]), "speaker": values[-1]}
    if not 2 <= len(values) <= 4:
        raise ValueError("a turn is (start, end, speaker), or has them by name")
    return dict(zip(("start", "end", "speaker", "text"), values, strict=False))
