"""Text files, and the numbers and times in them."""

import io
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice
from typing import IO, Any

from voxtally.errors import FormatError
from voxtally.storage.sources import FileSource, name_of, open_binary

MAX_FILE_BYTES = 64 << 20  # Of a file that is read whole. A day's timeline is about 1 MB.
MAX_LINE_CHARACTERS = 1 << 20
MAX_SECONDS = 1e8  # Three years.
LINE_ENDING = r"\r\r?\n|\r"  # Other than a newline.

# Stray bytes; or "weiß…" and "ANDRÉ»" in Windows-1252, which are valid UTF-8 by chance.
_NOT_UTF8 = re.compile(r"[\udc80-\udcff]|[a-z][\u07c0-\u07ff]|[A-Z]{2}[\u0240-\u027f]")
# Four accented letters or signs in a row are another script, read as Windows-1252.
_NOT_WESTERN = re.compile(r"(?:([^\0-\x7f\xa0«»¿¡\u2013-\u2019“”„…])(?!\1)){4}")
_GROUPED = re.compile(r"[+-]?\d{1,3}(?P<mark>[ ,.'\u2019\xa0\u202f])\d{3}((?P=mark)\d{3})*((?!(?P=mark))[.,]\d+)?")
_CLOCK = re.compile(r"(?:(\d{1,5}):)?(\d{1,5}):(\d\d?(?:[.,]\d+)?)")


@contextmanager
def _naming_errors(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise FormatError(name, f"cannot be read ({error.strerror or error})") from error
    except (ValueError, LookupError) as error:
        raise FormatError(name, f"cannot be read as text ({error})") from error


class _Borrowed(io.RawIOBase):
    """Someone else's file. A text wrapper would close it, and wants more of it than `read`."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._file.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)


def _decode(name: str, file: IO[bytes], encoding: str | None, longest: int = -1) -> Iterator[str]:
    """The one decoder. Unless an encoding is named, text is Unicode, and a line that is not is Windows-1252."""
    buffered = io.BufferedReader(_Borrowed(file))
    head = buffered.peek()
    codec = encoding or json.detect_encoding(head)
    may_be_western = not encoding and codec.startswith("utf-8")
    text = io.TextIOWrapper(buffered, codec, "surrogateescape" if may_be_western else "strict", "")
    for line in iter(partial(text.readline, longest), ""):
        if len(line) == longest:
            raise FormatError(name, f"a line is longer than the limit of {longest:,} characters")
        if may_be_western and not line.isascii() and _NOT_UTF8.search(line):
            line = line.encode(errors="surrogateescape").decode("cp1252", "surrogateescape")
            if _NOT_WESTERN.search(line) and b"\0" not in head:  # Readers have better words for a binary file.
                remedy = ("Name its encoding, such as cp1251,", "encoding")
                raise FormatError(name, "not text in UTF-8, UTF-16 or Windows-1252", remedy=remedy)
        yield line


def iter_lines(path: FileSource, encoding: str | None = None) -> Iterator[str]:
    """The lines of a file of any size, with their endings."""
    name = name_of(path)
    with _naming_errors(name), open_binary(path) as file:
        yield from _decode(name, file, encoding, MAX_LINE_CHARACTERS)


def look_ahead(lines: Iterator[str]) -> tuple[str, Iterator[str]]:
    """Enough of the text to tell its format, and all of the lines."""
    head = list(islice(lines, 100))
    return _plain("".join(line[:1000] for line in head)), chain(head, lines)


def join_lines(name: str, lines: Iterable[str]) -> str:
    """Like `read_text`, for a file that is already open."""
    text = io.StringIO()
    for line in lines:
        text.write(line)
        _check_size(name, text.tell())
    return _plain(text.getvalue())


def _check_size(name: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise FormatError(name, f"larger than the limit of {MAX_FILE_BYTES >> 20} MB for a file of this kind")


def _plain(text: str) -> str:
    return re.sub(LINE_ENDING, "\n", text).replace("\ufeff", "").rstrip("\x1a")


def read_bytes(path: FileSource) -> bytes:
    with _naming_errors(name_of(path)), open_binary(path) as file:
        return file.read(MAX_FILE_BYTES + 1)


def read_text(path: FileSource, encoding: str | None = None) -> str:
    """A whole file, with newlines for its line endings."""
    return decode_text(name_of(path), read_bytes(path), encoding)


def decode_text(name: str, data: bytes, encoding: str | None = None) -> str:
    _check_size(name, len(data))
    with _naming_errors(name):
        return join_lines(name, _decode(name, io.BytesIO(data), encoding))


def parse_number(text: str, *, decimal_comma: bool = True) -> float:
    """A number as people and spreadsheets write it. Raises ValueError, with a reason that a user can read."""
    plain = text.strip().replace("\u2212", "-")
    if grouped := _GROUPED.fullmatch(plain):
        mark = grouped["mark"]
        if mark not in ",." or grouped[2] or grouped[3]:
            plain = plain.replace(mark, "")
        elif mark == "," and not decimal_comma and not plain.startswith("0"):
            raise ValueError(f"{text!r} may have a decimal comma or a thousands mark. Write it with neither.")
    try:
        number = float(plain.replace(",", "."))
    except ValueError:
        number = float("nan")
    if number - number != 0:
        raise ValueError(f"{text[:40]!r} is not a number")
    return number


def parse_seconds(text: str, *, decimal_comma: bool = True) -> float:
    """A time as seconds, or as a clock such as 1:02:03.5."""
    if ":" in text and (clock := _CLOCK.fullmatch(text.strip())):
        seconds = round(3600 * int(clock[1] or 0) + 60 * int(clock[2]) + float(clock[3].replace(",", ".")), 6)
    else:
        seconds = parse_number(text, decimal_comma=decimal_comma)
    if not 0 <= seconds <= MAX_SECONDS:
        raise ValueError(f"{text[:40]!r} is not a time between 0 and {MAX_SECONDS:,.0f} seconds")
    return seconds


def check_order(start: float, end: float) -> tuple[float, float]:
    if end < start:
        raise ValueError(f"it ends at {end:g} s, before it starts at {start:g} s")
    return start, end


@contextmanager
def at_line(name: str, line: int) -> Iterator[None]:
    """Turn a ValueError into a FormatError that says where it arose."""
    try:
        yield
    except ValueError as error:
        raise FormatError(f"{name}, line {line}", error) from None
