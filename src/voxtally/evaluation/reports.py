"""What an evaluation found, and the tables that show it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from voxtally import __version__
from voxtally.datasets.entries import distinct
from voxtally.evaluation.clips import ClipScores
from voxtally.evaluation.intervals import Estimate
from voxtally.evaluation.timelines import TimelineScores
from voxtally.formats.html import as_text
from voxtally.formats.json_objects import FORMAT_VERSION
from voxtally.results import Tabular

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
_CHILD_GROUPS = {"female": "Female adults", "male": "Male adults", "children": "Children"}


@dataclass(frozen=True, slots=True)
class TextTable:
    title: str
    columns: list[str]
    rows: list[list[str]]
    group: Mapping[str, Scores] = field(default_factory=dict)  # What it shows, if that is worth drawing.


@dataclass(frozen=True, slots=True, eq=False)
class Evaluation(Tabular):
    """A model's scores on labelled clips, or on recordings with reference timelines.

    Its rows are each clip's prediction, or each recording's scores.
    """

    data: str
    model: Mapping[str, str]  # Its name and version. Stored timelines have their path as a name, and no version.
    scores: Scores
    groups: Mapping[str, Mapping[str, Scores]]  # By column, then by its value.
    apart: Mapping[str, Scores]  # What is in neither: children, and timelines that mark no pauses.
    problems: list[str]  # A message for each row that could not be scored.
    inputs: list[str] = field(repr=False)  # Every file that was read.
    # Of each clip in `scores`, for drawing. Empty for timelines.
    is_female: np.ndarray = field(default_factory=lambda: np.zeros(0, bool), repr=False)
    probabilities: np.ndarray = field(default_factory=lambda: np.zeros(0), repr=False)
    unlabelled: int = 0  # Rows that were left out, since they give no gender or one that is neither class.
    labelled_child: Mapping[str, Estimate] = field(default_factory=dict)  # Of `female` and `male` adults, `children`.
    others: Sequence["Evaluation"] = ()  # The other models, on the same rows.
    differences: Mapping[str, Estimate] = field(default_factory=dict)  # Of another model: its scores minus the first's.
    columns: Mapping[str, Sequence[Any]] = field(default_factory=dict, repr=False)  # Of `rows`.

    @property
    def of_clips(self) -> bool:
        return isinstance(self.scores, ClipScores)

    @property
    def heading(self) -> str:
        names = " and ".join(repr(one.model["name"]) for one in (self, *self.others))
        kind = "Comparison of" if self.others else "Model" if self.model["version"] else "Timelines"
        return f"{kind} {names} on {self.data}"

    @property
    def method(self) -> str:
        how, unit = "Frames are 10 ms long, there is no collar, and unsure is wrong.", "files"
        if self.of_clips:
            how, unit = "The choice is forced at a probability of 0.5, and finding no speech is an error.", "speakers"
        versions = [one.model["version"] for one in (self, *self.others) if one.model["version"]]
        what = size_of(self.scores) + (f"; model version {' and '.join(versions)}." if versions else ".")
        what += f" Rows left out, which say neither female nor male: {self.unlabelled:,}." * bool(self.unlabelled)
        what += f" Rows that could not be scored: {len(self.problems):,}." * bool(self.problems)
        paired = " Those of differences are paired." * bool(self.others)
        return f"{what}\n{how}\nIn brackets are 95 % bootstrap intervals over {unit}.{paired}"

    def rows(self) -> Iterator[dict[str, Any]]:
        return (dict(zip(self.columns, row, strict=True)) for row in zip(*self.columns.values(), strict=True))

    def to_document(self) -> dict[str, Any]:
        """As JSON holds it. Rates are shares from 0 to 1."""
        return {
            "format_version": FORMAT_VERSION,
            "voxtally": __version__,
            "data": self.data,
            "kind": "clips" if self.of_clips else "timelines",
            "method": self.method.replace("\n", " "),
            **self._results(),
            "others": [one._results() | {"differences": _plain(one.differences)} for one in self.others],
            "unlabelled": self.unlabelled,
            "problems": self.problems,
        }

    def _results(self) -> dict[str, Any]:
        return {
            "model": dict(self.model),
            "scores": asdict(self.scores),
            "groups": {name: _plain(group) for name, group in self.groups.items()},
            "apart": _plain(self.apart),
            "labelled_child": _plain(self.labelled_child),
        }

    def tables(self) -> Iterator[TextTable]:
        every = [self, *self.others]
        names = distinct(["Score", "Group", *(one.model["name"] for one in every)])[2:]
        heads = names if self.others else ["Value"]
        figures = [
            [title, *(show(one.scores, key) for one in every), *(_signed(one, key) for one in self.others)]
            for key, title in TITLES.items()
            if show(self.scores, key)
        ]
        yield TextTable("Scores", ["Score", *heads, *(f"{name} minus {names[0]}" for name in names[1:])], figures)
        for name, one in zip(names, every, strict=True):
            for table in one._details():
                yield replace(table, title=f"{table.title}: {name}") if self.others else table
        if self.labelled_child:
            shares = [
                [_CHILD_GROUPS[key], *(f"{one.labelled_child[key]:.1%}" for one in every)]
                for key in self.labelled_child
            ]
            yield TextTable("Clips labelled child", ["Group", *heads], shares)

    def _details(self) -> Iterator[TextTable]:
        confusion = self.scores.confusion
        counts = [
            [name, *(f"{count:,.0f}" for count in row.values())] for name, row in confusion.items() if any(row.values())
        ]
        columns = ["Reference", *(f"Found {name}" for name in confusion["female"])]
        yield TextTable(f"Confusion, in {'clips' if self.of_clips else 'seconds'}", columns, counts)
        for column, group in self.groups.items():
            yield replace(group_table(f"By {column}", group), group=group)
        if self.apart:
            yield group_table("Scored apart", self.apart)

    def _repr_html_(self) -> str:
        """What a notebook shows: the scores, and not the rows."""
        lines = "".join(f"<p>{as_text(line)}</p>" for line in f"{self.heading}: {self.method}".split("\n"))
        return f'<div class="tex2jax_ignore mathjax_ignore">{lines}{"".join(map(html_table, self.tables()))}</div>'


def _plain(results: Mapping[str, Scores | Estimate]) -> dict[str, Any]:
    return {name: asdict(one) for name, one in results.items()}


def _signed(other: Evaluation, name: str) -> str:
    return format(other.differences[name], f"+{_spec(name)}") if name in other.differences else ""


def _spec(name: str) -> str:
    return ".3f" if name in _PLAIN_NUMBERS else ".1%"


def size_of(scores: Scores) -> str:
    if isinstance(scores, ClipScores):
        return f"{_counted(scores.clips, 'clip')}, {_counted(scores.speakers, 'speaker')}"
    return f"{_counted(scores.files, 'file')}, {scores.seconds:,.0f} s"


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def show(scores: Scores, name: str) -> str:
    """A score with its interval, or nothing if it is undefined."""
    estimate: Estimate | None = getattr(scores, name, None)
    return "" if estimate is None else format(estimate, _spec(name))


def group_table(title: str, group: Mapping[str, Scores]) -> TextTable:
    names = [name for name in _BY_GROUP if any(show(scores, name) for scores in group.values())]
    rows = [[key or "(empty)", size_of(one), *(show(one, name) for name in names)] for key, one in group.items()]
    return TextTable(title, ["Group", "Size", *(TITLES[name] for name in names)], rows)


def html_table(table: TextTable) -> str:
    def cell(text: str) -> str:
        value, bracket, interval = as_text(text).partition(" (")
        return f"<td>{value} <small>({interval}</small></td>" if bracket else f"<td>{value}</td>"

    head = "".join(f'<th scope="col">{as_text(column)}</th>' for column in table.columns)
    rows = "".join(
        f'<tr><th scope="row">{as_text(row[0])}</th>{"".join(map(cell, row[1:]))}</tr>' for row in table.rows
    )
    return (
        f"<h2>{as_text(table.title)}</h2><div><table><thead><tr>{head}</tr></thead><tbody>{rows}</tbody></table></div>"
    )
