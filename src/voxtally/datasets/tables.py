"""A CSV or TSV file as a manifest."""

from collections.abc import Iterable, Iterator, Mapping
from typing import IO, Any

from voxtally.datasets.entries import Added, Entry, Labelled, Layout, Manifest, roots_beside
from voxtally.features import acoustic
from voxtally.formats.rows import join_cells, unguard
from voxtally.formats.tables import Table, names_of


class TableManifest(Manifest):
    """It may hold acoustic features in place of paths. A row's content is its text, and its cells."""

    def __init__(self, name: str, lines: Iterator[str], layout: Layout, has_byte_order_mark: bool) -> None:
        audio = (*names_of(layout.audio), *[acoustic.NAMES[0]] * (layout.audio_column is None))
        self._table = table = Table(name, lines, [audio], ("Name the column", "audio_column"))
        super().__init__(name, layout, table.columns, roots_beside(name, "client_id" in table))
        self.format = "tsv" if table.separator == "\t" else "csv"
        self.has_decimal_comma = table.separator != ","
        self._mark = "\ufeff" * has_byte_order_mark  # Excel needs it to read UTF-8.
        for column in (layout.audio, layout.speaker, layout.declared, "offset", "start", "end", "duration"):
            table.find(column)  # Raises if it stands twice.

    def _entries(self) -> Iterator[Entry]:
        for row in self._table.rows():
            cells = dict(zip(self._table.keys, map(unguard, map(str.strip, row.cells)), strict=True))
            yield self.entry(row.line, (row.source, row.cells), cells, row.problem)

    def record(self, content: Any) -> Mapping[str, Any]:
        return super().record(content[1])

    def write(self, rows: Iterable[Labelled], added: Added, file: IO[str], output_format: str) -> None:
        """A row is written back as it came, unless the format changes."""
        if output_format != self.format:
            return super().write(rows, added, file, output_format)
        table = self._table
        joint = table.separator * bool(added)
        file.write(f"{self._mark}{table.header}{joint}{table.separator.join(self.new_names(added))}{table.line_ending}")
        for (source, _), results in rows:
            file.write(f"{source}{joint}{join_cells(map(results.get, added), table.separator)}{table.line_ending}")
