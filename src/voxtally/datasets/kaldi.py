"""A Kaldi data directory as a manifest, with a row for each utterance."""

import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from typing import IO

from voxtally.datasets.manifests import Entry, Labelled, Layout, Manifest, audio_finder, write_converted
from voxtally.errors import FormatError
from voxtally.formats.text import check_order, iter_lines, parse_number, parse_seconds
from voxtally.storage import locations

_COLUMNS = ("utterance", "recording", "path", "start", "end", "speaker", "gender")


class KaldiDirectory(Manifest):
    def __init__(self, name: str, layout: Layout) -> None:
        self.name, self._encoding = name, layout.encoding
        paths = {part: locations.join(name, part) for part in ("wav.scp", "segments", "utt2spk", "spk2gender")}
        self._paths = {part: path for part, path in paths.items() if locations.fingerprint(path)}
        if "wav.scp" not in self._paths:
            raise FormatError(f"{name}: a folder must be a Kaldi data directory, and this has no wav.scp")
        self.files = list(paths.values())
        above = os.path.dirname(locations.absolute(name).rstrip("/"))
        # A recipe runs two folders above data/train.
        roots = [name] if locations.is_url(name) else ["", os.path.dirname(above), above, name]
        self._find = audio_finder(roots if layout.audio_root is None else [layout.audio_root])

    def __iter__(self) -> Iterator[Entry]:
        rows = "segments" if "segments" in self._paths else "wav.scp"
        # The other files are looked up in a temporary database, so they may be of any size and in any order.
        with closing(sqlite3.connect("")) as index:
            index.execute("CREATE TABLE pairs (part, key, value, PRIMARY KEY (part, key)) WITHOUT ROWID")
            for part in sorted(self._paths.keys() - {rows}):
                self._index(index, part)

            def look_up(part: str, key: str) -> str:
                found = index.execute("SELECT value FROM pairs WHERE part = ? AND key = ?", (part, _raw(key)))
                return (found.fetchone() or [b""])[0].decode(errors="surrogatepass")

            for number, utterance, rest in self._pairs(rows):
                recording, *times = (rest.split() or [""]) if rows == "segments" else [utterance]
                path = look_up("wav.scp", recording) if rows == "segments" else rest
                speaker = look_up("utt2spk", utterance)
                declared = look_up("spk2gender", speaker or utterance)
                audio, problem = self._audio(recording, path)
                start, end = 0.0, None
                try:
                    start, end = _part(times) if rows == "segments" else (start, end)
                except ValueError as error:
                    problem = str(error)
                cells = [utterance, recording, path, start, end, speaker, declared]
                yield Entry(number, cells, audio, start, end, speaker, declared, problem)

    def write(self, rows: Iterable[Labelled], columns: Sequence[str], file: IO[str], output_format: str | None) -> None:
        write_converted(rows, _COLUMNS, columns, file, output_format or "tsv")

    def _pairs(self, part: str) -> Iterator[tuple[int, str, str]]:
        for number, line in enumerate(iter_lines(self._paths[part], self._encoding), 1):
            if fields := line.strip("\ufeff\x1a").split(maxsplit=1):
                yield number, fields[0], "".join(fields[1:]).strip()

    def _index(self, index: sqlite3.Connection, part: str) -> None:
        # Repeating a line is harmless. Giving a key a second value is not.
        insert = (
            "INSERT INTO pairs VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET value = value WHERE value = excluded.value"
        )
        try:
            for number, key, value in self._pairs(part):
                if not index.execute(insert, (part, _raw(key), _raw(value))).rowcount:
                    raise FormatError(f"{self._paths[part]}, line {number}: {key!r} has another value further up")
        except sqlite3.OperationalError as error:
            raise FormatError(f"{self._paths[part]}: cannot be indexed in the temporary folder ({error})") from error

    def _audio(self, recording: str, path: str) -> tuple[str, str | None]:
        if path.startswith("|") or path.endswith("|"):
            return recording, "wav.scp gives a shell command, which voxtally never runs. Give the file's path."
        return self._find(path) if path else (recording, "wav.scp has no file for this recording")


def _raw(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def _part(times: list[str]) -> tuple[float, float | None]:
    if len(times) < 2:
        raise ValueError("a line of segments needs an utterance, a recording, a start and an end")
    start = parse_seconds(times[0])
    return (start, None) if parse_number(times[1]) == -1 else check_order(start, parse_seconds(times[1]))
