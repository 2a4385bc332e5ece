"""Errors that a user can act on. Each message names the file and the cause."""

import re
import zlib
from collections.abc import Callable
from typing import Literal, Self

ErrorKind = Literal[
    "missing",  # There is no such file, or a folder holds nothing to read.
    "unreadable",  # It is there, but the system or the server does not hand it over.
    "empty",  # It holds no bytes.
    "not_audio",  # It is in no format or codec that can be decoded.
    "no_track",  # It lacks sound, or the track or channel that was asked for.
    "damaged",  # It is audio, and too broken to use.
    "out_of_range",  # The part that was asked for is not in it, or it is past a limit.
    "timeout",  # Its worker made no progress.
    "crashed",  # Its worker died, or the analysis met a bug.
    "unwritable",  # Its result cannot be written.
    "conflict",  # Its result would replace an input, a correction, or another recording's or run's result.
    "other",
]


# They are compiled on first use, since most runs meet no URL.
_LOGIN = r"(?i)(?<=http://)[^/\s?#]*@|(?<=https://)[^/\s?#]*@|(?<=://)[^/\s:@]*:[^/\s]*@"
_QUERY = r"(?i)(https?://[^?#\n]{1,4096})(?:\?([^#\s\"]*?)(?:#\S*?)?|#\S*?)(?=[:,.')]*(?:\s|$)|\")"
_PLAIN_FIELD = r"(?i)(id|file|filename|name|format|episode|version|versionid|v|dl|download|other)="
_SIGNING_FIELD = (
    r"(?i)(x-.*|s([vsrptei]|rt|ip|pr|dd|es|k[a-z]+)"
    r"|.*(sig|token|key|auth|expir|access|cred|secret|policy|hmac|pass|session).*)$"
)


def without_secrets(text: str) -> str:
    """The text, with no password or signature left in its URLs.

    A field of a query that may be a secret, and may as well say which file is meant, is replaced by a checksum.
    """
    return re.sub(_QUERY, _harmless_query, re.sub(_LOGIN, "", text)) if "://" in text else text


def _harmless_query(url: re.Match[str]) -> str:
    fields = [field for field in (url[2] or "").split("&") if field]
    shown = [field for field in fields if re.match(_PLAIN_FIELD, field)]
    if unknown := [one for one in fields if one not in shown and not re.match(_SIGNING_FIELD, one.partition("=")[0])]:
        shown.append(f"other={zlib.crc32(ascii(unknown).encode()):08x}")
    return f"{url[1]}?{'&'.join(shown)}" if shown else url[1]


def kind_of(error: OSError) -> ErrorKind:
    """The kind of a failure to open or read a file."""
    return "missing" if isinstance(error, FileNotFoundError | NotADirectoryError) else "unreadable"


class VoxtallyError(Exception):
    """Base of every error that bad input causes. It is made of the places, from the outside in, and then the cause.

    `remedy` is what to do and the argument to do it with, such as ("Name its encoding", "encoding").
    `kind` lets a program tell causes apart.
    """

    def __init__(
        self, *places_and_cause: object, remedy: tuple[str, str] | None = None, kind: ErrorKind = "other"
    ) -> None:
        super().__init__(*(without_secrets(str(part)) for part in places_and_cause))
        self.remedy, self.kind = remedy, kind

    @property
    def cause(self) -> str:
        """What is wrong, without where."""
        return self.args[-1]

    def within(self, place: str) -> Self:
        """The same error, with the file or row that it arose in before it."""
        outer = type(self)(place, *self.args)
        vars(outer).update(vars(self))
        return outer

    def is_about(self, file: str) -> bool:
        """Whether its first place is that file, or a line of it."""
        return len(self.args) > 1 and self.args[0].partition(", line ")[0] == without_secrets(file)

    def message(self, spell: Callable[[str], str] = "{}=".format) -> str:
        """`spell` gives an argument's name as the user types it, since a command has flags."""
        text = ": ".join(self.args)
        joint = "\n" if "\n" in text else ". "
        return f"{text}{joint}{self.remedy[0]} with {spell(self.remedy[1])}." if self.remedy else text

    def __str__(self) -> str:
        return self.message()


class AudioError(VoxtallyError):
    """The audio cannot be read."""


class ModelError(VoxtallyError):
    """The model cannot be loaded, or cannot do what was asked."""


class FormatError(VoxtallyError):
    """A table, timeline, subtitle file or manifest cannot be read or written."""


class Failure(str):
    """An error's message, which keeps the error for programs that treat causes differently."""

    exception: VoxtallyError

    def __new__(cls, exception: VoxtallyError) -> Self:
        failure = super().__new__(cls, exception)
        failure.exception = exception.with_traceback(None)  # A traceback holds audio.
        return failure

    @property
    def kind(self) -> ErrorKind:
        return self.exception.kind

    def __getnewargs__(self) -> tuple[VoxtallyError]:  # type: ignore[override]
        return (self.exception,)
