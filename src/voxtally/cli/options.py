"""Options that several commands share. Those of the analysis are built from `voxtally.options`."""

import math
import os
import re
from collections.abc import Callable, Collection, Sequence
from pathlib import PurePath
from typing import Any, TypeVar

import click
from click.core import ParameterSource

from voxtally.formats.registry import FORMATS, format_of
from voxtally.options import OPTIONS, Option, options_of

_Command = TypeVar("_Command", bound=Callable[..., Any])
_SIXTIES = re.compile(r"\d+(:[0-5]?\d){1,2}([.,]\d+)?")  # 1:75 is a slip, not 135 s.


class Number(click.FloatRange):
    """A finite number in a range. Click's own range lets NaN through."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        number = float(super().convert(value, param, ctx))
        if not math.isfinite(number):
            self.fail(f"{value} is not a finite number.", param, ctx)
        return number


class Time(Number):
    """Seconds, or a clock time such as 1:30 or 1:02:03.5."""

    def get_metavar(self, param: click.Parameter, ctx: click.Context) -> str:
        return "SECONDS|[H:]M:S"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        try:
            if isinstance(value, str) and ":" in value:
                from voxtally.formats.text import parse_seconds

                value = parse_seconds(value) if _SIXTIES.fullmatch(value) else value
            value = float(value)
        except ValueError:
            self.fail(f"{value} is neither seconds nor a time such as 1:30 or 1:02:03.5.", param, ctx)
        return super().convert(value, param, ctx)


model = click.option("--model", metavar="NAME_OR_FILE", default="default", help="A shipped model or a model file.")
output = click.option("--output", "-o", metavar="PATH", help="Write here, whole or not at all.")
encoding = click.option("--encoding", metavar="NAME", help="Of a text file that is not Unicode, such as cp1251.")
# For commands that always use one core, so that a script can pass --jobs to any command.
one_job = click.option("--jobs", "-j", type=click.IntRange(min=1), expose_value=False, hidden=True)


def flag_of(argument: str) -> str:
    return f"--{argument.removeprefix('output_').replace('_', '-')}"


def stack(*decorators: Callable[[Any], Any]) -> Callable[[_Command], _Command]:
    def decorate(command: _Command) -> _Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def of(call: Callable[..., Any]) -> Callable[[_Command], _Command]:
    """A flag for each option that the library's call takes."""
    return stack(*map(_flag, options_of(call)))


def _not_before_start(ctx: click.Context, param: click.Parameter, end: float | None) -> float | None:
    if end is not None and end <= ctx.params["start"]:
        raise click.BadParameter("it must be later than --start.")
    return end


def _quieten_dask(ctx: click.Context, param: click.Parameter, scheduler: str | None) -> str | None:
    if scheduler:  # Dask logs a traceback for each failure that the command goes on to report in a line.
        os.environ.setdefault("DASK_LOGGING", repr({"distributed": "critical", "distributed.client": "critical"}))
    return scheduler


_PARTICULARS: dict[str, dict[str, Any]] = {
    "start": {"is_eager": True},
    "end": {"callback": _not_before_start},
    "scheduler": {"callback": _quieten_dask, "metavar": "ADDRESS"},
}


def _flag(option: Option) -> Callable[[_Command], _Command]:
    names = [flag_of(option.name), *["-j"] * (option.name == "jobs")]
    ranged: Any = Time if option.name in ("start", "end") else {float: Number, int: click.IntRange}.get(option.kind)
    kind = {"type": ranged(option.low, option.high)} if ranged else {"is_flag": option.kind is bool}
    return click.option(*names, default=option.default, help=option.help, **kind, **_PARTICULARS.get(option.name, {}))


jobs: Callable[[Any], Any] = _flag(OPTIONS["jobs"])


def output_format(*choices: str, usual: str = "") -> Callable[[_Command], _Command]:
    """`--format`, passed as `output_format`. It is None unless given."""
    kind = click.Choice(choices, case_sensitive=False)
    help_text = f"[default: by the ending of --output, else {usual or choices[0]}]"
    return click.option("--format", "-f", "output_format", type=kind, help=help_text)


def choose_format(output_format: str | None, output: str | None, choices: Sequence[str]) -> str:
    """The format asked for, else that of the output's ending. The first choice is for plain text, or no ending."""
    if chosen := output_format or format_of(output or "", choices):
        return chosen
    if (ending := PurePath(output or "").suffix.lower()) not in ("", ".txt"):
        known = ", ".join(dict.fromkeys(FORMATS[name].endings[0] for name in choices if FORMATS[name].endings))
        raise click.BadParameter(f"{ending} is none of {known}. Choose one, or give --format.", param_hint="--output")
    return choices[0]


def refuse_unused(names: Collection[str], why: str) -> None:
    """Raise if one of these options was given, since it would have no effect."""
    context = click.get_current_context()
    for parameter in context.command.params:
        if parameter.name in names and context.get_parameter_source(parameter.name) != ParameterSource.DEFAULT:
            raise click.UsageError(f"{parameter.opts[0]} does not apply {why}.")


manifest = stack(
    click.option("--audio-column", metavar="NAME", help="[default: audio_filepath, path, audio or file]"),
    click.option("--speaker-column", metavar="NAME", help="[default: client_id, speaker or speaker_id]"),
    click.option("--audio-root", metavar="FOLDER", help="Where relative paths start.  [default: beside the manifest]"),
    encoding,
)
