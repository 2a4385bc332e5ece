"""`voxtally evaluate`."""

from typing import Any

import click

from voxtally.cli import batches, labelled, manifests, options
from voxtally.datasets.outputs import check_targets
from voxtally.evaluation.evaluate import evaluate
from voxtally.formats.rows import printable, write_document
from voxtally.storage.outputs import refuse_overwrite

_FORMATS = ("text", "json", "html")


@click.command()
@click.argument("data")
@options.output_format(*_FORMATS)
@options.output
@click.option(
    "--model", metavar="NAME_OR_FILE", multiple=True, help="Give it again to compare models.  [default: default]"
)
@click.option("--timelines", metavar="FILE_OR_FOLDER", multiple=True, help="Score these stored timelines.")
@click.option("--predictions", metavar="FILE", help="Write each clip's prediction, or each recording's scores.")
@click.option("--by", metavar="COLUMN", multiple=True, help="Split the scores by this column. Give it again for more.")
@click.option(
    "--reference",
    metavar="PATH",
    help="One recording's timeline, a folder of them, or their ending.  [default: beside the audio]",
)
@click.option("--tier", metavar="NAME", help="The TextGrid tier that holds the labels.")
@labelled.columns
@options.of(evaluate)
def command(data: str, output_format: str | None, output: str | None, **settings: Any) -> None:
    """Score a model on labelled clips, or on recordings with reference timelines.

    For clips, DATA is as for `voxtally train`. For timelines, it is a recording, a folder, or a table with a column
    path and no labels; each timeline lies beside its recording under the same name, or is named in a column timeline.

    With several of --model and --timelines, each is compared with the first, on the same rows.
    """
    output_format = options.choose_format(output_format, output, _FORMATS)
    if output_format == "html":  # A missing extra shows before the work.
        import voxtally.cli.pictures  # noqa: F401
        from voxtally.evaluation.html import html_report
    check_targets([output, settings["predictions"]], [])
    with batches.open_output(output, [data, *settings["model"]]) as file:
        with labelled.Stages() as progress:
            evaluation = evaluate(manifests.source_of(data), progress=progress, **settings)
        if output:
            refuse_overwrite(output, evaluation.inputs)
        if output_format == "html":
            file.write(html_report(evaluation))
        elif output_format == "json":
            write_document(evaluation.to_document(), file)
        else:
            file.write(f"{printable(evaluation.heading)}: {evaluation.method}\n")
            labelled.write_tables(evaluation.tables(), file)
    manifests.fail_on(evaluation.problems)
