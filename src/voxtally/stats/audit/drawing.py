"""The library's call that draws an audit."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from voxtally.batch.jobs import Outcome
from voxtally.errors import AudioError, Failure, FormatError
from voxtally.formats.rows import join_cells, printable
from voxtally.results import Tabular
from voxtally.stats.audit import folder as stored
from voxtally.stats.audit.excerpts import SECONDS_AFTER, SECONDS_BEFORE, cut_excerpts, find_recordings, outline
from voxtally.stats.audit.folder import ANSWER_FILE, COLUMNS, PAGE, PLAN, Excerpt, Plan
from voxtally.stats.audit.sampling import Drawn, Sampler
from voxtally.stats.audit.strata import TICKS
from voxtally.stats.sources import Results, open_results
from voxtally.stats.templating import render
from voxtally.storage import locations
from voxtally.storage.locations import StrPath
from voxtally.storage.outputs import write_whole

EXCERPTS, MOST_EXCERPTS = 300, 10_000


@dataclass(frozen=True, slots=True)
class Audit(Tabular):
    """An audit's files, and the answers that it holds so far."""

    page: str
    answer_file: str
    answers: Mapping[Excerpt, str]  # Empty where there is none yet.
    errors: tuple[Failure, ...]  # Of results that could not be read, and of audio that could not be cut.

    def rows(self) -> Iterator[dict[str, Any]]:
        return (dict(zip(COLUMNS, (*one.cells, answer), strict=True)) for one, answer in self.answers.items())


def audit(
    results: Results,
    audio: StrPath,
    output: StrPath,
    *,
    excerpts: int | None = None,
    seed: int | None = None,
    encoding: str | None = None,
    on_file: Callable[[Outcome[None]], None] | None = None,
) -> Audit:
    """Draw random moments of an archive to check by ear. `tally(results, audit=output)` then corrects the share.

    An audit that is already in `output` keeps its excerpts and answers, and gets those that it lacks.

    Args:
        results: Timelines, in any form that `tally` takes.
        audio: The folder of the recordings.
        output: The folder for the excerpts, answers.csv and the listening page.
        excerpts: How many in all. By default 300, or as many as the folder already has.
        seed: The same seed draws the same moments from the same results. By default 0.
        encoding: Of results that are neither Unicode nor Windows-1252.
        on_file: Called after each result and each recording, with its error if it has one.
    """
    archive, folder = os.fspath(audio), os.fspath(output)
    if excerpts is not None and not 1 <= excerpts <= MOST_EXCERPTS:
        raise ValueError(f"excerpts must be between 1 and {MOST_EXCERPTS:,}, not {excerpts}.")
    if not locations.is_folder(archive):
        raise AudioError(archive, "not a folder", remedy=("Give the recordings' folder", "audio"), kind="missing")
    errors: list[Failure] = []

    def note(outcome: Outcome[None]) -> None:
        errors.extend(filter(None, [outcome.error]))
        if on_file:
            on_file(outcome)

    earlier = _earlier_plan(folder, seed)
    seed, kept = (earlier.seed, earlier.excerpts) if earlier else (seed or 0, ())
    sampler = Sampler(max((excerpts or len(kept) or EXCERPTS) - len(kept), 0), np.random.default_rng([seed, len(kept)]))
    files = dict.fromkeys(one.recording for one in kept if not os.path.exists(os.path.join(folder, one.file)))
    for reader in open_results(results, encoding=encoding):
        note(Outcome(reader.path, None, sampler.read(reader)))
        if reader.recording in files:
            files[reader.recording] = reader.file_of(reader.recording)
    if not sampler.fingerprint.ticks:
        raise FormatError("the results hold no timeline to draw from")
    if earlier and earlier.fingerprint != sampler.fingerprint:
        raise _taken(folder, sampler.fingerprint.difference(earlier.fingerprint))

    drawn = sampler.sample()
    files |= {one.recording: one.reader.file_of(one.recording) for one in drawn}
    paths = find_recordings(files, archive) if files else {}
    if not kept and not any(isinstance(path, str) for path in paths.values()):
        cause = f"none of the results' recordings was found. {paths[drawn[0].recording]}"
        raise AudioError(cause, remedy=("Give the folder that was segmented", "audio"), kind="missing")
    tag = hashlib.sha256(f"{sampler.fingerprint} {seed} {len(drawn)}".encode()).hexdigest()[:8]
    new = (_excerpt(number, tag, one, paths[one.recording]) for number, one in enumerate(drawn, len(kept) + 1))
    plan = Plan(sampler.fingerprint, seed, (*kept, *new))

    answers = _write_plan_and_answers(folder, plan)
    _cut_lacking(folder, plan, archive, paths, note)
    _write_page(folder, answers)
    return Audit(os.path.join(folder, PAGE), os.path.join(folder, ANSWER_FILE), answers, tuple(errors))


