"""What the commands that work through many inputs share: options, the output, progress and failures."""

import sys
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from math import inf
from typing import IO, Any

import click

from voxtally.audio.inputs import find_audio
from voxtally.audio.reader import Source
from voxtally.batch.jobs import Outcome, Result
from voxtally.cli import options
from voxtally.errors import without_secrets
from voxtally.formats.registry import write_rows
from voxtally.formats.rows import Rows, printable
from voxtally.storage import locations
from voxtally.storage.locations import AUDIO_ENDINGS, ending_of
from voxtally.storage.outputs import refuse_overwrite, write_whole

_BAR_AFTER_SECONDS = 1.0
_BINARY_FORMATS = ("xlsx", "parquet")

inputs = click.argument("paths", metavar="FILE_OR_FOLDER...", nargs=-1, required=True)


def sources_of(paths: Sequence[str]) -> list[Source]:
    """The paths, with standard input for `-`, and no folder twice."""
    if paths.count("-") > 1:
        raise click.UsageError("Standard input, -, can be read only once.")
    return [sys.stdin.buffer if path == "-" else path for path in locations.without_repeated_folders(paths)]


@contextmanager
def open_output(output: str | None, inputs: Iterable[str]) -> Iterator[IO[str]]:
    """Standard output, or a file that is written whole or not at all, and is none of the inputs."""
    if output in (None, "-"):
        yield sys.stdout
        sys.stdout.flush()
        return
    assert output is not None
    refuse_overwrite(output, ("/dev/stdin" if path == "-" else path for path in inputs))
    if ending_of(output) in AUDIO_ENDINGS:  # As in `--output *.wav`.
        raise click.BadParameter(f"{output} is a name for audio, and the results are text.", param_hint="--output")
    with write_whole(output, for_excel=True) as file:
        yield file


def print_rows(rows: Rows, columns: Sequence[str], file: IO[str], output_format: str) -> None:
    if output_format in _BINARY_FORMATS and file.isatty():
        raise click.UsageError(f"The {output_format} format is not for a terminal. Give --output FILE.{output_format}.")
    write_rows(rows, columns, file, output_format)


def count_audio(paths: Sequence[str]) -> int | None:
    """None where counting would mean listing a remote store twice."""
    return (
        None
        if any(map(locations.is_url, paths))
        else sum(1 for _ in find_audio(locations.without_repeated_folders(paths)))
    )


class Monitor:
    """Reports progress, damage and failures on standard error. Leaving it sets the exit status."""

    def __init__(
        self, count: Callable[[], int | None] = lambda: 1, unit: str = "file", most_errors: float = inf
    ) -> None:
        self._count, self._unit, self._most_errors = count, unit, most_errors
        self._bar_due = time.monotonic() + _BAR_AFTER_SECONDS if sys.stderr.isatty() else inf
        self._bar: Any = None
        self._is_single = False
        self._done = self.failed = 0

    def __enter__(self) -> "Monitor":
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        self.close()
        if kind is None and self.failed:
            if self._done > 1:
                click.echo(f"{self.failed:,} of {self._done:,} {self._unit}s failed.", err=True)
            raise click.exceptions.Exit(1)

    def close(self) -> None:
        """Take the bar away."""
        if self._bar is not None:
            self._bar.close()

    def heard(self, seconds: float, total: float | None) -> None:
        """Follow the audio that this process reads itself."""
        if self._show_bar():
            if self._is_single:
                self._bar.total = total and round(total)
                self._bar.update(round(seconds) - self._bar.n)
            else:
                self._bar.update(0)

    def follow(
        self, outcomes: Generator[Outcome[Result], None, None], output: str | None = None
    ) -> Generator[Outcome[Result], None, None]:
        """Pass the outcomes on. Raises if one of them is of the file that `output` would replace."""
        with closing(outcomes):
            for outcome in outcomes:
                if output:
                    refuse_overwrite(output, [outcome.path])
                self.note(outcome)
                yield outcome

    def note(self, outcome: Outcome[Any]) -> None:
        if self._show_bar() and not self._is_single:
            self._bar.update()
        self._done += 1
        for path in getattr(outcome.result, "set_aside", ()):
            self.say(f"Warning: {outcome.path}: an edited timeline no longer counts, and is kept as {path}")
        if outcome.error is not None:
            self.failed += 1
            if self.failed <= self._most_errors:
                self.say(f"Error: {outcome.error.exception.message(options.flag_of)}")
        elif damaged := getattr(outcome.result, "damaged_seconds", 0):
            self.say(f"Warning: {outcome.path}: {damaged:g} s of damaged audio count as silence")
        elif self._bar is not None and sys.stdout.isatty():
            self._bar.clear()  # The result is about to be printed.

    def say(self, message: str) -> None:
        if self._bar is not None:
            self._bar.clear()
        click.echo(printable(without_secrets(message)), err=True)

    def _show_bar(self) -> bool:
        if self._bar is None and time.monotonic() > self._bar_due:
            from tqdm import tqdm

            total = self._count()
            self._is_single = total == 1
            unit = "s" if self._is_single else self._unit
            self._bar = tqdm(total=total, initial=self._done, unit=unit, leave=False, miniters=0, smoothing=0.05)
        return self._bar is not None
