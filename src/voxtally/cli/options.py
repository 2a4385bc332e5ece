"""Options that several commands share."""

import math
from collections.abc import Callable, Collection
from typing import Any, TypeVar

import click
from click.core import ParameterSource

from voxtally.defaults import LONGEST_MINIMUM, MIN_PAUSE, MIN_SEGMENT

_Command = TypeVar("_Command", bound=Callable[..., Any])


class Number(click.FloatRange):
    """A finite number in a range. Click's own range lets NaN through."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        number = float(super().convert(value, param, ctx))
        if not math.isfinite(number):
            self.fail(f"{value} is not a finite number.", param, ctx)
        return number


model = click.option("--model", metavar="NAME_OR_FILE", default="default", help="A shipped model or a model file.")
output = click.option("--output", "-o", metavar="PATH", help="Write here, whole or not at all.")
jobs = click.option("--jobs", "-j", type=click.IntRange(min=1), help="Cores to use.  [default: all]")
# For commands that always use one core, so that a script can pass --jobs to any command.
one_job = click.option("--jobs", "-j", type=click.IntRange(min=1), expose_value=False, hidden=True)
track = click.option("--track", type=click.IntRange(min=0), default=0, help="Audio track, counted from 0.")
min_segment = click.option(
    "--min-segment", type=Number(0, LONGEST_MINIMUM), default=MIN_SEGMENT, help="Shortest segment, in seconds."
)
min_pause = click.option(
    "--min-pause", type=Number(0, LONGEST_MINIMUM), default=MIN_PAUSE, help="Shortest pause that splits speech."
)


def output_format(*choices: str) -> Callable[[_Command], _Command]:
    """`--format`, passed as `output_format`. It is None unless given."""
    kind = click.Choice(choices, case_sensitive=False)
    help_text = f"[default: by the ending of --output, else {choices[0]}]"
    return click.option("--format", "-f", "output_format", type=kind, help=help_text)


def confidence(default: float) -> Callable[[_Command], _Command]:
    return click.option("--confidence", type=Number(0.5, 1), default=default, help="Below this, say unsure.")


def _not_before_start(ctx: click.Context, param: click.Parameter, end: float | None) -> float | None:
    if end is not None and end <= ctx.params["start"]:
        raise click.BadParameter("it must be later than --start.")
    return end


def audio_part(command: _Command) -> _Command:
    """`--start`, `--end` and `--track`."""
    start = click.option("--start", type=Number(min=0), default=0.0, is_eager=True, help="Begin at this second.")
    end = click.option("--end", type=Number(min=0), callback=_not_before_start, help="Stop at this second.")
    return start(end(track(command)))


def refuse_unused(names: Collection[str], why: str) -> None:
    """Raise if one of these options was given, since it would have no effect."""
    context = click.get_current_context()
    for parameter in context.command.params:
        if parameter.name in names and context.get_parameter_source(parameter.name) != ParameterSource.DEFAULT:
            raise click.UsageError(f"{parameter.opts[0]} does not apply {why}.")
