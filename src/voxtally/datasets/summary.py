"""What a labelled data set holds, and which of its declared labels deserve a listen."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from voxtally.datasets.spellings import gender_of
from voxtally.datasets.verdicts import JudgedEntry
from voxtally.results import CLIP_LABELS, Clip

SUMMARY_COLUMNS = ("voice_label", "clips", "hours", "speech_hours", "speakers")
REVIEW_COLUMNS = ("line", "path", "start", "end", "speaker", "declared", "voice_label", "female_probability", "clips")


def contradicts(verdict: Clip | None, declared: str) -> bool:
    return verdict is not None and {verdict.label, gender_of(declared)} == {"female", "male"}


@dataclass(slots=True)
class DatasetSummary:
    """Totals for each label. Where rows are pooled, a clip counts under its speaker's label."""

    rows: int = 0
    failed: int = 0
    disagreements: int = 0  # Clips or whole speakers, as in the review list.
    clips: Counter[str] = field(default_factory=Counter)
    seconds: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))
    speech_seconds: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))
    speakers: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))  # Only where pooled.

    def add(self, row: JudgedEntry) -> None:
        self.rows += 1
        if row.verdict is None:
            self.failed += 1
            return
        label = (row.speaker_verdict or row.verdict).label
        self.clips[label] += 1
        self.seconds[label] += row.verdict.duration
        self.speech_seconds[label] += row.verdict.speech_seconds
        if row.speaker_verdict:
            self.speakers[label].add(row.entry.speaker)

    def table(self) -> Iterator[dict[str, Any]]:
        for label in CLIP_LABELS:
            hours = (self.seconds[label] / 3600, self.speech_seconds[label] / 3600)
            values = (label, self.clips[label], *hours, len(self.speakers.get(label, ())))
            yield dict(zip(SUMMARY_COLUMNS, values, strict=True))


class Review:
    """Finds confident disagreements. A speaker who disagrees as a whole is listed once, not for each clip."""

    def __init__(self) -> None:
        self._speakers: dict[tuple[str, str], dict[str, Any]] = {}

    def add(self, row: JudgedEntry) -> dict[str, Any] | None:
        """The clip's row of the list, if it gets one of its own."""
        entry = row.entry
        if row.verdict and contradicts(row.speaker_verdict, entry.declared):
            listed = self._speakers.setdefault((entry.speaker, entry.declared), _listed(row, row.speaker_verdict, 0))
            listed["clips"] += 1
        elif contradicts(row.verdict, entry.declared):
            return _listed(row, row.verdict, 1)
        return None

    def speakers(self) -> list[dict[str, Any]]:
        return sorted(self._speakers.values(), key=lambda listed: -listed["clips"])


def _listed(row: JudgedEntry, verdict: Clip | None, clips: int) -> dict[str, Any]:
    assert verdict
    entry = row.entry
    part = (entry.part.start, entry.part.end) if entry.part.start or entry.part.end else (None, None)
    values = (entry.line, entry.audio, *part, entry.speaker, entry.declared, verdict.label, verdict.female_probability)
    return dict(zip(REVIEW_COLUMNS, (*values, clips), strict=True))
