"""`voxtally plot`."""

from typing import Any

import click

from voxtally.api import plot
from voxtally.cli import batches, options
from voxtally.formats.registry import PICTURE_FORMATS, format_of
from voxtally.storage.locations import steps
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
@options.of(plot)
@options.one_job
def command(path: str, output: str | None, **settings: Any) -> None:
    """Draw a recording's timeline over its waveform, with the probability and the pitch."""
    from voxtally.cli.pictures import save_picture

    output = output or f"{'stdin' if path == '-' else ''.join(steps(path)[-1:])}.timeline.png"
    if not format_of(output, PICTURE_FORMATS):
        raise click.BadParameter("a picture's name must end in .png, .svg or .pdf", param_hint="--output")
    refuse_overwrite(output, [path, settings["model"]])
    with batches.Monitor() as monitor:
        figure = plot(batches.sources_of([path])[0], progress=monitor.heard, **settings)
    save_picture(figure, output)
