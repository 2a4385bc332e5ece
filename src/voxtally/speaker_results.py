"""Turns that someone else has marked, and what voxtally answers about their speakers. Times are in seconds."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from voxtally.results import CLIP_LABELS, Clip, Tabular, data_frame

if TYPE_CHECKING:
    import pandas

_VERDICT_COLUMNS = ("label", "female_probability", "speech_seconds", "median_f0")
_TURN_TAKING_COLUMNS = ("speaking_turns", "median_turn_seconds", "talks_over", "talked_over")
SPEAKER_COLUMNS = ("speaker", *_VERDICT_COLUMNS, "turns", "overlap_seconds", *_TURN_TAKING_COLUMNS)
CUE_COLUMNS = ("id", "start", "end", "speaker", "speaker_label", *_VERDICT_COLUMNS, "overlap_seconds", "text")
CONVERSATION_COLUMNS = ("label", "speakers", *_TURN_TAKING_COLUMNS)


@dataclass(frozen=True, slots=True)
class Turn:
    """A stretch that someone else has marked as spoken: a row of an RTTM file, or a subtitle cue."""

    start: float
    end: float
    speakers: tuple[str, ...] = ()  # Nobody, or several people. One name may be given as it is.
    id: str | None = None
    text: str | None = None
    recording: str | None = None
    describes_sound: bool = False  # Such as "[door slams]".
    channel: int | None = None  # Counted from 0, where each party has a channel of its own.
    parts: tuple["Turn", ...] = ()  # Who says which words, where they are not all one speaker's.

    def __post_init__(self) -> None:
        given: Any = self.speakers
        names = () if given is None else [given] if isinstance(given, str) or not isinstance(given, Iterable) else given
        object.__setattr__(self, "speakers", tuple(map(str, names)))
        object.__setattr__(self, "start", float(self.start))
        object.__setattr__(self, "end", float(self.end))

    @property
    def speaker(self) -> str | None:
        """The speaker's name, if there is exactly one."""
        return self.speakers[0] or None if len(self.speakers) == 1 else None

    @property
    def duration(self) -> float:
        return self.end - self.start


@dataclass(frozen=True, slots=True)
class JudgedTurn:
    """A turn, and the verdict on the part of it that nobody else overlaps."""

    turn: Turn
    verdict: Clip
    overlap_seconds: float


@dataclass(slots=True)
class Conversation(Tabular):
    """How speakers take turns, by label or by name. These are all counts, so that recordings add up."""

    speakers: Counter[str] = field(default_factory=Counter)
    turn_lengths: defaultdict[str, Counter[float]] = field(default_factory=lambda: defaultdict(Counter))
    talk_overs: Counter[tuple[str, str]] = field(default_factory=Counter)  # Who starts talking, and over whom.

    def add(self, other: "Conversation", labels: Mapping[str, str] | None = None) -> None:
        """Count another conversation in. If that one goes by name, `labels` gives each name's label."""
        keys = labels or {key: key for key in other.speakers}
        for key, count in other.speakers.items():
            self.speakers[keys[key]] += count
            self.turn_lengths[keys[key]].update(other.turn_lengths[key])
        for (key, over), count in other.talk_overs.items():
            self.talk_overs[keys[key], keys[over]] += count

    def figures(self) -> dict[str, dict[str, Any]]:
        talks_over, talked_over = Counter[str](), Counter[str]()
        for (key, over), count in self.talk_overs.items():
            talks_over[key] += count
            talked_over[over] += count
        return {
            key: {
                "speakers": count,
                "speaking_turns": self.turn_lengths[key].total(),
                "median_turn_seconds": _median(self.turn_lengths[key]),
                "talks_over": talks_over[key],
                "talked_over": talked_over[key],
            }
            for key, count in self.speakers.items()
        }

    def rows(self) -> list[dict[str, Any]]:
        """A row for `female`, for `male`, and for each other label that a speaker has."""
        every = Conversation(Counter(female=0, male=0))
        every.add(self)
        figures = every.figures()
        return [{"label": label, **figures[label]} for label in CLIP_LABELS if label in figures]

    def talk_over_rows(self, key: str = "label") -> list[dict[str, Any]]:
        return [{key: one, "over": over, "count": count} for (one, over), count in sorted(self.talk_overs.items())]

    def to_dict(self) -> dict[str, Any]:
        """As JSON holds it."""
        return {"labels": self.rows(), "talk_overs": self.talk_over_rows()}


def _median(counts: Counter[float]) -> float | None:
    ordered = sorted(counts.elements())
    return round((ordered[len(ordered) // 2] + ordered[~(len(ordered) // 2)]) / 2, 3) if ordered else None


@dataclass(frozen=True, slots=True)
class Speakers(Mapping[str, Clip], Tabular):
    """A verdict for each speaker, by name and in order of first mention. `turns` keeps the order given."""

    speakers: Mapping[str, Clip]
    turns: tuple[JudgedTurn, ...]
    duration: float  # Of the audio.
    damaged_seconds: float
    model: Mapping[str, str]
    settings: Mapping[str, float | None]
    turn_taking: Conversation = field(default_factory=Conversation)  # By name.

    def __getitem__(self, speaker: str) -> Clip:
        return self.speakers[speaker]

    def __iter__(self) -> Iterator[str]:
        return iter(self.speakers)

    def __len__(self) -> int:
        return len(self.speakers)

    @property
    def conversation(self) -> Conversation:
        """How many speakers have each label, their turns, and who starts talking over whom."""
        by_label = Conversation()
        by_label.add(self.turn_taking, {name: verdict.label for name, verdict in self.items()})
        return by_label

    def rows(self) -> Iterator[dict[str, Any]]:
        """A row for each speaker, or for each cue if nobody is named."""
        return self.speaker_rows() if self else self.cue_rows()

    def to_pandas(self, by: Literal["speaker", "cue"] | None = None) -> "pandas.DataFrame":
        """A data frame with a row for each speaker or cue. By default, as for `rows`."""
        if by not in ("speaker", "cue", None):
            raise ValueError(f"by must be 'speaker' or 'cue', not {by!r}.")
        if by == "cue" or not (by or self):
            return data_frame(self.cue_rows(), CUE_COLUMNS)
        return data_frame(self.speaker_rows(), SPEAKER_COLUMNS)

    def speaker_rows(self) -> Iterator[dict[str, Any]]:
        counts, overlaps, figures = Counter[str](), dict.fromkeys(self, 0.0), self.turn_taking.figures()
        for judged in self.turns:
            for name in filter(None, judged.turn.speakers):
                counts[name] += 1
                overlaps[name] += judged.overlap_seconds if judged.turn.speaker else judged.turn.duration
        for name, verdict in self.items():
            row = {"speaker": name, "turns": counts[name], "overlap_seconds": round(overlaps[name], 3)}
            row |= asdict(verdict) | figures.get(name, {})
            yield {column: row.get(column) for column in SPEAKER_COLUMNS}

    def cue_rows(self) -> Iterator[dict[str, Any]]:
        for judged in self.turns:
            turn = judged.turn
            yield {
                "id": turn.id,
                "start": turn.start,
                "end": turn.end,
                "speaker": " + ".join(filter(None, turn.speakers)) or None,
                "speaker_label": turn.speaker and self[turn.speaker].label,
                **{column: getattr(judged.verdict, column) for column in _VERDICT_COLUMNS},
                "overlap_seconds": judged.overlap_seconds,
                "text": turn.text,
            }
