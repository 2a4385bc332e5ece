"""A Kaldi data directory as a manifest, with a row for each utterance."""

import math
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace

from voxtally.datasets.entries import Entry, Layout, Manifest
from voxtally.datasets.files import open_content
from voxtally.datasets.kaldi_commands import recording_of
from voxtally.datasets.parts import channels_of
from voxtally.errors import FormatError
from voxtally.formats.text import check_order, iter_lines, parse_number, parse_seconds
from voxtally.storage import locations
from voxtally.storage.sources import name_of

_COLUMNS = ("utterance", "recording", "path", "start", "end", "speaker", "gender")


class KaldiDirectory(Manifest):
    def __init__(self, name: str, layout: Layout) -> None:
        paths = {part: locations.join(name, part) for part in ("wav.scp", "segments", "utt2spk", "spk2gender")}
        self._paths = {part: path for part, path in paths.items() if locations.fingerprint(path)}
        above = os.path.dirname(locations.absolute(name).rstrip("/"))
        # A recipe runs two folders above data/train.
        roots = [name] if locations.is_url(name) else ["", os.path.dirname(above), above, name]
        self._encoding = layout.encoding
        columns = (*_COLUMNS, "channel") if self._names_channels() else _COLUMNS
        if "channel" in columns and layout.channel_column is None:
            layout = replace(layout, channel_column="channel")
        super().__init__(name, layout, columns, roots)
        self.files = list(paths.values())

    def _names_channels(self) -> bool:
        for _, _, entry in self._pairs("wav.scp"):
            with suppress(ValueError):
                if entry.endswith("|") and recording_of(entry).channel is not None:
                    return True
        return "segments" in self._paths and any(len(rest.split()) > 3 for _, _, rest in self._pairs("segments"))

    def _entries(self) -> Iterator[Entry]:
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
                start, end, channel, problem = 0.0, None, None, None
                try:
                    path, start, end, channel = _audio(path, times if rows == "segments" else ["0", "-1"])
                except ValueError as error:
                    problem = str(error)
                content = [utterance, recording, path, start, end, speaker, declared, channel][: len(self.columns)]
                cells = {key: str(cell) for key, cell in zip(self.columns, content, strict=True) if cell is not None}
                entry = self.entry(number, content, cells, problem)
                yield replace(
                    entry, audio=entry.audio or recording, where=f"{name_of(self._paths[rows])}, line {number}"
                )

    def _pairs(self, part: str) -> Iterator[tuple[int, str, str]]:
        for number, line in enumerate(iter_lines(open_content(self._paths[part])[1], self._encoding), 1):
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
                    raise FormatError(f"{self._paths[part]}, line {number}", f"{key!r} has another value further up")
        except sqlite3.OperationalError as error:
            raise FormatError(self._paths[part], f"cannot be indexed in the temporary folder ({error})") from error


def _raw(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def _audio(entry: str, segment: list[str]) -> tuple[str, float, float | None, int | None]:
    """The path, start, end and channel, given a recording's entry in wav.scp and a segment's last fields."""
    if len(segment) < 2:
        raise ValueError("a line of segments needs an utterance, a recording, a start and an end")
    recording, start = recording_of(entry), parse_seconds(segment[0])
    end = None if parse_number(segment[1]) == -1 else check_order(start, parse_seconds(segment[1]))[1]
    channel = recording.channel
    if channel is None and len(segment) > 2:  # A command that picks a channel leaves only that one.
        channel = next(iter(channels_of(segment[2])), None)
    end = recording.end if end is None else min(round(recording.start + end, 6), recording.end or math.inf)
    return recording.path, round(recording.start + start, 6), end, channel
