"""What the commands on labelled data share: options, progress by stage, and text tables."""

import os
import sys
import time
from collections.abc import Iterable
from dataclasses import fields
from typing import IO, Any, TypeVar

import click

from voxtally.batch.process_settings import thread_limits
from voxtally.cli import manifests, options
from voxtally.evaluation.reports import TextTable
from voxtally.features.acoustic import VARIANTS
from voxtally.features.mfcc import LAYOUTS
from voxtally.formats.registry import write_rows
from voxtally.training.preparation import Reading
from voxtally.training.utterance.settings import UtteranceSettings

_Settings = TypeVar("_Settings")
_LOG_EVERY_SECONDS = 10.0
_PAPER = UtteranceSettings()


columns = options.stack(
    click.option("--label-column", metavar="NAME", help="[default: gender, sex, label or class]"),
    manifests.layout,
    click.option("--include-children", is_flag=True, help="Count clips whose age is under 16 with the rest."),
)
reading = options.stack(
    columns,
    click.option("--skip-bad-rows", is_flag=True, help="List bad rows and go on without them, instead of stopping."),
    click.option("--seed", type=click.IntRange(0, 2**31), default=0, help="Decides the split and the training."),
    options.jobs,
)
tree_data = options.stack(
    click.option("--variant", type=click.Choice(VARIANTS), default=VARIANTS[0], help="Tree: which acoustic features."),
    click.option("--balance/--no-balance", default=True, help="Tree: repeat the rarer class's rows."),
)
utterance_budget = options.stack(
    click.option("--epochs", type=click.IntRange(1), default=_PAPER.epochs, help="SGRU paper: training epochs."),
    click.option("--epoch-clips", type=click.IntRange(2, 10**7), help="SGRU paper: clips in an epoch.  [default: all]"),
    click.option(
        "--clip-seconds", type=options.Number(0.1, 60), default=_PAPER.clip_seconds, help="SGRU paper: longest piece."
    ),
    click.option("--width", type=click.IntRange(1, 1024), default=_PAPER.width, help="SGRU paper: units in a layer."),
    click.option(
        "--layout", type=click.Choice(list(LAYOUTS)), default=_PAPER.layout, help="SGRU paper: which 38 MFCCs."
    ),
)


def take(kind: type[_Settings], given: dict[str, Any], **fixed: Any) -> _Settings:
    """Settings of that class, from the options that are its fields. These leave `given`."""
    return kind(**_pop_fields(kind, given), **fixed)


def take_reading(given: dict[str, Any]) -> dict[str, Any]:
    """The options that `Reading` takes, which leave `given`."""
    if given["jobs"]:  # Read when PyTorch loads.
        os.environ.update(thread_limits(given["jobs"]))
    return _pop_fields(Reading, given) | {"on_note": lambda note: click.echo(f"Note: {note}", err=True)}


def _pop_fields(kind: Any, given: dict[str, Any]) -> dict[str, Any]:
    chosen = {field.name: given.pop(field.name) for field in fields(kind) if field.name in given}
    return {name: value for name, value in chosen.items() if value is not None}


class Stages:
    """Shows a bar for each stage on a terminal, and otherwise a line now and then, which suits a log."""

    def __init__(self) -> None:
        self._bar: Any = None
        self._line_due = time.monotonic() + _LOG_EVERY_SECONDS

    def __enter__(self) -> "Stages":
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None

    def __call__(self, stage: str, done: int, total: int) -> None:
        if sys.stderr.isatty():
            if self._bar is None:
                from tqdm import tqdm

                self._bar = tqdm(desc=stage, total=total, initial=done, leave=False, smoothing=0.05)
            self._bar.update(done - self._bar.n)
            if done == total:
                self.__exit__()
        elif time.monotonic() > self._line_due:
            click.echo(f"{stage}: {done:,} of {total:,}", err=True)
            self._line_due = time.monotonic() + _LOG_EVERY_SECONDS


def write_tables(tables: Iterable[TextTable], file: IO[str]) -> None:
    for table in tables:
        file.write(f"\n{table.title}\n")
        write_rows((dict(zip(table.columns, row, strict=True)) for row in table.rows), table.columns, file)
