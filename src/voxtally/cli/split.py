"""`voxtally split`."""

import sys
from typing import Any

import click

from voxtally.cli import manifests, options
from voxtally.datasets.outputs import MANIFEST_FORMATS
from voxtally.datasets.splitting import SPLIT_COLUMNS, shares_of, split_manifest
from voxtally.formats.registry import write_rows

_POSITIVE = options.Number(0, min_open=True)


@click.command()
@click.argument("manifest")
@click.option("--output", "-o", metavar="PATH", help="A file, or a folder that gets a file for each split.")
@options.output_format(*MANIFEST_FORMATS, usual="the manifest's own")
@click.option(
    "--splits",
    metavar="SHARES",
    callback=manifests.checked_by(shares_of),
    help="Shares of the hours, as in train=80,validation=10,test=10.",
)
@click.option("--label", "labels", metavar="LABEL", multiple=True, help="Keep this label. Give it again for more.")
@click.option("--balance", is_flag=True, help="Give each label the same hours. By default, female and male.")
@click.option("--hours", type=_POSITIVE, help="The most to keep in all.")
@click.option("--max-speaker-minutes", type=_POSITIVE, help="The most to keep of one speaker.")
@click.option("--max-speaker-clips", type=click.IntRange(1), help="The most to keep of one speaker.")
@click.option("--seed", type=click.IntRange(0), default=0, help="Decides every random choice.")
@click.option("--label-column", metavar="NAME", help="[default: the declared gender, or else the voice's label]")
@manifests.layout
@options.of(split_manifest)
def command(manifest: str, output: str | None, **settings: Any) -> None:
    """Make a subset or a split of a data set, with no speaker in two splits.

    MANIFEST is any that `voxtally label` reads or writes. The rows that are kept stay as they are, and in order.
    """
    summary = split_manifest(
        manifests.source_of(manifest, output), manifests.target_of(output, settings["output_format"]), **settings
    )
    sys.stdout.flush()
    write_rows(summary.rows(), SPLIT_COLUMNS, sys.stderr)
    if not summary.names_speakers:
        click.echo("Note: No speakers are named, so each file counted as one.", err=True)
    manifests.fail_on(summary.problems)
