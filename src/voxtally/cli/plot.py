"""`voxtally plot`."""

from pathlib import PurePath
from typing import Any

import click

from voxtally.cli import batches, options
from voxtally.defaults import SEGMENT_CONFIDENCE
from voxtally.storage.outputs import refuse_overwrite


@click.command()
@click.argument("path", metavar="FILE")
@click.option(
    "--output",
    "-o",
    metavar="PICTURE",
    help="A .png, .svg or .pdf file.  [default: FILE's name with .timeline.png, here]",
)
@options.model
@options.confidence(SEGMENT_CONFIDENCE)
@options.min_segment
@options.min_pause
@options.audio_part
@options.one_job
def command(path: str, output: str | None, **settings: Any) -> None:
    """Draw a recording's timeline over its waveform, with the probability and the pitch."""
    from voxtally.cli.pictures import check_picture_name, save_picture
    from voxtally.plots.timeline import plot

    output = output or f"{'stdin' if path == '-' else PurePath(path).name}.timeline.png"
    check_picture_name(output, "--output")
    refuse_overwrite(output, [path, settings["model"]])
    with batches.Monitor() as monitor:
        figure = plot(batches.sources_of([path])[0], progress=monitor.heard, **settings)
    save_picture(figure, output)
