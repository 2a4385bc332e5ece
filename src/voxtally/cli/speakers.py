from typing import Any

import click

from voxtally.api import classify_speakers
from voxtally.batch.jobs import Outcome
from voxtally.cli import batches, options
from voxtally.formats.registry import ROW_FORMATS
from voxtally.formats.turns import write_speakers


@click.command()
@click.argument("audio")
@click.argument("turns")
@click.option(
    "--by", type=click.Choice(["speaker", "cue"]), help="What a row is.  [default: speaker for RTTM, else cue]"
)
@options.output_format(*ROW_FORMATS)
@options.output
@options.model
@options.of(classify_speakers)
@click.option("--recording", metavar="ID", help="Which recording of an RTTM file.  [default: the audio's name]")
@options.encoding
@options.one_job
def command(
    audio: str, turns: str, by: str | None, output_format: str | None, output: str | None, **settings: Any
) -> None:
    """Judge each speaker or cue of an RTTM, SRT or VTT file.

    A speaker's verdict is pooled over their turns, and overlapping speech is left out.
    JSON holds both speakers and cues. Either AUDIO or TURNS may be - for standard input.
    """
    source, marks = batches.sources_of([audio, turns])
    with batches.Monitor() as monitor, batches.open_output(output, [audio, turns, settings["model"]]) as file:
        result = classify_speakers(source, marks, progress=monitor.heard, **settings)
        monitor.note(Outcome(audio, result))
        if late := sum(judged.turn.start >= result.duration for judged in result.turns):
            monitor.say(f"Warning: {turns}: {late} of the turns start after the audio ends, at {result.duration:g} s")
        write_speakers(result, file, options.choose_format(output_format, output, ROW_FORMATS), by, source=audio)
