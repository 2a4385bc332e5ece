import textwrap
from dataclasses import replace
from typing import IO, Any

import click

from voxtally.batch.jobs import Outcome
from voxtally.cli import batches, options
from voxtally.formats.registry import ROW_FORMATS, write_rows
from voxtally.formats.rows import printable
from voxtally.stats import statements
from voxtally.stats.audit.folder import ANSWER_FILE, PAGE, PLAN
from voxtally.stats.dates import DATE_ORDERS
from voxtally.stats.figures import Group, Tally
from voxtally.stats.report import DEFAULT_TITLE, render_report
from voxtally.stats.schedules import SCHEDULE_TIMES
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
    help="recording, folder, folder:N, hour, day, weekday, week, month, year, or a column. Repeat it, or use commas.",
)
@click.option("--audit", metavar="FOLDER", help="Correct the share by the answers of this audit.")
@click.option("--metadata", metavar="TABLE", help="CSV or .xlsx with a path column, and more columns to group by.")
@click.option("--time-pattern", metavar="PATTERN", help="How paths spell their start time, such as %Y-%m-%d/%H%M.")
@click.option("--date-order", type=click.Choice(DATE_ORDERS), help="Of the metadata's dates, if several orders fit.")
@click.option("--start-time", metavar="HH:MM", help="When recordings begin whose date alone is known.")
@click.option(
    "--schedule-times",
    type=click.Choice(SCHEDULE_TIMES),
    help="A start or end of 0:30 in the metadata is a time of day, half an hour in, or half a minute in.",
)
@options.output_format(*_FORMATS)
@options.output
@click.option("--title", default=DEFAULT_TITLE, help="Of the HTML report.")
@options.encoding
@options.one_job
def command(
    results: tuple[str, ...],
    by: tuple[str, ...],
    output_format: str | None,
    output: str | None,
    title: str,
    **settings: Any,
) -> None:
    """Add up speaking time and the female share, by group.

    RESULTS are files or folders from segment, classify, label or speakers, or from inaSpeechSegmenter.
    The share is female / (female + male), summed from seconds. Undecided and missing time stand beside it.
    """
    output_format = options.choose_format(output_format, output, _FORMATS)
    groups = [name.strip() for names in by for name in names.split(",") if name.strip()]
    inputs = [*results, *filter(None, [settings["metadata"]])]
    if audit := settings["audit"]:
        inputs += [audit, *(locations.join(audit, name) for name in (ANSWER_FILE, PLAN, PAGE))]

    def note(outcome: Outcome[None]) -> None:
        if output:
            refuse_overwrite(output, [outcome.path])
        monitor.note(outcome)

    with batches.Monitor(lambda: None, most_errors=50) as monitor, batches.open_output(output, inputs) as file:
        found = tally(batches.sources_of(results), groups, on_file=note, **settings)  # type: ignore[arg-type]
        monitor.close()
        if found.errors and not (found.total.recordings or found.total.failed):
            raise click.exceptions.Exit(1)
        if output_format == "html":
            file.write(render_report(found, title))
        elif output_format == "table":
            _write_table(found, file)
        else:
            batches.print_rows(found.rows(), found.columns, file, output_format)
        if found.total.missing_seconds != 0 and (output or output_format != "table"):
            monitor.say(statements.missing(found.total))


def _write_table(found: Tally, file: IO[str]) -> None:
    """What does not fit a terminal's width is said in sentences below."""
    shown = [*found.groups, replace(found.total, key=("all",))] if found.by else [found.total]
    rows = [_short_row(row, group, found) for row, group in zip(found.rows(shown), shown, strict=True)]
    write_rows(rows, list(rows[0]), file)
    audit, conversation = found.total.audit, found.total.conversation
    if conversation:
        file.write("\n")
        talks = [
            {**dict(zip(found.by, group.key, strict=False)), **row}
            for group in shown
            for row in (group.conversation.rows() if group.conversation else [])
        ]
        write_rows(talks, [*found.by, *conversation.rows()[0]], file)
    paragraphs = [
        statements.talk_overs(conversation) if conversation else "",
        statements.missing(found.total),
        " ".join(statements.accuracy(found)),
        " ".join(statements.error_rates(audit) if audit else []),
        "Times are in seconds. The labels say how voices sound, not who someone is.",
    ]
    file.write("\n" + "".join(f"{textwrap.fill(printable(text), 100)}\n" for text in paragraphs if text))


def _short_row(row: dict[str, Any], group: Group, found: Tally) -> dict[str, Any]:
    short = {name: row.get(name) for name in found.by}
    short |= {label: group.seconds[label] for label in ("female", "male")} | {"female_share": group.female_share}
    if group.audit:
        interval = None if group.audited_share is None else statements.interval(group)
        short |= {"audited_share": group.audited_share, "95% interval": interval, "answers": group.audit.answers}
    short |= {"recordings": group.recordings, "missing": group.missing_recordings}
    if found.total.missing_seconds != 0:
        short["missing_seconds"] = "unknown" if group.missing_seconds is None else group.missing_seconds
    others = {label: seconds for label, seconds in group.seconds.items() if label not in short}
    return short | {"unsure_share": group.unsure_share} | others
