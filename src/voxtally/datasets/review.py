"""Which of a data set's declared labels deserve a listen."""

import pickle
import sqlite3
from collections.abc import Iterator
from typing import Any

from voxtally.datasets.entries import Entry
from voxtally.datasets.spellings import is_adult, is_known_adult
from voxtally.datasets.verdicts import JudgedEntry
from voxtally.results import Clip

REVIEW_COLUMNS = (
    *("line", "path", "start", "end", "speaker", "declared"),
    *("voice_label", "female_probability", "clips", "age", "channel"),
)


def contradicts(verdict: Clip | None, entry: Entry) -> bool:
    """A child's voice says nothing of their gender. The label `child` contradicts only an adult's age."""
    if verdict is None:
        return False
    if verdict.label == "child":
        return is_known_adult(entry.age)
    return (verdict.label, entry.gender) in (("female", "male"), ("male", "female")) and is_adult(entry.age)


def _rank(listed: dict[str, Any]) -> tuple[float, int, int]:
    """Sorts the surest first. Nothing says how sure the label `child` is, so those rows come last."""
    sureness = 0.0 if listed["voice_label"] == "child" else round(abs(listed["female_probability"] - 0.5), 6)
    return -sureness, -listed["clips"], listed["line"]


class Review:
    """Finds confident disagreements. A speaker who disagrees as a whole is listed once, not for each clip."""

    def __init__(self) -> None:
        self._speakers: dict[tuple[str, str], dict[str, Any]] = {}
        # On disk, since every row disagrees where a corpus has its codes the wrong way round.
        self._store = sqlite3.connect("")
        self._store.execute("CREATE TABLE listed (sureness, clips, line, row)")

    def add(self, row: JudgedEntry) -> None:
        entry = row.entry
        if row.verdict and row.speaker_verdict and contradicts(row.speaker_verdict, entry):
            listed = self._speakers.setdefault((entry.speaker, entry.declared), _listed(entry, row.speaker_verdict, 0))
            listed["clips"] += 1
        elif row.verdict and contradicts(row.verdict, entry):
            self._keep(_listed(entry, row.verdict, 1))

    def _keep(self, listed: dict[str, Any]) -> None:
        self._store.execute("INSERT INTO listed VALUES (?, ?, ?, ?)", (*_rank(listed), pickle.dumps(listed)))

    def __iter__(self) -> Iterator[dict[str, Any]]:
        """The list, surest first, once every row has been added."""
        while self._speakers:
            self._keep(self._speakers.popitem()[1])
        return (
            pickle.loads(row) for (row,) in self._store.execute("SELECT row FROM listed ORDER BY sureness, clips, line")
        )

    def close(self) -> None:
        self._store.close()


def _listed(entry: Entry, verdict: Clip, clips: int) -> dict[str, Any]:
    part = (entry.part.start, entry.part.end) if entry.part.start or entry.part.end else (None, None)
    values = (entry.line, entry.path, *part, entry.speaker, entry.declared, verdict.label, verdict.female_probability)
    return dict(zip(REVIEW_COLUMNS, (*values, clips, entry.age, entry.part.channel), strict=True))
