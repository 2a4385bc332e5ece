import io
import sys
from contextlib import nullcontext
from pathlib import PurePath
from typing import Any

import click

from voxtally.api import classify_speakers
from voxtally.batch.jobs import Outcome
from voxtally.cli import batches, options
from voxtally.errors import FormatError
from voxtally.formats.registry import ROW_FORMATS, format_of
from voxtally.formats.text import decode_text, read_bytes
from voxtally.formats.turns import read_turns, write_speakers
from voxtally.formats.write_back import kind_to_write_back, with_verdicts
from voxtally.speaker_results import Speakers
from voxtally.storage.outputs import refuse_overwrite, write_whole
from voxtally.storage.sources import NamedFile, name_of

_SUBTITLES = ("srt", "vtt", "ass")
_NO_NAMES = (
    "no cue names its speaker, and voxtally tells kinds of voice apart, not people. For a verdict on each speaker, "
    "give the output of a diarizer, such as WhisperX with --diarize or pyannote."
)


@click.command()
@click.argument("audio")
@click.argument("turns", required=False)
@click.option(
    "--by",
    type=click.Choice(["speaker", "cue", "label"]),
    help="What a row is.  [default: cue if the turns have text, else speaker]",
)
@click.option(
    "--write-back",
    is_flag=True,
    help="Output TURNS itself with the verdicts added. Implied by an --output of subtitles.",
)
@options.output_format(*ROW_FORMATS)
@options.output
@options.model
@options.of(classify_speakers)
@click.option("--recording", metavar="ID", help="Which recording of TURNS.  [default: the audio's name]")
@click.option("--tier", metavar="NAME", help="The TextGrid tier whose labels name the speakers.")
@options.encoding
@options.one_job
def command(
    audio: str,
    turns: str | None,
    by: str | None,
    write_back: bool,
    output_format: str | None,
    output: str | None,
    recording: str | None,
    tier: str | None,
    encoding: str | None,
    **settings: Any,
) -> None:
    """Judge each speaker and cue that a diarizer or subtitles have marked.

    TURNS is RTTM, SRT, WebVTT, ASS, the JSON of Whisper or WhisperX, a TextGrid, or a table with start, end and
    speaker. Without it, each channel of a call is a speaker. A speaker's verdict is pooled over their turns, and
    overlapping speech is left out. JSON holds everything. Either AUDIO or TURNS may be - for standard input.
    """
    inputs = [audio] if turns is None else [audio, turns]
    source, *marks = batches.sources_of(inputs)
    inputs.append(settings["model"])
    write_back = write_back or (not output_format and format_of(output or "", _SUBTITLES) is not None)
    chosen, name, data, audio_name = None, "", b"", name_of(audio)
    if turns is None:
        options.refuse_unused(["recording", "tier", "encoding"], "without TURNS")
        if write_back:
            raise click.UsageError("There are no TURNS to write the verdicts back into.")
    else:
        name, data = name_of(marks[0]), read_bytes(marks[0])  # type: ignore[arg-type]
        file = NamedFile(name, io.BytesIO(data))
        chosen = read_turns(file, audio_name, recording, encoding, tier=tier, channel=settings["channel"])
        if by in ("speaker", "label") and chosen and not any(turn.speakers for turn in chosen):
            raise FormatError(name, f"{_NO_NAMES} Or judge each cue alone, with --by cue.")

    def judge() -> Speakers:
        result = classify_speakers(source, chosen, progress=monitor.heard, **settings)
        monitor.note(Outcome(audio_name, result))
        if late := sum(judged.turn.start >= result.duration for judged in result.turns):
            monitor.say(f"Warning: {name}: {late} of the turns start after the audio ends, at {result.duration:g} s")
        if chosen == []:
            monitor.say(f"Warning: {name}: it holds no turns, so there is nothing to judge")
        return result

    with batches.Monitor() as monitor:
        if write_back:
            _check_write_back(kind_to_write_back(name, decode_text(name, data, encoding)), output, inputs)
            _write_bytes(with_verdicts(judge(), name, data, encoding), output)
            return
        with batches.open_output(output, inputs) as out:
            output_format = options.choose_format(output_format, output, ROW_FORMATS)
            result = judge()
            write_speakers(result, out, output_format, by, source=audio_name, write=batches.print_rows)
        if output_format == "table" and not by and chosen and not result:
            monitor.say(f"Note: {name}: {_NO_NAMES}")


def _check_write_back(kind: str, output: str | None, inputs: list[str]) -> None:
    options.refuse_unused(["by", "output_format"], "when the verdicts are written back")
    if output is not None and output != "-":
        refuse_overwrite(output, ("/dev/stdin" if path == "-" else path for path in inputs))
        if format_of(output, [kind, "jsonl"] if kind == "json" else [kind]) is None and PurePath(output).suffix:
            raise click.BadParameter(f"the turns keep their format, so end the name in .{kind}.", param_hint="--output")


def _write_bytes(data: bytes, output: str | None) -> None:
    with nullcontext(sys.stdout.buffer) if output is None or output == "-" else write_whole(output, "wb") as file:
        file.write(data)
        file.flush()
