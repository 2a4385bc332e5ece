"""Find a listener's answers again in the results that they were drawn from."""

import os
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator

from voxtally.errors import FormatError
from voxtally.stats.audit.folder import ANSWER_FILE, Fingerprint, answer_of, read_answers, read_plan
from voxtally.stats.audit.strata import TICKS


class Answers:
    def __init__(self, location: str) -> None:
        """`location` is an audit's folder, or a table of answers in it."""
        is_table = os.path.isfile(location)
        self._folder = (os.path.dirname(location) or ".") if is_table else location
        self._plan = read_plan(self._folder)
        self.path = location if is_table else os.path.join(location, ANSWER_FILE)
        self.excerpts = len(self._plan.excerpts)
        self._by_recording: defaultdict[str, list[tuple[int, str]]] = defaultdict(list)
        for excerpt, row in sorted(read_answers(self.path, self._plan).items(), key=lambda item: item[0].time):
            if answer := answer_of(row):
                self._by_recording[excerpt.recording].append((round(excerpt.time * TICKS), answer))

    def between(self, recording: str, start: int, end: int) -> Iterator[tuple[int, str]]:
        """Each answer's tick, and the answer."""
        if answers := self._by_recording.get(recording):
            yield from answers[bisect_left(answers, (start,)) : bisect_left(answers, (end,))]

    def check(self, results: Fingerprint) -> None:
        """Raise unless there are answers, and they are about these results."""
        if results != self._plan.fingerprint:
            advice = "Give exactly the results that it was drawn from, or draw a new audit."
            raise FormatError(self._folder, f"{results.difference(self._plan.fingerprint)}. {advice}")
        if not self._by_recording:
            advice = f"If you answered on the page, put the {ANSWER_FILE} that it saved in place of this file."
            raise FormatError(self.path, f"it holds no answers yet. {advice}")
