"""The library's call that labels a manifest."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing
from itertools import chain, islice
from typing import IO, Any

from voxtally.analysis.smoothing import Smoothing
from voxtally.batch.records import checkpoints_for
from voxtally.batch.runner import Resources
from voxtally.datasets.manifests import Entry, Labelled, Layout, Manifest, read_manifest
from voxtally.datasets.summary import REVIEW_COLUMNS, DatasetSummary, Review
from voxtally.datasets.verdicts import EntryJob, JudgedEntry, judge_entries, pool_speakers
from voxtally.defaults import CLIP_CONFIDENCE
from voxtally.errors import FormatError
from voxtally.formats.rows import join_cells
from voxtally.models.loading import ModelChoice, load_model
from voxtally.storage import locations
from voxtally.storage.outputs import StrPath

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
    singing: bool = False,
    track: int = 0,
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
    root = None if audio_root is None else os.fspath(audio_root)
    layout = Layout(audio_column, speaker_column, declared_column, root, encoding)
    source = open_manifest(os.fspath(manifest), layout)
    path = os.fspath(output) if isinstance(output, str | os.PathLike) else None
    targets = [name for name in (path, review and os.fspath(review)) if name]
    if len(set(map(locations.absolute, targets))) < len(targets):
        raise FormatError(f"{path}: the output and the review list need different names")
    for target in targets:
        locations.refuse_overwrite(
            target, [*source.files, *([os.fspath(model)] if isinstance(model, str | os.PathLike) else [])]
        )
    job = EntryJob(load_model(model), Smoothing(confidence=confidence, singing=singing))
    summary = DatasetSummary()

    with ExitStack() as stack:
        checkpoints = stack.enter_context(checkpoints_for(path))
        file = stack.enter_context(locations.write_text(output)) if isinstance(output, str | os.PathLike) else output
        listeners: list[Callable[[dict[str, Any]], Any]] = [on_disagreement] if on_disagreement else []
        if review is not None:
            listing = stack.enter_context(locations.write_text(review))
            listing.write(join_cells(REVIEW_COLUMNS) + "\n")
            listeners.append(lambda listed: listing.write(join_cells(listed.values()) + "\n"))
        entries = _checked(source, [name for name in targets if locations.fingerprint(name)], by_speaker)
        judged = judge_entries(entries, job.keeping(checkpoints), Resources(jobs, timeout, scheduler), track)
        rows = _announced(stack.enter_context(closing(judged)), on_row)
        if by_speaker:
            rows = pool_speakers(rows, job.model, confidence)
        columns = (*_COLUMNS[:-1], *_SPEAKER_COLUMNS * by_speaker, _COLUMNS[-1])
        source.write(_labelled(rows, summary, listeners), columns, file, output_format or _converts(source.name, path))
    return summary


def open_manifest(name: str, layout: Layout) -> Manifest:
    if os.path.basename(name) == "wav.scp":
        name = os.path.dirname(name) or "."
    if locations.is_folder(name):
        from voxtally.datasets.kaldi import KaldiDirectory

        return KaldiDirectory(name, layout)
    return read_manifest(name, layout)


def _converts(manifest: str, output: str | None) -> str | None:
    old, new = (os.path.splitext(name)[1][1:].lower() for name in (manifest, output or ""))
    return new if new != old and new in MANIFEST_FORMATS else None


def _checked(manifest: Manifest, replaced: list[str], by_speaker: bool) -> Iterator[Entry]:
    entries = iter(manifest)
    head = list(islice(entries, _SPEAKER_WITHIN_ROWS))
    if by_speaker and head and not any(entry.speaker for entry in head):
        raise FormatError(f"{manifest.name}: its first rows name no speaker. Name the column with --speaker-column.")
    for entry in chain(head, entries):
        for name in replaced:
            locations.refuse_overwrite(name, [entry.audio])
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
