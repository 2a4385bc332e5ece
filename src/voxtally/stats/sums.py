"""Add up one result, which counts whole or not at all."""

from collections import Counter, defaultdict, deque
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, groupby, islice

from voxtally.errors import Failure, FormatError
from voxtally.speaker_results import Conversation
from voxtally.stats.audit.answers import Answers
from voxtally.stats.audit.strata import TICKS, Piece, Stratifier
from voxtally.stats.figures import Key
from voxtally.stats.groups import Grouping, Placement, UnknownGrouping
from voxtally.stats.sources import DAMAGED, FAILED, ResultReader, ResultRow

View = tuple[int, ...]
"""The places of a key that one set of totals is grouped by."""
Sums = defaultdict[tuple[View, Key], Counter[Hashable]]
"""Counts, and microseconds by label. In an audit, also microseconds by stratum, and counts by (stratum, answer)."""

RECORDINGS, LEFT_OUT, LEFT_OUT_TIME = "recordings", "left out", "left out time"
DIVIDED = "divided"  # Conversations that span several groups, whose turns cannot be told apart by group.
MICROSECONDS = 1_000_000  # Whole numbers add up the same in any order.
MOST_NAMED = 1000


class ResultSums:
    def __init__(
        self, reader: ResultReader, grouping: Grouping, views: Sequence[View], answers: Answers | None
    ) -> None:
        self._reader, self._grouping, self._views, self._answers = reader, grouping, views, answers
        self.sums: Sums = defaultdict(Counter)
        self.conversations: defaultdict[tuple[View, Key], Conversation] = defaultdict(Conversation)
        self.failures: list[tuple[str, str]] = []
        self.damaged: list[tuple[str, float]] = []
        self.error: Failure | None = None
        self.stratifier = Stratifier()
        self._clips: defaultdict[Key, Counter[Hashable]] = defaultdict(Counter)
        self._counted: set[tuple[str, View, Key]] = set()
        self._recordings, self._seconds, self._latest, self._is_read = 0, 0.0, (reader.recording, -1), False
        rows = self._measure(reader.rows())
        try:
            for _, of_one in groupby(rows, lambda pair: (pair[0].recording, pair[0].clip)):
                self._add_recording(of_one)
            for key, cell in self._clips.items():
                for view in views:
                    self.sums[view, seen_in(view, key)].update(cell)
        except UnknownGrouping:
            raise
        except FormatError as problem:
            self.error = reader.failure(problem)
            with suppress(FormatError):
                deque(rows, maxlen=0)  # To learn how much is missing.
            self._leave_out()

    def _measure(self, rows: Iterable[ResultRow]) -> Iterator[tuple[ResultRow, list[Piece]]]:
        for row in rows:
            self._recordings += (row.recording, row.clip) != self._latest
            self._latest = row.recording, row.clip
            self._seconds += (row.end - row.start) * (row.label != DAMAGED)
            yield row, self.stratifier.cut(row) if self._answers else []
        self._is_read = True

    def _leave_out(self) -> None:
        self.sums.clear()
        self.conversations.clear()
        self.failures, self.damaged = [], []
        self.stratifier = self.stratifier if self._is_read else Stratifier()
        key = self._grouping.place_missing(self._reader, self._latest[0] if self._recordings <= 1 else "")
        missing = {LEFT_OUT: max(self._recordings, 1), LEFT_OUT_TIME: round(self._seconds * MICROSECONDS)}
        for view in self._views:
            self.sums[view, seen_in(view, key)].update(missing)

    def _add_recording(self, rows: Iterator[tuple[ResultRow, list[Piece]]]) -> None:
        first = next(rows)
        recording, placement = first[0].recording, self._grouping.place(self._reader, first[0])
        later = list(islice(rows, 1))
        if not later and self._add_plain_clip(first[0], placement):
            return
        cells: defaultdict[Key, Counter[Hashable]] = defaultdict(Counter)
        for row, pieces in chain([first], later, rows):
            if row.label == FAILED:
                cells[placement.key_at(row, 0)][FAILED] += 1
                self.failures += [(recording, row.cell("error") or "")] * (len(self.failures) < MOST_NAMED)
            elif row.label == DAMAGED:
                _spread_damage(row.end, list(cells.values()) or [cells[placement.key_at(row, 0)]])
                self.damaged += [(recording, row.end)] * (len(self.damaged) < MOST_NAMED)
            else:
                for key, seconds in placement.cut(row, row.start, row.end):
                    cells[key][row.label] += round(seconds * MICROSECONDS)
                self._add_audit(row, pieces, placement, cells)
        counted = set() if first[0].clip else self._counted  # A sorted table may part the rows of a timeline.
        for key, cell in cells.items():
            for view in self._views:
                group = view, seen_in(view, key)
                self.sums[group].update(cell)
                if cell.keys() - {FAILED, DAMAGED} and (recording, *group) not in counted:
                    counted.add((recording, *group))
                    self.sums[group][RECORDINGS] += 1
        if conversation := first[0].conversation:
            self._add_conversation(conversation, cells)

    def _add_plain_clip(self, row: ResultRow, placement: Placement) -> bool:
        """A manifest has millions. One that lies in one group can wait to be added to each view."""
        if not row.clip or row.label == FAILED or row.conversation:
            return False
        (key, seconds), *others = placement.cut(row, row.start, row.end)
        if not others:
            self._clips[key][row.label] += round(seconds * MICROSECONDS)
            self._clips[key][RECORDINGS] += 1
        return not others

    def _add_conversation(self, conversation: Conversation, keys: Collection[Key]) -> None:
        for view in self._views:
            groups = {(view, seen_in(view, key)) for key in keys}
            for group in groups:
                self.conversations[group].add(conversation)
                self.sums[group][DIVIDED] += len(groups) > 1

    def _add_audit(
        self, row: ResultRow, pieces: list[Piece], placement: Placement, cells: defaultdict[Key, Counter[Hashable]]
    ) -> None:
        for start, end, stratum in pieces:
            assert self._answers
            for key, seconds in placement.cut(row, start / TICKS, end / TICKS):
                cells[key][stratum] += round(seconds * MICROSECONDS)
            for tick, answer in self._answers.between(row.recording, start, end):
                cells[placement.key_at(row, (tick + 0.5) / TICKS)][stratum, answer] += 1


def seen_in(view: View, key: Key) -> Key:
    return tuple([key[place] for place in view])


def _spread_damage(seconds: float, cells: list[Counter[Hashable]]) -> None:
    """A result does not say where its damage lies, only that it counts as silence."""
    weights = [cell["silence"] for cell in cells]
    weights = weights if any(weights) else [1] * len(cells)
    total = sum(weights)
    for cell, weight in zip(cells, weights, strict=True):
        cell[DAMAGED] += round(seconds * MICROSECONDS * weight / total)
