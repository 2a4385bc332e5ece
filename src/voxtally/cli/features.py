"""`voxtally features`."""

import math
from collections.abc import Iterable, Iterator
from contextlib import closing
from functools import partial
from typing import Any

import click
import numpy as np

from voxtally.analysis.measures import measure_acoustic
from voxtally.api import acoustic_features
from voxtally.audio.inputs import Input, find_audio
from voxtally.batch.analyses import MeasureJob
from voxtally.batch.jobs import Outcome
from voxtally.batch.runner import run_job
from voxtally.cli import batches, options
from voxtally.errors import AudioError, without_secrets
from voxtally.features import acoustic
from voxtally.features.mfcc import LAYOUTS, iter_mfcc_frames
from voxtally.formats.registry import ROW_FORMATS
from voxtally.options import Part, Resources
from voxtally.storage.outputs import refuse_overwrite


@click.command()
@batches.inputs
@options.output_format(*ROW_FORMATS)
@options.output
@click.option(
    "--variant", type=click.Choice(acoustic.VARIANTS), default="voicecsv", help="seewave 2.0.2's, or 2.2.4's."
)
@click.option(
    "--resample", is_flag=True, help="Measure 16 kHz mono, as tree models do, not the first channel as it is."
)
@click.option("--mfcc", is_flag=True, help="Print 38 MFCCs and F0 for every 10 ms instead.")
@click.option("--layout", type=click.Choice(list(LAYOUTS)), default="deltas", help="Which 38 MFCCs.")
@options.of(acoustic_features)
@options.jobs
def command(
    paths: tuple[str, ...],
    output_format: str | None,
    output: str | None,
    variant: str,
    resample: bool,
    mfcc: bool,
    layout: str,
    jobs: int | None,
    **part: Any,
) -> None:
    """Print the 20 acoustic features of each file's first 20 seconds, or MFCC and F0 frames.

    Frequencies among the 20 features are in kHz, and F0 is in Hz. What the audio does not define is left empty.
    """
    options.refuse_unused(["variant", "resample"] if mfcc else ["layout"], "with --mfcc" if mfcc else "without --mfcc")
    output_format = options.choose_format(output_format, output, ROW_FORMATS)
    items = find_audio(batches.sources_of(paths), Part(**part))
    with batches.Monitor(lambda: batches.count_audio(paths)) as monitor, batches.open_output(output, paths) as file:
        if mfcc:
            rows = _frame_rows(items, layout, monitor, output)
            batches.print_rows(rows, ("path", "time", *LAYOUTS[layout], "f0"), file, output_format)
            return
        job = MeasureJob(partial(measure_acoustic, variant=variant, resample=resample))
        with closing(run_job(job, items, Resources(jobs))) as outcomes:
            rows = (_feature_row(outcome, output_format) for outcome in monitor.follow(outcomes, output))
            batches.print_rows(rows, ("path", *acoustic.NAMES), file, output_format)


def _feature_row(outcome: Outcome[np.ndarray], output_format: str) -> dict[str, Any]:
    values: dict[str, Any] = {} if outcome.result is None else acoustic.by_name(outcome.result)
    if output_format == "table":
        values = {name: f"{value:.4f}" for name, value in values.items() if value is not None}
    return {"path": outcome.path, **values}


def _frame_rows(
    items: Iterable[Input], layout: str, monitor: batches.Monitor, output: str | None
) -> Iterator[dict[str, Any]]:
    for item in items:
        if output:
            refuse_overwrite(output, [item.name])
        audio, path = item.audio(monitor.heard), without_secrets(item.name)
        try:
            for part in iter_mfcc_frames(audio, layout, item.part.start):
                columns = (part.times.round(4), part.mfcc.astype(float).round(4), part.f0.astype(float).round(1))
                for time, mfcc, f0 in zip(*(column.tolist() for column in columns), strict=True):
                    yield dict(
                        zip(part.names, mfcc, strict=True), path=path, time=time, f0=None if math.isnan(f0) else f0
                    )
        except AudioError as error:
            monitor.note(Outcome.of(item, error))
        else:
            monitor.note(Outcome(item.name, audio))