def _earlier_plan(folder: str, seed: int | None) -> Plan | None:
    if locations.is_url(folder):
        raise FormatError(folder, "an audit is written to a local folder", kind="unwritable")
    if not os.path.exists(os.path.join(folder, PLAN)):
        for name in (ANSWER_FILE, PAGE):
            if os.path.exists(os.path.join(folder, name)):
                raise _taken(folder, f"it already holds a file {name}")
        return None
    plan = stored.read_plan(folder)
    if seed not in (None, plan.seed):
        raise _taken(folder, f"it holds an audit that was drawn with the seed {plan.seed}")
    return plan


def _taken(folder: str, cause: str) -> FormatError:
    return FormatError(folder, cause, remedy=("It is left as it is. Choose another folder", "output"), kind="conflict")


def _excerpt(number: int, tag: str, drawn: Drawn, path: str | AudioError) -> Excerpt:
    """The tag keeps the answers of another audit from being taken for this one's."""
    path = path if isinstance(path, str) else drawn.recording
    signal = drawn.reader.signal_of(drawn.recording)
    return Excerpt(f"excerpts/{number:04}-{tag}.wav", drawn.recording, path, drawn.tick / TICKS, *signal)


def _write_plan_and_answers(folder: str, plan: Plan) -> dict[Excerpt, str]:
    path = os.path.join(folder, ANSWER_FILE)
    rows = stored.read_answers(path, plan) if os.path.exists(path) else {}
    stored.write_plan(folder, plan)
    if len(rows) < len(plan.excerpts):
        stored.write_answers(path, plan, rows)
    return {one: stored.answer_of(rows[one]) if one in rows else "" for one in plan.excerpts}


def _cut_lacking(
    folder: str, plan: Plan, archive: str, paths: Mapping[str, str | AudioError], note: Callable[[Outcome[None]], None]
) -> None:
    lacking = defaultdict(list)
    for one in plan.excerpts:
        if not os.path.exists(os.path.join(folder, one.file)):
            lacking[one.recording].append(one)
    for recording, excerpts in sorted(lacking.items()):
        failure = None
        try:
            if isinstance(path := paths[recording], AudioError):
                raise path
            cut_excerpts(locations.join(archive, path), excerpts, folder)
        except AudioError as error:
            failure = Failure(error)
        note(Outcome(recording, None, failure))


def _write_page(folder: str, answers: Mapping[Excerpt, str]) -> None:
    excerpts = [
        {
            "file": one.file,
            "cells": join_cells(printable(str(cell)) for cell in one.cells),
            "answer": answer,
            "outline": outline(os.path.join(folder, one.file)),
        }
        for one, answer in answers.items()
    ]
    data = {"header": join_cells(COLUMNS), "before": SECONDS_BEFORE, "after": SECONDS_AFTER, "excerpts": excerpts}
    with write_whole(os.path.join(folder, PAGE)) as file:
        file.write(render("listening.html", audit=data))
