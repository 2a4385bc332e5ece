import math
from collections.abc import Iterator
from typing import Any

import click

from voxtally.analysis.frames import iter_frames
from voxtally.analysis.windows import iter_windows
from voxtally.audio import Audio
from voxtally.cli import batches, options
from voxtally.formats.rows import ROW_FORMATS, write_rows
from voxtally.models.base import STEP_SECONDS, Model
from voxtally.models.loading import load_model

_DECIMALS = {"female": 4, "male": 4, "music": 4, "noise": 4, "level": 1, "pitch": 1}


@click.command()
@click.argument("path", metavar="FILE")
@options.output_format(*ROW_FORMATS)
@options.output
@options.model
@options.audio_part
@options.one_job
def command(path: str, output_format: str | None, output: str | None, model: str, **part: Any) -> None:
    """Print the unsmoothed probabilities of every 40 ms.

    female, male, music and noise sum to 1. level is in dB below full scale, and pitch is in Hz.
    """
    with batches.Monitor() as monitor, batches.open_output(output, [path, model]) as file:
        audio = Audio(batches.sources_of([path])[0], progress=monitor.heard, **part)
        output_format = batches.choose_format(output_format, output, ROW_FORMATS)
        write_rows(_rows(audio, load_model(model)), ("time", *_DECIMALS), file, output_format)


def _rows(audio: Audio, model: Model) -> Iterator[dict[str, float | None]]:
    count = 0
    for frames in iter_frames(iter_windows(audio), model):
        columns = [getattr(frames, name).astype(float).round(places).tolist() for name, places in _DECIMALS.items()]
        for values in zip(*columns, strict=True):
            row = {name: None if math.isnan(value) else value for name, value in zip(_DECIMALS, values, strict=True)}
            yield {"time": round(audio.start + count * STEP_SECONDS, 3), **row}
            count += 1
