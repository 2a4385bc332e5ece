"""Text files, and the numbers and times in them."""

import io
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice

from voxtally.errors import FormatError
from voxtally.storage.sources import FileSource, name_of, open_binary

MAX_FILE_BYTES = 64 << 20  # Of a file that is read whole. A day's timeline is about 1 MB.
MAX_LINE_CHARACTERS = 1 << 20
MAX_SECONDS = 1e8  # Three years.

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


def iter_lines(path: FileSource, encoding: str | None = None) -> Iterator[str]:
    """The lines of a file of any size, with their endings. Stray bytes are kept, to be written back unchanged."""
    name = name_of(path)
    with _naming_errors(name), open_binary(path) as binary:
        buffered = binary if isinstance(binary, io.BufferedReader) else io.BufferedReader(binary)  # type: ignore[type-var]
        file = io.TextIOWrapper(buffered, encoding or json.detect_encoding(buffered.peek(4)), "surrogateescape", "")
        while line := file.readline(MAX_LINE_CHARACTERS):
            if len(line) == MAX_LINE_CHARACTERS:
                raise FormatError(name, f"a line is longer than the limit of {MAX_LINE_CHARACTERS:,} characters")
            yield line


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
    return re.sub(r"\r\r?\n|\r", "\n", text).replace("\ufeff", "").rstrip("\x1a")


def read_text(path: FileSource, encoding: str | None = None) -> str:
    """A whole file, with newlines for its line endings."""
    name = name_of(path)
    with _naming_errors(name), open_binary(path) as file:
        return decode_text(name, file.read(MAX_FILE_BYTES + 1), encoding)


def decode_text(name: str, data: bytes, encoding: str | None = None) -> str:
    from charset_normalizer import from_bytes

    _check_size(name, len(data))
    with _naming_errors(name):
        text = (
            data.decode(encoding) if encoding else from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
        )
    if text is None:
        raise FormatError(
            name, "not text in UTF-8, UTF-16 or Windows-1252", remedy=("Name its encoding, such as cp1251,", "encoding")
        )
    return _plain(str(text))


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
