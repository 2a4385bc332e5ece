"""`voxtally explain`."""

from dataclasses import asdict
from typing import IO, Any

import click

from voxtally.analysis.explanations import EvidenceRow, Explanation, TreePath
from voxtally.api import explain
from voxtally.cli import batches, options
from voxtally.formats.json_objects import result_header
from voxtally.formats.registry import PICTURE_FORMATS, write_rows
from voxtally.formats.rows import printable, write_document
from voxtally.models.base import STEP_SECONDS
from voxtally.storage.outputs import refuse_overwrite

_FORMATS = ("text", "json", *PICTURE_FORMATS)
_BAR_WIDTH = 12


@click.command()
@click.argument("path", metavar="FILE")
@options.output_format(*_FORMATS[:2])
@click.option("--output", "-o", metavar="PATH", help="Write here. A name ending in .png, .svg or .pdf gets a picture.")
@click.option(
    "--step", type=options.Number(STEP_SECONDS, 1e6), help="Seconds of evidence in a row.  [default: by length]"
)
@options.model
@options.of(explain)
@options.one_job
def command(path: str, output_format: str | None, output: str | None, step: float | None, **settings: Any) -> None:
    """Show why a model gave its verdict.

    For a tree (--model tree), this is its path in words and Hz. For a network, it is the evidence over time,
    beside the pitch.
    """
    output_format = options.choose_format(output_format, output, _FORMATS)

    def explained() -> Explanation:
        with batches.Monitor() as monitor:
            return explain(batches.sources_of([path])[0], progress=monitor.heard, **settings)

    if output and output_format not in _FORMATS[:2]:
        from voxtally.cli.pictures import save_picture
        from voxtally.plots.explanation import draw_explanation

        refuse_overwrite(output, [path, settings["model"]])
        save_picture(draw_explanation(explained()), output)
        return
    with batches.open_output(output, [path, settings["model"]]) as file:
        (_write_json if output_format == "json" else _write_text)(explained(), step, file)


def _write_json(explanation: Explanation, step: float | None, file: IO[str]) -> None:
    document = {
        **result_header(explanation.name, explanation.model.info),
        "verdict": asdict(explanation.verdict),
        "tree_paths": [asdict(path) for path in explanation.paths],
        "evidence": [asdict(stretch) for stretch in explanation.stretches(step)],
    }
    write_document(document, file)


def _write_text(explanation: Explanation, step: float | None, file: IO[str]) -> None:
    file.write(printable(f"{explanation.name}: {explanation.summary}") + "\n")
    for path in explanation.paths:
        _write_path(path, file)
    if explanation.weight.any() and not explanation.paths:
        file.write("The verdict is the mean evidence, in log odds, weighted by the seconds of voice.\n\n")
        stretches = explanation.stretches(step)
        reach = max(1.0, *(abs(stretch.evidence or 0) for stretch in stretches))
        legend = f"{'male':<{_BAR_WIDTH}}|{'female':>{_BAR_WIDTH}}"
        rows = (asdict(stretch) | {legend: _bar(stretch, reach)} for stretch in stretches)
        write_rows(rows, (*EvidenceRow.__slots__, legend), file)


def _write_path(path: TreePath, file: IO[str]) -> None:
    file.write(f"\nFrom {path.start:.1f} to {path.end:.1f} s:\n")
    if path.reason:
        file.write(f"  The tree cannot judge this part: {path.reason}.\n")
    for number, question in enumerate(path.questions, 1):
        rows = (
            f"{question.female_share:.0%} of the {question.training_rows:,} training rows that go this way are female"
        )
        file.write(f"{number:>3}. {question}.\n     {rows}.\n")


def _bar(stretch: EvidenceRow, reach: float) -> str:
    size = round(_BAR_WIDTH * (stretch.evidence or 0) / reach)
    return f"{'#' * -size:>{_BAR_WIDTH}}|{'#' * size}"
