import sys
from typing import Any

import click

from voxtally.batch.jobs import Outcome
from voxtally.cli import batches, options
from voxtally.defaults import CLIP_CONFIDENCE
from voxtally.formats.rows import ROW_FORMATS
from voxtally.formats.text import MAX_FILE_BYTES
from voxtally.formats.turns import write_speakers
from voxtally.speakers import classify_speakers


@click.command()
@click.argument("audio")
@click.argument("turns")
@click.option(
    "--by", type=click.Choice(["speaker", "cue"]), help="What a row is.  [default: speaker for RTTM, else cue]"
)
@options.output_format(*ROW_FORMATS)
@options.output
@options.model
@options.confidence(CLIP_CONFIDENCE)
@batches.singing
@options.track
@click.option("--recording", metavar="ID", help="Which recording of an RTTM file.  [default: the audio's name]")
@batches.encoding
@click.option("--jobs", "-j", type=click.IntRange(min=1), expose_value=False, help="One recording uses one core.")
def command(
    audio: str, turns: str, by: str | None, output_format: str | None, output: str | None, **settings: Any
) -> None:
    """Judge each speaker or cue of an RTTM, SRT or VTT file.

    A speaker's verdict is pooled over their turns, and overlapping speech is left out.
    JSON holds both speakers and cues. Either AUDIO or TURNS may be - for standard input.
    """
    source, _ = batches.sources_of([audio, turns])
    with batches.Monitor() as monitor, batches.open_output(output, [audio, turns, settings["model"]]) as file:
        marks = sys.stdin.buffer.read(MAX_FILE_BYTES + 1) if turns == "-" else turns
        result = classify_speakers(source, marks, progress=monitor.heard, **settings)
        monitor.note(Outcome(audio, result))
        if late := sum(judged.turn.start >= result.duration for judged in result.turns):
            monitor.say(f"Warning: {turns}: {late} of the turns start after the audio ends, at {result.duration:g} s")
        write_speakers(result, file, batches.choose_format(output_format, output, ROW_FORMATS), by, source=audio)
