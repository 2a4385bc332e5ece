"""Results in JSON: their header, and the objects of a value, an array or JSON lines."""

import json
import re
from collections.abc import Iterator, Mapping
from itertools import chain
from typing import Any

from voxtally import __version__
from voxtally.errors import FormatError
from voxtally.formats.text import join_lines

FORMAT_VERSION = 1  # Of every result in JSON.
SIGNATURE: re.Pattern[str] = re.compile(r"\A\s*[{\[]")


def iter_objects(name: str, text: str, line: int = 1) -> Iterator[tuple[int, dict[str, Any]]]:
    """The objects of a JSON value, a JSON array or JSON lines, each with the line that it starts on."""
    decoder, position = json.JSONDecoder(), 0
    while (start := json.decoder.WHITESPACE.match(text, position).end()) < len(text):  # type: ignore[attr-defined]
        line += text.count("\n", position, start)
        try:
            value, position = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            raise FormatError(f"{name}, line {line}", f"not valid JSON ({error})") from None
        for one in value if isinstance(value, list) else [value]:
            if not isinstance(one, dict):
                raise FormatError(f"{name}, line {line}", "expected a JSON object")
            version = one.get("format_version")
            if isinstance(version, int) and version > FORMAT_VERSION:
                raise FormatError(name, "made by a newer voxtally. Upgrade to open it.")
            yield line, one
        line += text.count("\n", start, position)


def stream_objects(name: str, lines: Iterator[str]) -> Iterator[tuple[int, dict[str, Any]]]:
    """Like `iter_objects`, and in flat memory as long as each object has a line of its own."""
    for number, line in enumerate(lines, 1):
        text = line.strip("\ufeff\x1a \t\r\n").removesuffix(",")
        if text.startswith("{") and text.endswith("}"):
            yield from iter_objects(name, text, number)
        elif text not in ("", "[", "]"):
            rest = join_lines(name, chain([line], lines))
            is_in_array = text.startswith("{") and rest.rstrip().endswith("]")
            yield from iter_objects(name, "[" * is_in_array + rest, number)


def result_header(source: str, model: Mapping[str, str]) -> dict[str, Any]:
    """How each result in JSON begins."""
    return {"format_version": FORMAT_VERSION, "voxtally": __version__, "path": source, "model": dict(model)}
