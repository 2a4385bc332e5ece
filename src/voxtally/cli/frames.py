from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import click

from voxtally import api
from voxtally.analysis.pipeline import Pipeline
from voxtally.audio.reader import Audio
from voxtally.cli import batches, options
from voxtally.formats.registry import ROW_FORMATS
from voxtally.models.base import STEP_SECONDS
from voxtally.options import Part


@click.command()
@click.argument("path", metavar="FILE")
@options.output_format(*ROW_FORMATS)
@options.output
@options.model
@options.of(api.frames)
@options.one_job
def command(path: str, output_format: str | None, output: str | None, model: str, **part: Any) -> None:
    """Print the unsmoothed probabilities of every 40 ms.

    female, male, music and noise sum to 1, and child is the part of that speech which sounds like a child's.
    level is in dB below full scale, and pitch is in Hz.
    """
    output_format = options.choose_format(output_format, output, ROW_FORMATS)
    with batches.Monitor() as monitor, batches.open_output(output, [path, model]) as file:
        audio = Audio(batches.sources_of([path])[0], part=Part(**part), progress=monitor.heard)
        pipeline = Pipeline(model)
        batches.print_rows(_rows(pipeline, audio), pipeline.join([]).columns, file, output_format)


def _rows(pipeline: Pipeline, audio: Audio) -> Iterator[dict[str, float | None]]:
    count = 0
    for frames in pipeline.frames(audio):
        yield from replace(frames, start=audio.part.start + count * STEP_SECONDS).rows()
        count += len(frames)
