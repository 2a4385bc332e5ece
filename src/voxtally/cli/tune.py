"""`voxtally tune`."""

import os
from typing import IO, Any

import click

from voxtally.batch.records import checkpoints_for
from voxtally.cli import batches, labelled, manifests, options
from voxtally.datasets.entries import Manifest
from voxtally.evaluation.reports import TextTable
from voxtally.formats.registry import ROW_FORMATS
from voxtally.storage.locations import is_url
from voxtally.training.preparation import Reading
from voxtally.training.tree.tune import BINS, TUNING_COLUMNS, Tuning, tune
from voxtally.training.utterance.settings import UtteranceSettings

_TREE_OPTIONS = ("save", "figures", "hold_out", "variant", "balance")


@click.command()
@click.argument("data")
@options.output_format(*ROW_FORMATS)
@options.output
@click.option("--save", metavar="FILE", help="Tree: write the best tree as a model file.")
@click.option("--figures", metavar="FOLDER", help="Tree: draw tree.png, roc.png and sweeps.png there.")
@click.option(
    "--hold-out", type=options.Number(0.01, 0.45), default=0.15, help="Tree: share to validate on, and to test on."
)
@labelled.tree_data
@labelled.reading
@click.option("--networks", is_flag=True, help="Compare the SGRU paper's five classifiers instead.")
@click.option("--repeats", type=click.IntRange(1, 1000), default=3, help="SGRU paper: seeds, counted from --seed.")
@labelled.utterance_budget
def command(data: str, output_format: str | None, output: str | None, networks: bool, seed: int, **given: Any) -> None:
    """Search a decision tree's settings on DATA: three sweeps, and a grid of 72 points.

    DATA is as for `voxtally train`. An AUC is of hard labels, as in the paper, so it equals the balanced accuracy.
    With --networks and --output, a run that was stopped resumes when the same command is run again.
    """
    reading, output_format = labelled.take_reading(given), options.choose_format(output_format, output, ROW_FORMATS)
    for_tree = {name: given.pop(name) for name in _TREE_OPTIONS}
    options.refuse_unused(for_tree if networks else given, "with --networks" if networks else "without --networks")
    if output and output == for_tree["save"]:
        raise click.UsageError("--output is for the results, and --save for the model. Give them different names.")
    manifest = Reading(**reading).open(manifests.source_of(data, output))
    if not networks:
        with batches.open_output(output, manifest.files) as file:
            _write_tuning(_tune(manifest, seed=seed, **for_tree, **reading), file, output_format)
        return
    from voxtally.training.utterance.compare import compare_networks

    seeds, settings = range(seed, seed + given["repeats"]), labelled.take(UtteranceSettings, given)
    local = None if is_url(output) else output
    with checkpoints_for(local) as folder, batches.open_output(output, manifest.files) as file:
        with labelled.Stages() as progress:
            standings = compare_networks(
                manifest,
                seeds=seeds,
                settings=settings,
                checkpoints=folder,
                progress=progress,
                **reading,
            )
        rows = [
            {"architecture": one.architecture, "features": "MFCC + F0" if one.f0 else "MFCC", "seeds": len(seeds)}
            | {
                "accuracy_percent": round(100 * one.accuracy, 2),
                "deviation": one.deviation and round(100 * one.deviation, 2),
            }
            | {"training_cpu_seconds": round(one.cpu_seconds, 2)}
            for one in standings
        ]
        batches.print_rows(rows, list(rows[0]), file, output_format)


def _tune(manifest: Manifest, save: str | None, figures: str | None, **choices: Any) -> Tuning:
    if figures:  # A missing extra shows before the work.
        from voxtally.cli.pictures import save_picture
        from voxtally.training.tree.figures import draw_tuning
    with labelled.Stages() as progress:
        tuning = tune(manifest, output=save, progress=progress, **choices)
    if figures:
        for name, figure in draw_tuning(tuning).items():
            save_picture(figure, os.path.join(figures, f"{name}.png"))
    return tuning


def _write_tuning(tuning: Tuning, file: IO[str], output_format: str) -> None:
    if output_format != "table":
        batches.print_rows(tuning.rows(), TUNING_COLUMNS, file, output_format)
        return
    best, ties = tuning.best, len(tuning.winners) - 1
    file.write(f"Best: {best.settings} ({len(best.tree)} nodes), tied with {ties} other point{'s' * (ties != 1)}\n")
    file.write(f"Validation AUC {best.validation_auc:.4f}")
    file.write(
        "\n" if best.test_auc is None else f", test AUC {best.test_auc:.4f}, test accuracy {best.test_accuracy:.2%}\n"
    )
    tables = [
        TextTable(
            f"Sweep of {name}",
            ["Settings", "Nodes", "Validation AUC", "CPU ms"],
            [
                [str(one.settings), str(len(one.tree)), f"{one.validation_auc:.4f}", f"{1000 * (one.seconds or 0):.1f}"]
                for one in found
            ],
        )
        for name, found in tuning.sweeps.items()
    ]
    lines = [tuning.grid[first : first + len(BINS)] for first in range(0, len(tuning.grid), len(BINS))]
    grid = [
        [line[0].settings.impurity, str(line[0].settings.max_depth), *(f"{one.validation_auc:.4f}" for one in line)]
        for line in lines
    ]
    tables.append(TextTable("Grid: validation AUC", ["Impurity", "Depth", *(f"{bins} bins" for bins in BINS)], grid))
    labelled.write_tables(tables, file)
