"""What the commands that draw share."""

import warnings

import click
from matplotlib.figure import Figure

from voxtally.formats.rows import printable
from voxtally.plots.style import save_figure

# A name in a script that the font lacks is drawn as boxes, which needs no warning for each letter.
warnings.filterwarnings("ignore", "Glyph .* missing from font|Matplotlib currently does not support")


def save_picture(figure: Figure, path: str) -> None:
    save_figure(figure, path)
    click.echo(printable(f"Wrote {path}"), err=True)
