"""The library's call that labels a manifest."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing
from itertools import chain, islice
from typing import IO, Any

from voxtally.analysis.pipeline import Pipeline
from voxtally.batch.analyses import VerdictJob
from voxtally.batch.records import checkpoints_for
from voxtally.datasets.entries import Entry, Labelled, Layout, Manifest
from voxtally.datasets.manifests import open_manifest
from voxtally.datasets.summary import REVIEW_COLUMNS, DatasetSummary, Review
from voxtally.datasets.verdicts import JudgedEntry, judge_entries, pool_speakers
from voxtally.errors import FormatError
from voxtally.formats.registry import format_of
from voxtally.formats.rows import join_cells
from voxtally.models.loading import ModelChoice
from voxtally.options import CLIP_CONFIDENCE, Options, Part, Resources
from voxtally.storage import locations
from voxtally.storage.locations import StrPath
from voxtally.storage.outputs import refuse_overwrite, write_whole

MANIFEST_FORMATS = ("csv", "tsv", "jsonl")
_SPEAKER_WITHIN_ROWS = 2_000
_COLUMNS = ("voice_label", "female_probability", "speech_seconds", "error")
_SPEAKER_COLUMNS = ("speaker_voice_label", "speaker_female_probability")


def label_manifest(
    manifest: StrPath,
    output: StrPath | IO[str],
    output_format: str | None = None,
    *,
    by_speaker: bool = False,
    review: StrPath | None = None,
    audio_column: str | None = None,
    speaker_column: str | None = None,
    declared_column: str | None = None,
    audio_root: StrPath | None = None,
    encoding: str | None = None,
    model: ModelChoice = None,
    confidence: float = CLIP_CONFIDENCE,
    singing: bool = Options.singing,
    track: int | None = Part.track,
    channel: int | None = Part.channel,
    jobs: int | None = None,
    timeout: float | None = None,
    scheduler: str | None = None,
    on_row: Callable[[JudgedEntry], None] | None = None,
    on_disagreement: Callable[[dict[str, Any]], None] | None = None,
) -> DatasetSummary:
    """Write a manifest again, with every row and value kept and result columns added.

    Args:
        manifest: A Common Voice TSV, a CSV file, NeMo JSON lines, or a Kaldi data directory.
        output: A path, so that a call that was stopped resumes; or an open text file.
        output_format: csv, tsv or jsonl. By default the manifest's own, unless the output has another of these endings.
        by_speaker: Add each speaker's verdict, pooled over their clips.
        review: A CSV file for the confident disagreements with declared labels.
        audio_column, speaker_column, declared_column: For columns or keys that have none of the usual names.
        audio_root: The folder that relative paths start from, if it is not the usual one.
        on_row: Called with each row as soon as it has been heard.
        on_disagreement: Called with each row of the review list.

    The other arguments are as for `classify_many`.
    """
    if output_format not in (None, *MANIFEST_FORMATS):
        raise ValueError(f"A manifest is written as csv, tsv or jsonl, not as {output_format!r}.")
    source = open_manifest(manifest, Layout(audio_column, speaker_column, declared_column, audio_root, encoding))
    source.require(source.layout.audio, argument="audio_column")
    path = os.fspath(output) if isinstance(output, str | os.PathLike) else None
    targets = [name for name in (path, review and os.fspath(review)) if name]
    if len(set(map(locations.absolute, targets))) < len(targets):
        raise FormatError(path, "the output and the review list need different names")
    for target in targets:
        refuse_overwrite(target, [*source.files, model])
    pipeline = Pipeline(model, Options(confidence=confidence, singing=singing))
    summary = DatasetSummary()

    with ExitStack() as stack:
        checkpoints = stack.enter_context(checkpoints_for(path))
        file = stack.enter_context(write_whole(output)) if isinstance(output, str | os.PathLike) else output
        listeners: list[Callable[[dict[str, Any]], Any]] = [on_disagreement] if on_disagreement else []
        if review is not None:
            listing = stack.enter_context(write_whole(review))
            listing.write(join_cells(REVIEW_COLUMNS) + "\n")
            listeners.append(lambda listed: listing.write(join_cells(listed.values()) + "\n"))
        entries = _checked(source, [name for name in targets if locations.fingerprint(name)], by_speaker)
        judged = judge_entries(
            entries,
            VerdictJob(pipeline, checkpoints),
            Resources(jobs, timeout, scheduler),
            Part(track=track, channel=channel),
        )
        rows = _announced(stack.enter_context(closing(judged)), on_row)
        if by_speaker:
            rows = pool_speakers(rows, pipeline)
        columns = (*_COLUMNS[:-1], *_SPEAKER_COLUMNS * by_speaker, _COLUMNS[-1])
        source.write(_labelled(rows, summary, listeners), columns, file, output_format or _converts(source.name, path))
    return summary


def _converts(manifest: str, output: str | None) -> str | None:
    old, new = (os.path.splitext(name)[1].lower() for name in (manifest, output or ""))
    if new in (old, "", ".txt"):
        return None
    if (chosen := "jsonl" if new == ".json" else format_of(output or "", MANIFEST_FORMATS)) is None:
        raise FormatError(output, f"{new} is none of .csv, .tsv and .jsonl", remedy=("Name a format", "output_format"))
    return chosen


def _checked(manifest: Manifest, replaced: list[str], by_speaker: bool) -> Iterator[Entry]:
    entries = iter(manifest)
    head = list(islice(entries, _SPEAKER_WITHIN_ROWS))
    if by_speaker and head and not any(entry.speaker for entry in head):
        raise FormatError(manifest.name, "its first rows name no speaker", remedy=("Name the column", "speaker_column"))
    for entry in chain(head, entries):
        for name in replaced:
            refuse_overwrite(name, [entry.audio])
        yield entry


def _announced(rows: Iterable[JudgedEntry], on_row: Callable[[JudgedEntry], None] | None) -> Iterator[JudgedEntry]:
    for row in rows:
        if on_row:
            on_row(row)
        yield row


def _labelled(
    rows: Iterable[JudgedEntry], summary: DatasetSummary, listeners: list[Callable[[dict[str, Any]], Any]]
) -> Iterator[Labelled]:
    review = Review()

    def tell(listed: dict[str, Any]) -> None:
        summary.disagreements += 1
        for listener in listeners:
            listener(listed)

    for row in rows:
        summary.add(row)
        if listed := review.add(row):
            tell(listed)
        results: dict[str, Any] = {"error": row.error}
        if clip := row.verdict:
            results |= zip(_COLUMNS, (clip.label, clip.female_probability, clip.speech_seconds), strict=False)
        if pooled := row.speaker_verdict:
            results |= zip(_SPEAKER_COLUMNS, (pooled.label, pooled.female_probability), strict=True)
        yield row.entry.content, results
    for listed in review.speakers():
        tell(listed)
