"""What a tally answers."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from voxtally.results import SEGMENT_LABELS, SPEECH_LABELS, Tabular, female_share
from voxtally.speaker_results import Conversation
from voxtally.stats.audit.estimates import Estimate

Key = tuple[str, ...]

_FIRST_LABELS = ("female", "male", "unsure", "music", "noise", "silence")
RATES = tuple(one.name for one in fields(Estimate) if one.name.endswith("_rate"))


@dataclass(frozen=True, slots=True)
class Group:
    """The totals of one group. Speech that is `unsure`, or in a `mixed` clip, is undecided."""

    key: Key
    seconds: Mapping[str, float]
    recordings: int
    failed: int  # Recordings that have an error in place of a result.
    left_out: int = 0  # Recordings whose result could not be read, or put in a group.
    left_out_seconds: float = 0.0  # As far as those results could be read.
    damaged_seconds: float = 0.0  # Audio that could not be decoded, and counts as silence.
    audit: Estimate | None = None
    conversation: Conversation | None = None  # From results of `speakers`, if none of them spans several groups.

    @property
    def female_share(self) -> float | None:
        """female / (female + male), or None if neither speaks."""
        return female_share(self.seconds)

    @property
    def speech_seconds(self) -> float:
        return round(sum(self.seconds[label] for label in SPEECH_LABELS), 3)

    @property
    def unsure_share(self) -> float | None:
        """Of all speech."""
        return self.seconds["unsure"] / self.speech_seconds if self.speech_seconds else None

    @property
    def missing_recordings(self) -> int:
        return self.failed + self.left_out

    @property
    def missing_seconds(self) -> float | None:
        """The time that is known to be missing. None if recordings are missing, and nothing tells how long they are."""
        seconds = round(self.left_out_seconds + self.damaged_seconds, 3)
        return None if self.missing_recordings and not seconds else seconds

    @property
    def audited_share(self) -> float | None:
        """None without an audit, or with too few answers."""
        return self.audit.share if self.audit else None

    @property
    def audited_share_low(self) -> float | None:
        return self.audit.low if self.audit else None

    @property
    def audited_share_high(self) -> float | None:
        return self.audit.high if self.audit else None


@dataclass(frozen=True, slots=True)
class Tally(Tabular):
    by: tuple[str, ...]
    groups: tuple[Group, ...]  # Sorted by key.
    total: Group
    models: tuple[str, ...]  # Each model or tool that made some of the results.
    errors: tuple[str, ...]  # Of files that could not be read, and are left out whole.
    subtotals: Mapping[str, tuple[Group, ...]] = field(default_factory=dict)  # For each name in `by` alone.
    failures: tuple[tuple[str, str], ...] = ()  # The first recordings that failed, each with its cause.
    damaged: tuple[tuple[str, float], ...] = ()  # The first recordings with damage, each with its seconds.
    excerpts: int = 0  # That the audit drew.
    # For charts. A key ends in a day or an hour, after the value of the first grouping that is not of time.
    days: tuple[Group, ...] = ()
    hours: tuple[Group, ...] = ()
    time_units: Mapping[str, str] = field(default_factory=dict)  # Of the names in `by` that are of time.

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys([*self.by, *self._row(self.total)]))

    def rows(self, groups: Iterable[Group] | None = None) -> Iterator[dict[str, Any]]:
        for group in self.groups if groups is None else groups:
            names = dict(zip(self.by, group.key, strict=False))
            yield names | self._row(group) | names

    def _row(self, group: Group) -> dict[str, Any]:
        """Columns that were added later come last, so that the first ones keep their places."""
        labels = dict.fromkeys((*_FIRST_LABELS, *SEGMENT_LABELS))
        times = [(f"{label}_seconds", group.seconds[label]) for label in labels]

        def named(*names: str, of: object = group) -> list[tuple[str, Any]]:
            return [(name, getattr(of, name)) for name in names]

        cells = [*times[:2], *named("female_share"), times[2], *named("unsure_share"), *times[3:6]]
        cells += [*named("recordings", "failed"), *times[6:], *named("missing_recordings", "missing_seconds")]
        if group.audit:
            cells += named("audited_share", "audited_share_low", "audited_share_high")
            cells += named("answers", *RATES, of=group.audit)
        if self.total.conversation:
            cells += _turn_taking(group.conversation)
        return {name: round(value, 4) if isinstance(value, float) else value for name, value in cells}


def _turn_taking(conversation: Conversation | None) -> list[tuple[str, Any]]:
    known, voices = conversation or Conversation(), ("female", "male")
    figures = {row["label"]: row for row in known.rows()}
    names = {"speakers": "speakers", "turns": "speaking_turns", "median_turn_seconds": "median_turn_seconds"}
    cells = [(f"{voice}_{name}", figures[voice][field]) for name, field in names.items() for voice in voices]
    cells += [("other_speakers", known.speakers.total() - sum(known.speakers[voice] for voice in voices))]
    cells += [(f"{one}_over_{other}", known.talk_overs[one, other]) for one in voices for other in voices]
    return [(name, value if conversation else None) for name, value in cells]
