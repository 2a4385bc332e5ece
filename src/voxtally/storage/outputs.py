"""Write files whole or not at all."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, Literal

from voxtally.errors import FormatError

StrPath = str | os.PathLike[str]


@contextmanager
def write_whole(path: StrPath, mode: Literal["w", "wb"] = "w") -> Iterator[IO[Any]]:
    """Open `path` for writing. It gets its content only if the block ends without an error."""
    text: dict[str, Any] = {"encoding": "utf-8", "errors": "surrogateescape", "newline": ""} if mode == "w" else {}
    if os.path.exists(path) and not os.path.isfile(path):  # A pipe or a device must not be replaced.
        with open(path, mode, **text) as file:
            yield file
        return
    target = Path(path).resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{target.name[:40]}.{os.urandom(4).hex()}.partial")
    try:
        with open(partial, mode, **text) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def refuse_overwrite(output: StrPath, inputs: Iterable[StrPath]) -> None:
    """Raise if writing `output` would destroy one of the inputs."""
    if os.path.isfile(output):
        for path in inputs:
            if os.path.exists(path) and os.path.samefile(path, output):
                raise FormatError(f"{os.fspath(output)}: this is also an input. Choose another name for the output.")
