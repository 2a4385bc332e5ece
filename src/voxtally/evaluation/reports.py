"""What an evaluation found, and the tables that show it."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from voxtally import __version__
from voxtally.evaluation.clips import ClipScores
from voxtally.evaluation.intervals import Estimate
from voxtally.evaluation.timelines import TimelineScores
from voxtally.formats.json_objects import FORMAT_VERSION

Scores = ClipScores | TimelineScores

TITLES = {
    "clip_error": "Clip error",
    "ier": "IER",
    "missed": "Missed speech",
    "false_alarm": "False alarm",
    "wrong_label": "Wrong label",
    "female_recall": "Female recall",
    "male_recall": "Male recall",
    "auc": "AUC",
    "calibration_error": "Calibration error",
    "heard_as_speech": "Heard as speech",
    "false_speech": "False speech",
    "share_error": "Share error",
}
_PLAIN_NUMBERS = ("auc", "calibration_error")
_BY_GROUP = ("clip_error", "ier", "female_recall", "male_recall", "auc", "heard_as_speech", "share_error")


@dataclass(frozen=True, slots=True)
class TextTable:
    title: str
    columns: list[str]
    rows: list[list[str]]


@dataclass(frozen=True, slots=True, eq=False)
class Evaluation:
    """A model's scores on labelled clips, or on recordings with reference timelines."""

    data: str
    model: Mapping[str, str]
    scores: Scores
    groups: Mapping[str, Mapping[str, Scores]]  # By column, then by its value.
    apart: Mapping[str, Scores]  # What is in neither: children, and timelines that mark no pauses.
    problems: list[str]  # A message for each row that could not be scored.
    inputs: list[str] = field(repr=False)  # Every file that was read.
    # Of each clip in `scores`, for drawing. Empty for timelines.
    is_female: np.ndarray = field(default_factory=lambda: np.zeros(0, bool), repr=False)
    probabilities: np.ndarray = field(default_factory=lambda: np.zeros(0), repr=False)
    unlabelled: int = 0  # Rows that were left out, since they give no gender or one that is neither class.

    @property
    def of_clips(self) -> bool:
        return isinstance(self.scores, ClipScores)

    @property
    def heading(self) -> str:
        return f"Model {self.model['name']!r} on {self.data}"

    @property
    def method(self) -> str:
        how, unit = "Frames are 10 ms long, there is no collar, and unsure is wrong.", "files"
        if self.of_clips:
            how, unit = "The choice is forced at a probability of 0.5, and finding no speech is an error.", "speakers"
        what = f"{size_of(self.scores)}; model version {self.model['version']}."
        what += f" Rows left out, which say neither female nor male: {self.unlabelled:,}." * bool(self.unlabelled)
        return f"{what}\n{how}\nIn brackets are 95 % bootstrap intervals over {unit}."

    def to_document(self) -> dict[str, Any]:
        """As JSON holds it. Rates are shares from 0 to 1."""
        return {
            "format_version": FORMAT_VERSION,
            "voxtally": __version__,
            "data": self.data,
            "model": dict(self.model),
            "kind": "clips" if self.of_clips else "timelines",
            "method": self.method.replace("\n", " "),
            "scores": asdict(self.scores),
            "groups": {name: {key: asdict(one) for key, one in group.items()} for name, group in self.groups.items()},
            "apart": {name: asdict(scores) for name, scores in self.apart.items()},
            "unlabelled": self.unlabelled,
            "problems": self.problems,
        }

    def tables(self) -> Iterator[TextTable]:
        figures = [[title, show(self.scores, name)] for name, title in TITLES.items() if show(self.scores, name)]
        yield TextTable("Scores", ["Score", "Value"], figures)
        confusion = self.scores.confusion
        counts = [
            [name, *(f"{count:,.0f}" for count in row.values())] for name, row in confusion.items() if any(row.values())
        ]
        columns = ["Reference", *(f"Found {name}" for name in confusion["female"])]
        yield TextTable(f"Confusion, in {'clips' if self.of_clips else 'seconds'}", columns, counts)
        for column, group in self.groups.items():
            yield group_table(f"By {column}", group)
        if self.apart:
            yield group_table("Scored apart", self.apart)


def size_of(scores: Scores) -> str:
    if isinstance(scores, ClipScores):
        return f"{_counted(scores.clips, 'clip')}, {_counted(scores.speakers, 'speaker')}"
    return f"{_counted(scores.files, 'file')}, {scores.seconds:,.0f} s"


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def show(scores: Scores, name: str) -> str:
    """A score with its interval, or nothing if it is undefined."""
    estimate: Estimate | None = getattr(scores, name, None)
    return "" if estimate is None else format(estimate, ".3f" if name in _PLAIN_NUMBERS else ".1%")


def group_table(title: str, group: Mapping[str, Scores]) -> TextTable:
    names = [name for name in _BY_GROUP if any(show(scores, name) for scores in group.values())]
    rows = [[key or "(empty)", size_of(one), *(show(one, name) for name in names)] for key, one in group.items()]
    return TextTable(title, ["Group", "Size", *(TITLES[name] for name in names)], rows)
