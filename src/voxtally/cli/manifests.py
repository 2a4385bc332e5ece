"""What the commands that read a manifest share."""

import sys
from collections.abc import Callable, Sequence
from typing import IO, Any

import click

from voxtally.cli import options
from voxtally.datasets.spellings import answers_with
from voxtally.errors import Failure
from voxtally.formats.rows import printable
from voxtally.storage.outputs import refuse_overwrite
from voxtally.storage.sources import NamedFile


def checked_by(parse: Callable[[Any], object]) -> Callable[[click.Context, click.Parameter, Any], Any]:
    """An option's callback, which turns the library's ValueError into a usage error."""

    def check(ctx: click.Context, param: click.Parameter, value: Any) -> Any:
        try:
            parse(value)
        except ValueError as error:
            raise click.BadParameter(str(error)) from None
        return value

    return check


layout = options.stack(
    options.manifest,
    click.option(
        "--gender-map",
        metavar="PAIRS",
        callback=checked_by(answers_with),
        help="What declared values mean, as in 0=female,1=male.",
    ),
    click.option(
        "--channel-column", metavar="NAME", help="[default: channel_selector, or channel unless it names stations]"
    ),
)


def source_of(argument: str, output: str | None = None) -> str | NamedFile:
    if argument != "-":
        return argument
    if output:
        refuse_overwrite(output, ["/dev/stdin"])
    return NamedFile("standard input", sys.stdin.buffer)


def target_of(output: str | None, output_format: str | None) -> str | IO[str]:
    if output is not None and output != "-":
        return output
    if output_format == "parquet" and sys.stdout.isatty():
        raise click.UsageError("The parquet format is not for a terminal. Give --output FILE.parquet.")
    return sys.stdout


def fail_on(problems: Sequence[str]) -> None:
    for problem in problems:
        text = problem.exception.message(options.flag_of) if isinstance(problem, Failure) else problem
        click.echo(f"Error: {printable(text)}", err=True)
    if problems:
        raise click.exceptions.Exit(1)
