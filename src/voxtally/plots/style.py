"""The look that all pictures share, and saving them."""

import io
import os
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from voxtally.errors import FormatError
from voxtally.formats.registry import PICTURE_FORMATS, format_of
from voxtally.formats.rows import printable
from voxtally.results import LABELS
from voxtally.storage.locations import StrPath
from voxtally.storage.outputs import write_whole

COLOURS = {name: label.colour for name, label in LABELS.items()}
INK, FAINT, GRID = "#22272e", "#667079", "#e6e9ec"
_UNDATED = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}
_LONGEST_TITLE = 110


def new_figure(width: float, height: float, title: str = "") -> Figure:
    figure = Figure((width, height), dpi=130, layout="constrained", facecolor="white")
    if title:
        figure.suptitle(shortened(title, _LONGEST_TITLE), x=0.01, ha="left", size=12, color=INK, parse_math=False)
    return figure


def shortened(text: str, length: int) -> str:
    text = printable(text)
    return text if len(text) <= length else f"\N{HORIZONTAL ELLIPSIS}{text[1 - length :]}"


def tidy(axes: Axes, xlabel: str = "", ylabel: str = "", title: str = "") -> Axes:
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(FAINT)
    axes.tick_params(colors=FAINT, labelsize=9)
    axes.grid(color=GRID, linewidth=0.8)
    axes.set_axisbelow(True)
    axes.set_xlabel(xlabel, color=INK, size=9.5)
    axes.set_ylabel(ylabel, color=INK, size=9.5)
    axes.set_title(shortened(title, _LONGEST_TITLE), loc="left", color=INK, size=10.5, parse_math=False)
    return axes


def picture_format(path: StrPath) -> str:
    if (ending := format_of(path, PICTURE_FORMATS)) is None:
        raise FormatError(os.fspath(path), "a picture's name must end in .png, .svg or .pdf")
    return ending


def render(figure: Figure, ending: str, **options: Any) -> bytes:
    picture = io.BytesIO()
    figure.savefig(picture, format=ending, metadata=_UNDATED[ending], **options)
    return picture.getvalue()


def save_figure(figure: Figure, path: StrPath) -> None:
    """Write a PNG, SVG or PDF file, whole or not at all."""
    picture = render(figure, picture_format(path))
    with write_whole(path, "wb") as file:
        file.write(picture)
