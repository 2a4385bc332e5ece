"""What the commands that draw share."""

import warnings

import click
from matplotlib.figure import Figure

from voxtally.errors import FormatError
from voxtally.formats.rows import printable
from voxtally.plots.style import picture_format, save_figure

# A name in a script that the font lacks is drawn as boxes, which needs no warning for each letter.
warnings.filterwarnings("ignore", "Glyph .* missing from font|Matplotlib currently does not support")


def check_picture_name(path: str, option: str) -> None:
    try:
        picture_format(path)
    except FormatError as error:
        raise click.BadParameter(str(error), param_hint=option) from None


def save_picture(figure: Figure, path: str) -> None:
    save_figure(figure, path)
    click.echo(printable(f"Wrote {path}"), err=True)
