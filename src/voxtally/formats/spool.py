"""Rows that wait on disk until the last one is known."""

import pickle
import tempfile
from collections.abc import Iterator
from typing import Generic, Self, TypeVar

_Row = TypeVar("_Row")


class RowSpool(Generic[_Row]):
    """Add every row, and then read them in order, as often as needed."""

    def __enter__(self) -> Self:
        self._file, self._count = tempfile.TemporaryFile(), 0
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def add(self, row: _Row) -> None:
        pickle.dump(row, self._file)
        self._count += 1

    def __iter__(self) -> Iterator[_Row]:
        self._file.seek(0)
        return (pickle.load(self._file) for _ in range(self._count))
