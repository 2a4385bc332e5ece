"""`voxtally evaluate`."""

from typing import Any

import click

from voxtally.cli import batches, labelled, options
from voxtally.evaluation.evaluate import evaluate
from voxtally.formats.rows import printable, write_document
from voxtally.storage.outputs import refuse_overwrite

_FORMATS = ("text", "json", "html")


@click.command()
@click.argument("data")
@options.output_format(*_FORMATS)
@options.output
@options.model
@click.option("--by", metavar="COLUMN", multiple=True, help="Split the scores by this column. Give it again for more.")
@click.option("--reference", metavar="FILE", help="The timeline of one recording.  [default: the one beside it]")
@click.option("--tier", metavar="NAME", help="The TextGrid tier that holds the labels.")
@labelled.columns
@options.of(evaluate)
def command(data: str, output_format: str | None, output: str | None, **settings: Any) -> None:
    """Score a model on labelled clips, or on recordings with reference timelines.

    For clips, DATA is as for `voxtally train`. For timelines, it is a recording, a folder, or a table with a column
    path and no labels; each timeline lies beside its recording under the same name, or is named in a column timeline.
    """
    output_format = options.choose_format(output_format, output, _FORMATS)
    if output_format == "html":  # A missing extra shows before the work.
        import voxtally.cli.pictures  # noqa: F401
        from voxtally.evaluation.html import html_report
    with batches.open_output(output, [data, settings["model"]]) as file:
        with labelled.Stages() as progress:
            evaluation = evaluate(data, progress=progress, **settings)
        if output:
            refuse_overwrite(output, evaluation.inputs)
        if output_format == "html":
            file.write(html_report(evaluation))
        elif output_format == "json":
            write_document(evaluation.to_document(), file)
        else:
            file.write(f"{printable(evaluation.heading)}: {evaluation.method}\n")
            labelled.write_tables(evaluation.tables(), file)
    for problem in evaluation.problems:
        click.echo(f"Error: {problem}", err=True)
    if evaluation.problems:
        raise click.exceptions.Exit(1)
