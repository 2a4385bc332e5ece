import math
from collections.abc import Iterator
from typing import Any

import click

from voxtally import api
from voxtally.analysis.pipeline import Pipeline
from voxtally.audio.reader import Audio
from voxtally.cli import batches, options
from voxtally.formats.registry import ROW_FORMATS
from voxtally.models.base import STEP_SECONDS
from voxtally.options import Part

_COLUMNS = ("female", "male", "music", "noise", "level", "pitch")
_DECIMALS = {"level": 1, "pitch": 1}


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
        other_voices = pipeline.model.classes.voices[1:]
        batches.print_rows(_rows(pipeline, audio), ("time", *_COLUMNS, *other_voices), file, output_format)


def _rows(pipeline: Pipeline, audio: Audio) -> Iterator[dict[str, float | None]]:
    count = 0
    for frames in pipeline.frames(audio):
        curves = {name: getattr(frames, name) for name in _COLUMNS}
        curves |= {name: frames.probability(name) for name in frames.classes.voices[1:]}
        columns = [curve.astype(float).round(_DECIMALS.get(name, 4)).tolist() for name, curve in curves.items()]
        for values in zip(*columns, strict=True):
            row = {name: None if math.isnan(value) else value for name, value in zip(curves, values, strict=True)}
            yield {"time": round(audio.part.start + count * STEP_SECONDS, 3), **row}
            count += 1
