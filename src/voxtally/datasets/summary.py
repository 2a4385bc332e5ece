"""What a labelled data set holds: totals for each label, and a row for each speaker."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from voxtally.datasets.verdicts import JudgedEntry
from voxtally.results import CLIP_LABELS, Clip, Tabular

if TYPE_CHECKING:
    import pandas

SUMMARY_COLUMNS = ("voice_label", "clips", "hours", "speech_hours", "speakers")
SPEAKER_COLUMNS = (
    *("speaker", "declared", "age", "voice_label", "female_probability"),
    *("median_f0", "duration", "speech_seconds", "clips", "agreeing_clips", "failed_clips"),
)
_MOST_VALUES = 10  # That are remembered of a column.


@dataclass(frozen=True, slots=True)
class _Rows(Tabular):
    held: Sequence[Mapping[str, Any]]

    def rows(self) -> Sequence[Mapping[str, Any]]:
        return self.held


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
    unknown_values: Counter[str] = field(default_factory=Counter)  # The first few declared ones, with their rows.
    labelled: "pandas.DataFrame | None" = field(default=None, repr=False, compare=False)  # If no output was named.

    def add(self, row: JudgedEntry) -> None:
        self.rows += 1
        declared, unknown = row.entry.declared, self.unknown_values
        if row.entry.gender is None and (declared in unknown or len(unknown) < _MOST_VALUES):
            unknown[declared] += 1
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

    # `rows` is a count here, so this cannot be a `Tabular` itself.
    def to_pandas(self) -> "pandas.DataFrame":
        """The totals, with a row for each label."""
        return _Rows(list(self.table())).to_pandas()

    def _repr_html_(self) -> str:
        return _Rows(list(self.table()))._repr_html_()


@dataclass(slots=True)
class _Speaker:
    verdict: Clip | None
    declared: dict[str, None] = field(default_factory=dict)
    ages: dict[str, None] = field(default_factory=dict)
    clips: int = 0
    agreeing: int = 0
    failed: int = 0


class SpeakerTable:
    """In order of first mention. Where a speaker's rows declare several values, it shows them all."""

    def __init__(self) -> None:
        self._speakers: dict[str, _Speaker] = {}

    def add(self, row: JudgedEntry) -> None:
        if not row.entry.speaker:
            return
        speaker = self._speakers.setdefault(row.entry.speaker, _Speaker(row.speaker_verdict))
        for seen, value in ((speaker.declared, row.entry.declared), (speaker.ages, row.entry.age)):
            if value and len(seen) < _MOST_VALUES:
                seen[value] = None
        speaker.clips += row.verdict is not None
        speaker.failed += row.verdict is None
        speaker.agreeing += bool(row.verdict and speaker.verdict and row.verdict.label == speaker.verdict.label)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for name, one in self._speakers.items():
            found = [getattr(one.verdict, key, None) for key in ("label", *SPEAKER_COLUMNS[4:8])]
            values = (name, " / ".join(one.declared), " / ".join(one.ages), *found, one.clips, one.agreeing, one.failed)
            yield dict(zip(SPEAKER_COLUMNS, values, strict=True))
