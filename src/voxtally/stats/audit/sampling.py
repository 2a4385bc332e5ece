"""Draw random moments from each stratum, in one pass over the results and in flat memory."""

from heapq import nsmallest
from itertools import islice
from typing import NamedTuple

import numpy as np

from voxtally.errors import Failure, FormatError
from voxtally.stats.audit.folder import Fingerprint
from voxtally.stats.audit.strata import STRATA, Stratifier, allocate
from voxtally.stats.sources import ResultReader

_ROWS_AT_ONCE = 10_000


class Drawn(NamedTuple):
    rank: float
    tick: int
    recording: str
    reader: ResultReader


class Sampler:
    """Scatters points over all time, each with a random rank, and keeps each stratum's lowest.

    They are a Poisson process, so the lowest are independent and evenly spread, whatever is read after them.
    """

    def __init__(self, excerpts: int, generator: np.random.Generator) -> None:
        self.fingerprint = Fingerprint()
        self._excerpts, self._generator = excerpts, generator
        self._kept: list[list[Drawn]] = [[] for _ in STRATA]
        self._sizes = np.zeros(len(STRATA))

    def read(self, reader: ResultReader) -> Failure | None:
        """A result that cannot be read is left out whole, as it is of a tally."""
        before, stratifier, rows = (list(self._kept), self._sizes.copy()), Stratifier(), reader.rows()
        try:
            while some := list(islice(rows, _ROWS_AT_ONCE)):
                pieces = [(*piece, index) for index, row in enumerate(some) for piece in stratifier.cut(row)]
                self._scatter(np.array(pieces, int).reshape(-1, 4), [row.recording for row in some], reader)
        except FormatError as problem:
            self._kept, self._sizes = before
            return reader.failure(problem)
        self.fingerprint = self.fingerprint.adding(stratifier)
        return None

    def _scatter(self, pieces: np.ndarray, recordings: list[str], reader: ResultReader) -> None:
        for stratum in np.unique(pieces[:, 2]) if self._excerpts else ():
            starts, ends, _, rows = pieces[pieces[:, 2] == stratum].T
            reached, kept = np.cumsum(ends - starts), self._kept[stratum]
            self._sizes[stratum] += reached[-1]
            ranks = np.cumsum(self._generator.exponential(size=self._excerpts)) / reached[-1]
            if len(ranks := ranks[ranks < kept[-1].rank] if kept else ranks):
                offsets = self._generator.integers(reached[-1], size=len(ranks))
                hit = np.searchsorted(reached, offsets, side="right")
                points = zip(ranks.tolist(), (ends[hit] - reached[hit] + offsets).tolist(), rows[hit], strict=True)
                new = [Drawn(rank, tick, recordings[row], reader) for rank, tick, row in points]
                self._kept[stratum] = nsmallest(self._excerpts, kept + new, key=lambda drawn: drawn.rank)

    def sample(self) -> list[Drawn]:
        """Mixed so that each stratum is spread over the whole list, and any first part of it is a good sample too."""
        if not self._sizes.any():
            return []
        places = [
            ((index + self._generator.random()) / count, drawn)
            for count, kept in zip(allocate(self._sizes, self._excerpts), self._kept, strict=True)
            for index, drawn in enumerate(kept[:count])
        ]
        return [drawn for _, drawn in sorted(places, key=lambda place: place[0])]
