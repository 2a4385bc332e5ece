"""`voxtally listen`."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from typing import IO, Any

import click

from voxtally.analysis.live import Stream, Update
from voxtally.audio.chunks import MAX_CHANNELS, RATE_LIMITS, SAMPLE_RATE
from voxtally.audio.pcm import ENCODINGS
from voxtally.cli import options
from voxtally.cli.batches import open_output
from voxtally.errors import AudioError
from voxtally.formats.rows import join_cells, to_json
from voxtally.models.loading import load_model
from voxtally.results import SEGMENT_LABELS, SPEECH_LABELS

_FORMATS = ("table", "csv", "jsonl")  # Those whose every line can be read as it comes.
_READ_BYTES = 1 << 16
_FILE_MARKS = (b"RIFF", b"RF64", b"FORM", b"OggS", b"fLaC", b"ID3\3", b"ID3\4", b"\x1aE\xdf\xa3")
_EXAMPLE = "ffmpeg -v error -i SOURCE -f s16le -ar 16000 -ac 1 - | voxtally listen"
_COLUMNS = ("time", "label", "female_probability", "pitch", "level", "female_share")
_TALLY_HEADINGS = "".join(f"{label:>7} s" for label in SPEECH_LABELS)
_HEADINGS = {
    "table": f"    time  sounds   p(female)   Hz   dB {_TALLY_HEADINGS} female share",
    "csv": join_cells([*_COLUMNS, *(f"{label}_seconds" for label in SEGMENT_LABELS)]),
}


@click.command("listen", epilog=f"\b\nFor example:\n  {_EXAMPLE}")
@click.option("--sample-rate", "--rate", "-r", type=options.Number(*RATE_LIMITS), default=SAMPLE_RATE, help="In Hz.")
@click.option("--channels", "-c", type=click.IntRange(1, MAX_CHANNELS), default=1, help="Interleaved channels.")
@click.option("--encoding", type=click.Choice(list(ENCODINGS)), default="s16le", help="The type of each sample.")
@options.output_format(*_FORMATS)
@options.output
@options.of(Stream)
@options.model
@options.one_job
def command(output_format: str | None, output: str | None, **settings: Any) -> None:
    """Follow raw PCM on standard input, with a line for every 0.16 s, until it ends or Ctrl-C."""
    if sys.stdin is None or sys.stdin.isatty():
        raise click.UsageError(f"Pipe raw PCM into this command, for example: {_EXAMPLE}")
    stream = Stream(**settings)
    if stream.model is not load_model(settings["model"]):
        click.echo(f"Note: that model is too slow for live audio, so {stream.model.file.name} is listening.", err=True)
    with open_output(output, ["-"]) as file:
        try:
            _write(_follow(stream), file, options.choose_format(output_format, output, _FORMATS))
        except AudioError as error:
            raise error.within("standard input") from None


def _write(updates: Iterator[Update], file: IO[str], output_format: str) -> None:
    """On a terminal, the table is one line that keeps changing."""
    in_place = output_format == "table" and file.isatty()
    for index, update in enumerate(updates):
        if not index and output_format in _HEADINGS:
            print(_HEADINGS[output_format], file=file)
        line = _line(update, output_format)
        print(f"\r{line}" if in_place else f"{line}\n", end="", file=file, flush=True)
    if in_place:
        print(file=file)


def _follow(stream: Stream) -> Iterator[Update]:
    for index, data in enumerate(_read_until_interrupted()):
        if not index and (data.startswith(_FILE_MARKS) or data[4:8] == b"ftyp"):
            raise AudioError(f"this is an audio file, not raw PCM. Use `voxtally segment`, or decode it: {_EXAMPLE}")
        yield from stream.push(data)
    yield from stream.finish()


def _read_until_interrupted() -> Iterator[bytes]:
    """Standard input as it comes. A first Ctrl-C only ends the input, so that the tally is still completed."""
    is_waiting = is_interrupted = False

    def interrupt(*_: object) -> None:
        nonlocal is_interrupted
        if is_waiting or is_interrupted:
            raise KeyboardInterrupt
        is_interrupted = True

    signal.signal(signal.SIGINT, interrupt)
    with suppress(KeyboardInterrupt):
        while True:
            is_waiting = True
            if is_interrupted or not (data := os.read(sys.stdin.fileno(), _READ_BYTES)):
                break
            is_waiting = False
            yield data
    is_waiting = False


def _line(update: Update, output_format: str) -> str:
    if output_format == "jsonl":
        return to_json(asdict(update))
    if output_format == "csv":
        return join_cells([*(getattr(update, column) for column in _COLUMNS), *update.seconds.values()])

    def cell(value: float | None, width: int, style: str) -> str:
        return ("-" if value is None else format(value, style)).rjust(width)

    now = cell(update.female_probability, 11, ".2f") + cell(update.pitch, 5, ".0f") + cell(update.level, 5, ".0f")
    tally = " " + "".join(cell(update.seconds[label], 9, ".1f") for label in SPEECH_LABELS)
    return f"{update.time:8.2f}  {update.label:7}{now}{tally}{cell(update.female_share, 13, '.1%')}"
