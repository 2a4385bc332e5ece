import os
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import IO, Any

import click

from voxtally.batch.api import segment_archive, segment_many
from voxtally.batch.jobs import Outcome
from voxtally.batch.records import checkpoints_for
from voxtally.cli import batches, options
from voxtally.formats import timelines
from voxtally.formats.registry import FORMATS, TIMELINE_FORMATS, write_rows
from voxtally.formats.rows import printable, readable, to_json
from voxtally.results import SEGMENT_LABELS, Timeline, female_share
from voxtally.storage import locations

_FILE_ENDING = re.compile(r"[^./\\]\.[A-Za-z]{2,8}$")
_FORMATS = ("table", *TIMELINE_FORMATS)


@click.command()
@batches.inputs
@options.output_format(*_FORMATS)
@click.option("--output", "-o", metavar="PATH", help="A file, or a folder for one timeline for each recording.")
@click.option(
    "--redo-corrected", is_flag=True, help="In an output folder, replace timelines that were corrected by hand."
)
@options.model
@options.of(segment_many)
def command(paths: tuple[str, ...], output_format: str | None, output: str | None, **settings: Any) -> None:
    """Find when each kind of voice speaks, and for how long.

    A label is a kind of voice, unsure, music, noise or silence. Give - to read standard input.
    An output folder has the same tree as the inputs, in CSV unless --format says otherwise.
    Run again, the same command does only what is missing or outdated, and keeps corrections made by hand.
    """
    is_many = len(paths) > 1 or locations.is_folder(paths[0])
    with batches.Monitor(lambda: batches.count_audio(paths)) as monitor:
        settings["progress"] = monitor.heard
        if output is not None and _names_folder(output, is_many):
            _fill_folder(paths, output, output_format or "csv", monitor, settings)
            return
        options.refuse_unused(["redo_corrected"], "without an output folder")
        del settings["redo_corrected"]
        sources = batches.sources_of(locations.without_aliases(paths))
        output_format = options.choose_format(output_format, output, _FORMATS)
        if is_many and not FORMATS[output_format].write_timelines:
            raise click.UsageError(f"A file in the {output_format} format holds one recording. Give --output FOLDER.")
        with (
            checkpoints_for(output if is_many else None) as checkpoints,
            batches.open_output(output, [*paths, settings["model"]]) as file,
            closing(segment_many(sources, checkpoints=checkpoints, **settings)) as outcomes,
        ):
            (_write_many if is_many else _write_one)(monitor.follow(outcomes, output), file, output_format)


def _names_folder(output: str, is_many: bool) -> bool:
    if output.endswith(("/", os.sep)) or locations.is_folder(output):
        return True
    return is_many and output != "-" and not (_FILE_ENDING.search(output) or os.path.exists(output))


def _fill_folder(
    paths: tuple[str, ...], folder: str, output_format: str, monitor: batches.Monitor, settings: Any
) -> None:
    if "-" in paths or output_format == "table":
        raise click.UsageError("An output folder cannot take standard input, or the table format. Name a file.")
    totals: Counter[str] = Counter()
    reused = corrected = 0

    def rows(outcomes: Iterable[Outcome[Any]]) -> Iterator[dict[str, Any]]:
        nonlocal reused, corrected
        for one in outcomes:
            seconds = one.result.seconds if one.result else {}
            totals.update(seconds)
            corrected += bool(one.result and one.result.correction)
            reused += bool(one.result and one.result.reused and not one.result.correction)
            yield {"path": one.path, **seconds, "female_share": female_share(seconds), "error": one.error}

    with (
        batches.open_output(None, []) as file,
        closing(segment_archive(paths, folder, output_format, **settings)) as outcomes,
    ):
        write_rows(rows(monitor.follow(outcomes)), ("path", *SEGMENT_LABELS, "female_share", "error"), file)
        file.write(f"\nAll recordings\n{_summary(totals, monitor.failed)}")
    if reused:
        monitor.say(f"Timelines that were already up to date: {reused:,}")
    if corrected:
        monitor.say(f"Timelines that were corrected by hand, and count as they are: {corrected:,}")


def _write_one(outcomes: Iterable[Outcome[Timeline]], file: IO[str], output_format: str) -> None:
    (outcome,) = outcomes
    if outcome.result is None:
        if output_format in ("json", "jsonl") and file is sys.stdout:
            file.write(to_json({"path": outcome.path, "error": outcome.error}) + "\n")
        raise click.exceptions.Exit(1)  # So that no output file appears.
    timelines.write_timeline(outcome.result, file, output_format, source=outcome.path)
    if output_format == "table":
        file.write(f"\n{_summary(outcome.result.seconds)}")


def _write_many(outcomes: Iterable[Outcome[Timeline]], file: IO[str], output_format: str) -> None:
    if output_format == "table":
        totals: Counter[str] = Counter()
        failed = 0
        for one in outcomes:
            failed += one.result is None
            file.write(printable(one.error or one.path) + "\n")
            if one.result is not None:
                totals.update(one.result.seconds)
                _write_one([one], file, output_format)
            file.write("\n")
        file.write(f"All recordings\n{_summary(totals, failed)}")
    elif write := FORMATS[output_format].write_timelines:
        pairs = ((one.path, str(one.error) if one.result is None else one.result) for one in outcomes)
        write(pairs, file)


def _summary(seconds: Any, failed: int = 0) -> str:
    times = ", ".join(f"{label} {seconds[label]:.2f} s" for label in SEGMENT_LABELS if seconds[label])
    share = readable("female_share", female_share(seconds)) or "none, since no voice sounds female or male"
    missing = f"Recordings that failed, and are missing from these figures: {failed:,}\n" * bool(failed)
    return f"Time: {times or 'none'}\nFemale share of speaking time: {share}\n{missing}"
