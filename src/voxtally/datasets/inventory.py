"""The speaker, label and length of every row of a manifest. Those take 16 bytes a row, and the rest waits on disk."""

from array import array
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from typing import Any

import numpy as np

from voxtally.audio.reader import Audio
from voxtally.batch.analyses import MeasureJob
from voxtally.datasets.declared import require_known
from voxtally.datasets.entries import Entry, Manifest
from voxtally.datasets.parts import duration_of
from voxtally.datasets.selection import Clips
from voxtally.datasets.spellings import GENDER, OTHER, gender_of, is_adult
from voxtally.datasets.verdicts import outcomes_of
from voxtally.errors import FormatError
from voxtally.formats.rows import printable
from voxtally.formats.spool import RowSpool
from voxtally.options import Resources
from voxtally.storage.outputs import refuse_overwrite

_FAILED, _NO_LABEL = "failed", "none"


class Inventory:
    def __init__(self, manifest: Manifest, contents: RowSpool[Any], outputs: Sequence[str], jobs: int | None) -> None:
        """Each row's content goes to `contents`. `outputs` must not be among the audio files."""
        self._manifest, self.problems, self.names_speakers = manifest, list[str](), False
        self._label_numbers = {_FAILED: 0}
        speaker_numbers: dict[str, int] = {}
        speakers, labels, seconds = array("i"), array("i"), array("d")
        waiting: deque[int] = deque()

        def unmeasured() -> Iterator[Entry]:
            for entry in manifest if manifest.layout.declared_column else require_known(manifest, manifest, False):
                for output in outputs:
                    refuse_overwrite(output, [entry.audio])
                contents.add(entry.content)
                label, length = self._label_of(entry), self._stated_seconds(entry)
                self.names_speakers |= bool(entry.speaker)
                speakers.append(speaker_numbers.setdefault(entry.voice, len(speaker_numbers)))
                labels.append(self._label_numbers.setdefault(label, len(self._label_numbers)))
                seconds.append(length or 0.0)
                if length is None and (label != _FAILED or entry.is_broken):
                    waiting.append(len(seconds) - 1)
                    yield entry

        with closing(outcomes_of(unmeasured(), MeasureJob(measure_seconds), Resources(jobs))) as outcomes:
            for entry, outcome in outcomes:
                row = waiting.popleft()
                if outcome.result is None:
                    labels[row] = self._label_numbers[_FAILED]
                    self.problems.append(printable(f"{entry.where}: {outcome.error}"))
                else:
                    seconds[row] = outcome.result
        self.clips = Clips(*map(np.asarray, (speakers, labels, seconds)))
        self.labels = list(self._label_numbers)

    def _label_of(self, entry: Entry) -> str:
        if entry.is_broken or (not entry["voice_label"] and "voice_label" in self._manifest):
            return _FAILED
        is_named = bool(self._manifest.layout.declared_column)
        if not (is_named or is_adult(entry.age)):
            return "child"
        if entry.gender in ("female", "male"):
            return entry.gender
        if is_named:
            return entry.declared.casefold() or _NO_LABEL
        if entry.gender == OTHER or (entry.gender is None and GENDER in self._manifest):
            return OTHER
        return entry["speaker_voice_label"] or entry["voice_label"] or _NO_LABEL

    def _stated_seconds(self, entry: Entry) -> float | None:
        # `label` gives its own measure this name where the manifest has a duration already.
        measured = {"duration": entry["duration_2"]} if "voice_label" in self._manifest else {}
        with suppress(ValueError):
            if seconds := duration_of(measured, self._manifest.has_decimal_comma):
                return seconds
            if entry.part.end is not None:
                return entry.part.end - entry.part.start
            return duration_of(entry.cells, self._manifest.has_decimal_comma) or None
        return None

    def rows_with(self, labels: Sequence[str]) -> np.ndarray:
        """The numbers of the rows that have one of the labels, or without labels, of all that can be read."""
        wanted = [gender_of(label) or label.casefold() for label in labels]
        found = [self.labels[number] for number in np.unique(self.clips.labels) if self.labels[number] != _FAILED]
        if not found:
            raise FormatError(
                self._manifest.name, "\n  ".join(["there are no rows that can be used", *self.problems[:5]])
            )
        if lacking := [label for label in wanted if label not in found]:
            cause = f"no row has the label {lacking[0]!r} (found: {', '.join(repr(one[:30]) for one in found[:20])})"
            raise FormatError(self._manifest.name, cause, remedy=("Name the column of labels", "label_column"))
        return np.flatnonzero(np.isin(self.clips.labels, [self._label_numbers[label] for label in wanted or found]))


def measure_seconds(audio: Audio) -> float:
    return sum(chunk.seconds for chunk in audio.chunks())
