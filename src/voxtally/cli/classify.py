from contextlib import closing
from typing import Any

import click

from voxtally.batch.api import classify_many
from voxtally.batch.jobs import Outcome
from voxtally.batch.records import checkpoints_for
from voxtally.cli import batches, options
from voxtally.formats.registry import ROW_FORMATS
from voxtally.results import Clip

_COLUMNS = ("path", "label", "female_probability", "speech_seconds", "duration", "median_f0", "error")


@click.command()
@batches.inputs
@options.output_format(*ROW_FORMATS)
@options.output
@options.model
@options.of(classify_many)
def command(paths: tuple[str, ...], output_format: str | None, output: str | None, **settings: Any) -> None:
    """Tell whether the voice in each clip sounds female or male.

    A label is female, male, child, unsure, mixed (women and men clearly speak) or no_speech.
    Give - to read standard input. With --output, the same command resumes a run that was stopped.
    """
    output_format = options.choose_format(output_format, output, ROW_FORMATS)
    with (
        batches.Monitor(lambda: batches.count_audio(paths)) as monitor,
        checkpoints_for(output) as checkpoints,
        batches.open_output(output, [*paths, settings["model"]]) as file,
    ):
        outcomes = classify_many(batches.sources_of(paths), checkpoints=checkpoints, progress=monitor.heard, **settings)
        with closing(outcomes):
            rows = map(_row, monitor.follow(outcomes, output))
            batches.print_rows(rows, (*_COLUMNS, "damaged_seconds"), file, output_format)


def _row(outcome: Outcome[Clip]) -> dict[str, Any]:
    verdict = {name: getattr(outcome.result, name, None) for name in Clip.__slots__}
    return {"path": outcome.path, **verdict, "error": outcome.error}
