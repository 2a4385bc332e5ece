from typing import Any

import click

from voxtally.cli import batches, options
from voxtally.formats.rows import printable
from voxtally.stats.audit.drawing import EXCERPTS, MOST_EXCERPTS, audit


@click.command()
@click.argument("results", nargs=-1, required=True)
@click.option("--audio", metavar="ARCHIVE", required=True, help="The folder of the recordings.")
@click.option("--output", "-o", metavar="FOLDER", required=True, help="For the excerpts, the page and answers.csv.")
@click.option(
    "--excerpts",
    type=click.IntRange(1, MOST_EXCERPTS),
    help=f"How many in all.  [default: {EXCERPTS}, or as many as the folder has]",
)
@click.option("--seed", type=click.IntRange(min=0), help="The same seed draws the same moments.  [default: 0]")
@options.encoding
@options.one_job
def command(results: tuple[str, ...], **settings: Any) -> None:
    """Draw random moments of an archive to check by ear.

    RESULTS are timelines from segment or from inaSpeechSegmenter. Answer on the page that this writes, or in
    answers.csv. `stats --audit FOLDER` then corrects the share, and gives its margin of error.

    An audit that is already in the folder keeps its excerpts and its answers.
    """
    with batches.Monitor(lambda: None, most_errors=50) as monitor:
        drawn = audit(batches.sources_of(results), on_file=monitor.note, **settings)  # type: ignore[arg-type]
        monitor.close()
        answered = sum(map(bool, drawn.answers.values()))
        click.echo(f"{len(drawn.answers):,} excerpts, of which {answered:,} are answered.")
        click.echo(printable(f"Open {drawn.page} in a browser, or fill in {drawn.answer_file}."))
