import os
import sys
from typing import Any

import click

from voxtally.batch.jobs import Outcome
from voxtally.cli import batches, options
from voxtally.datasets.labelling import MANIFEST_FORMATS, label_manifest
from voxtally.datasets.summary import REVIEW_COLUMNS, SUMMARY_COLUMNS
from voxtally.datasets.verdicts import JudgedEntry
from voxtally.formats.registry import write_rows

_SHOWN = 10  # Errors and disagreements. The output and the review list hold them all.


@click.command()
@click.argument("manifest")
@options.output
@options.output_format(*MANIFEST_FORMATS, usual="the manifest's own")
@click.option("--by-speaker", is_flag=True, help="Add each speaker's verdict, pooled over their clips.")
@click.option("--review", metavar="FILE", help="List the confident disagreements with declared labels, as CSV.")
@click.option("--declared-column", metavar="NAME", help="[default: gender, sex, label or class]")
@options.manifest
@options.model
@options.of(label_manifest)
def command(manifest: str, output: str | None, **settings: Any) -> None:
    """Add result columns to a Common Voice TSV, a CSV file, NeMo JSON lines or a Kaldi directory.

    Every row stays, in order, with every declared value. A command in a wav.scp is never run.
    With --output, a run that was stopped resumes when the same command is run again.
    """
    shown: list[dict[str, Any]] = []

    def keep_surest(listed: dict[str, Any]) -> None:
        ranked = sorted([*shown, listed], key=lambda one: (-one["clips"], -abs(one["female_probability"] - 0.5)))
        shown[:] = ranked[:_SHOWN]

    def note(row: JudgedEntry) -> None:
        monitor.note(Outcome(row.entry.audio, row.verdict, row.error))

    with batches.Monitor(lambda: _count_lines(manifest), "row", most_errors=_SHOWN) as monitor:
        target = sys.stdout if output in (None, "-") else output
        source = "/dev/stdin" if manifest == "-" else manifest
        summary = label_manifest(source, target or "", on_row=note, on_disagreement=keep_surest, **settings)
        sys.stdout.flush()
        monitor.close()
        write_rows(summary.table(), SUMMARY_COLUMNS[: None if settings["by_speaker"] else -1], sys.stderr)
        if shown:
            advice = "" if settings["review"] else " --review FILE lists them all."
            click.echo(f"\nConfident disagreements with declared labels: {summary.disagreements:,}.{advice}", err=True)
            columns = [column for column in REVIEW_COLUMNS if any(one[column] not in (None, "") for one in shown)]
            write_rows(shown, columns, sys.stderr)


def _count_lines(manifest: str) -> int | None:
    """Near enough to the number of rows for a progress bar."""
    places = (manifest, os.path.join(manifest, "segments"), os.path.join(manifest, "wav.scp"))
    for path in filter(os.path.isfile, places):
        with open(path, "rb") as file:
            return sum(block.count(b"\n") for block in iter(lambda: file.read(1 << 20), b""))
    return None
