import os
import sys
from typing import Any

import click

from voxtally.batch.jobs import Outcome
from voxtally.cli import batches, manifests, options
from voxtally.datasets.labelling import label_manifest
from voxtally.datasets.outputs import MANIFEST_FORMATS
from voxtally.datasets.review import REVIEW_COLUMNS
from voxtally.datasets.summary import SUMMARY_COLUMNS
from voxtally.datasets.verdicts import JudgedEntry
from voxtally.formats import parquet
from voxtally.formats.registry import write_rows
from voxtally.formats.rows import printable

_SHOWN = 10  # Errors and disagreements. The output and the review list hold them all.


@click.command()
@click.argument("manifest")
@options.output
@options.output_format(*MANIFEST_FORMATS, usual="the manifest's own")
@click.option("--by-speaker", is_flag=True, help="Add each speaker's verdict, pooled over their clips.")
@click.option("--review", metavar="FILE", help="List the confident disagreements with declared labels.")
@click.option("--speakers", metavar="FILE", help="Write a row for each speaker. This implies --by-speaker.")
@click.option("--declared-column", metavar="NAME", help="[default: gender, sex, label or class]")
@manifests.layout
@options.model
@options.of(label_manifest)
def command(manifest: str, output: str | None, **settings: Any) -> None:
    """Add result columns to a data set's manifest.

    MANIFEST is a Common Voice TSV, a CSV file, NeMo JSON lines, Parquet, a Kaldi directory or a Hugging Face audio
    folder, or - for standard input. Every row stays, in order, with every declared value. A command in a wav.scp
    is never run. With --output, a run that was stopped resumes when the same command is run again.
    """
    shown: list[dict[str, Any]] = []

    def keep_surest(listed: dict[str, Any]) -> None:
        if len(shown) < _SHOWN:
            shown.append(listed)

    def note(row: JudgedEntry) -> None:
        monitor.note(Outcome(row.entry.path, row.verdict, row.error))

    with batches.Monitor(lambda: _count_lines(manifest), "row", most_errors=_SHOWN) as monitor:
        source, target = manifests.source_of(manifest, output), manifests.target_of(output, settings["output_format"])
        summary = label_manifest(source, target, on_row=note, on_disagreement=keep_surest, **settings)
        sys.stdout.flush()
        monitor.close()
        write_rows(summary.table(), SUMMARY_COLUMNS[: None if summary.speakers else -1], sys.stderr)
        if summary.unknown_values:
            values = ", ".join(repr(value[:40]) for value in summary.unknown_values)
            advice = f"These declared values were not checked: {values}. --gender-map says what they mean."
            click.echo(f"\n{printable(advice)}", err=True)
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
            if file.peek().startswith((b"\x1f\x8b", parquet.SIGNATURE)):
                return None
            return sum(block.count(b"\n") for block in iter(lambda: file.read(1 << 20), b""))
    return None
