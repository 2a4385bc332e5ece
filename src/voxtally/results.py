"""What voxtally answers. A label says how a voice sounds, not who someone is. Times are in seconds."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, field
from itertools import islice
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas


@dataclass(frozen=True, slots=True)
class Label:
    """A label of a timeline, and how pictures, reports and the page show it."""

    name: str
    title: str
    colour: str
    is_speech: bool = False


LABELS = {
    label.name: label
    for label in (
        Label("female", "Sounds female", "#e99b0c", is_speech=True),
        Label("male", "Sounds male", "#0b6e63", is_speech=True),
        Label("child", "Sounds like a child", "#d1495b", is_speech=True),
        Label("unsure", "Unsure", "#7d8583", is_speech=True),
        Label("music", "Music", "#9a86e0"),
        Label("noise", "Noise", "#b3b0a7"),
        Label("silence", "Silence", "#e4e2dc"),
    )
}
SEGMENT_LABELS = tuple(LABELS)
SPEECH_LABELS = tuple(name for name, label in LABELS.items() if label.is_speech)
CLIP_LABELS = (*SPEECH_LABELS, "mixed", "no_speech")
_ROWS_SHOWN = 30


class Tabular:
    """A result that has rows."""

    __slots__ = ()

    def rows(self) -> Iterable[Mapping[str, Any]]:
        raise NotImplementedError

    def to_pandas(self) -> "pandas.DataFrame":
        """The rows as a data frame. This needs pandas, which voxtally does not install."""
        return data_frame(self.rows())

    def _repr_html_(self) -> str:
        """What a notebook shows: the first rows, as a table."""
        rows = iter(self.rows())
        shown = list(islice(rows, _ROWS_SHOWN))
        columns = list(dict.fromkeys(column for row in shown for column in row))
        body = "".join(_html_row("td", map(row.get, columns)) for row in shown)
        total = len(shown) + sum(1 for _ in rows)
        note = f"<p>{len(shown)} of {total:,} rows</p>" if total > len(shown) or not total else ""
        # The classes keep Jupyter from reading text between dollar signs as a formula.
        table = f"<thead>{_html_row('th', columns)}</thead><tbody>{body}</tbody>"
        return f'<table class="tex2jax_ignore mathjax_ignore">{table}</table>{note}'


def data_frame(rows: Iterable[Mapping[str, Any]], columns: Iterable[str] | None = None) -> "pandas.DataFrame":
    import pandas

    return pandas.DataFrame(list(rows), columns=columns)


def _html_row(tag: str, values: Iterable[Any]) -> str:
    from html import escape

    texts = ("" if one is None else str(round(one, 4) if isinstance(one, float) else one) for one in values)
    cells = "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts)
    return f"<tr>{cells}</tr>".encode(errors="backslashreplace").decode()  # A path may hold stray bytes.


def female_share(seconds: Mapping[str, float]) -> float | None:
    """female / (female + male), or None if neither speaks."""
    female, male = seconds.get("female", 0.0), seconds.get("male", 0.0)
    return female / (female + male) if female + male else None


@dataclass(frozen=True, slots=True)
class Clip(Tabular):
    """The verdict on one clip. Pitch is in Hz."""

    label: str  # One of CLIP_LABELS.
    female_probability: float | None  # None when there is no speech to judge.
    speech_seconds: float
    duration: float
    median_f0: float | None
    damaged_seconds: float = 0.0  # Audio that could not be decoded, or is cut off. Nobody speaks in it.

    def rows(self) -> list[dict[str, Any]]:
        return [asdict(self)]


@dataclass(frozen=True, slots=True)
class Segment:
    """A stretch of audio with one label, timed from the start of the file."""

    start: float
    end: float
    label: str  # One of SEGMENT_LABELS, unless it was read from a file.
    female_probability: float | None = None  # None when there is no speech to judge.

    @property
    def duration(self) -> float:
        return self.end - self.start


@dataclass(frozen=True, slots=True)
class Timeline(Tabular):
    """Segments that cover a recording in order, with no gaps, and what produced them."""

    segments: tuple[Segment, ...]
    damaged_seconds: float = 0.0
    model: Mapping[str, str] = field(default_factory=dict)  # Its name and version.
    settings: Mapping[str, float | None] = field(default_factory=dict)

    def __iter__(self) -> Iterator[Segment]:
        return iter(self.segments)

    def __len__(self) -> int:
        return len(self.segments)

    def __getitem__(self, index: int) -> Segment:
        return self.segments[index]

    def rows(self) -> Iterator[dict[str, Any]]:
        return ({**asdict(segment), "duration": round(segment.duration, 3)} for segment in self.segments)

    @property
    def duration(self) -> float:
        return round(self.segments[-1].end - self.segments[0].start, 3) if self.segments else 0.0

    @property
    def seconds(self) -> dict[str, float]:
        """Seconds for each label, those that never occur included."""
        totals = dict.fromkeys(SEGMENT_LABELS, 0.0)
        for segment in self.segments:
            totals[segment.label] += segment.duration
        return {label: round(total, 3) for label, total in totals.items()}

    @property
    def female_share(self) -> float | None:
        """female / (female + male), or None if neither speaks. Other speech is left out."""
        return female_share(self.seconds)
