from dataclasses import replace
from typing import Any

import click

from voxtally.batch.jobs import Outcome
from voxtally.cli import batches, options
from voxtally.formats.registry import ROW_FORMATS, write_rows
from voxtally.stats.report import DEFAULT_TITLE, render_report
from voxtally.stats.totals import tally
from voxtally.storage import locations
from voxtally.storage.outputs import refuse_overwrite

_FORMATS = (*ROW_FORMATS, "html")


@click.command()
@click.argument("results", nargs=-1, required=True)
@click.option(
    "--by",
    metavar="GROUP",
    multiple=True,
    help="recording, folder, folder:N, hour, day, weekday, month, year, or a column. Repeat it, or use commas.",
)
@click.option("--metadata", metavar="TABLE", help="A CSV file with a path column, and more columns to group by.")
@click.option("--time-pattern", metavar="PATTERN", help="How paths spell their start time, such as %Y-%m-%d/%H%M.")
@options.output_format(*_FORMATS)
@options.output
@click.option("--title", default=DEFAULT_TITLE, help="Of the HTML report.")
@options.encoding
def command(
    results: tuple[str, ...],
    by: tuple[str, ...],
    output_format: str | None,
    output: str | None,
    title: str,
    **settings: Any,
) -> None:
    """Add up speaking time and the female share, by group.

    RESULTS are files or folders from segment, classify or label, or from inaSpeechSegmenter.
    The share is female / (female + male), summed from seconds. Undecided time stands beside it.
    """
    output_format = options.choose_format(output_format, output, _FORMATS)
    groups = [name.strip() for names in by for name in names.split(",") if name.strip()]
    paths = ["/dev/stdin" if path == "-" else path for path in results]

    def note(outcome: Outcome[None]) -> None:
        if output and outcome.error is None:
            refuse_overwrite(output, [outcome.path])
        # An earlier tally under the output's name is no result, and no failure either.
        if not (output and locations.absolute(output) == locations.absolute(outcome.path)):
            monitor.note(outcome)

    inputs = [*paths, *filter(None, [settings["metadata"]])]
    with batches.Monitor(lambda: None, most_errors=50) as monitor, batches.open_output(output, inputs) as file:
        found = tally(paths, groups, on_file=note, **settings)
        monitor.close()
        if found.errors and not (found.total.recordings or found.total.failed):
            raise click.exceptions.Exit(1)
        if output_format == "html":
            file.write(render_report(found, title))
        elif output_format == "table":
            shown = [*found.groups, replace(found.total, key=("all",))] if groups else [found.total]
            short = {column: column.removesuffix("_seconds") for column in found.columns}
            rows = ({short[column]: value for column, value in row.items()} for row in found.rows(shown))
            write_rows(rows, list(short.values()), file)
            file.write("\nTimes are in seconds. The labels say how voices sound, and children tend to sound female.\n")
        else:
            write_rows(found.rows(), found.columns, file, output_format)
