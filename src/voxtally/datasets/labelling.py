"""The library's call that labels a manifest."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing
from itertools import islice, starmap
from typing import Any

from voxtally.analysis.pipeline import Pipeline
from voxtally.batch.analyses import VerdictJob
from voxtally.batch.records import checkpoints_for
from voxtally.datasets import outputs
from voxtally.datasets.declared import require_known
from voxtally.datasets.entries import Entry, Labelled, Layout, Manifest
from voxtally.datasets.manifests import ManifestSource, open_manifest
from voxtally.datasets.review import REVIEW_COLUMNS, Review
from voxtally.datasets.spellings import GenderMap
from voxtally.datasets.summary import SPEAKER_COLUMNS, DatasetSummary, SpeakerTable
from voxtally.datasets.verdicts import JudgedEntry, judged, outcomes_of, pool_speakers
from voxtally.errors import FormatError
from voxtally.formats.registry import write_rows
from voxtally.models.loading import ModelChoice
from voxtally.options import CLIP_CONFIDENCE, Options, Part, Resources
from voxtally.storage import locations
from voxtally.storage.locations import StrPath
from voxtally.storage.outputs import refuse_overwrite

_CHECKED_FIRST = 2_000  # Rows, so that a manifest that cannot serve is refused before the work.
_COLUMNS = {
    "voice_label": str,
    "female_probability": float,
    "speech_seconds": float,
    "speaker_voice_label": str,
    "speaker_female_probability": float,
    "duration": float,
    "median_f0": float,
    "error": str,
}


def label_manifest(
    manifest: ManifestSource,
    output: outputs.Output | None = None,
    output_format: str | None = None,
    *,
    by_speaker: bool = False,
    review: StrPath | None = None,
    speakers: StrPath | None = None,
    audio_column: str | None = None,
    speaker_column: str | None = None,
    declared_column: str | None = None,
    channel_column: str | None = None,
    gender_map: GenderMap | None = None,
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
        manifest: A table, JSON lines, Parquet, a Kaldi directory, an audio folder, or a pandas DataFrame.
        output: A path, so that a call that was stopped resumes; or an open text file. Without one, the rows come
            back as a DataFrame in the result's `labelled`.
        output_format: csv, tsv, jsonl or parquet. By default that of the output's ending, or the manifest's own.
        by_speaker: Add each speaker's verdict, pooled over their clips.
        review: A file for the confident disagreements with declared labels, surest first.
        speakers: A file for a row for each speaker. This implies `by_speaker`.
        audio_column, speaker_column, declared_column, channel_column: For columns or keys that have none of the
            usual names. With "", no column is read as the speaker, the declared gender or the channel.
        gender_map: What the declared values mean, such as {0: "female", 1: "male"}.
        audio_root: The folder that relative paths start from, if it is not the usual one.
        channel: For the rows that name none themselves.
        on_row: Called with each row as soon as it has been heard.
        on_disagreement: Called with each row of the review list.

    The other arguments are as for `classify_many`.
    """
    names, usual = (audio_column, speaker_column, declared_column), Part(track=track, channel=channel)
    source = open_manifest(manifest, Layout(*names, audio_root, encoding, gender_map, channel_column, usual))
    source.require(source.layout.audio, argument="audio_column")
    path, by_speaker = outputs.path_of(output), by_speaker or speakers is not None
    if output is None:
        import pandas  # noqa: F401  # That it is missing shows before the work.
    else:
        output_format = outputs.choose_format(source, path, output_format)
    replaced = list(
        filter(locations.fingerprint, outputs.check_targets([path, review, speakers], [*source.files, model]))
    )
    pipeline = Pipeline(model, Options(confidence=confidence, singing=singing))
    summary, table = DatasetSummary(), SpeakerTable()

    with ExitStack() as stack:
        checkpoints = stack.enter_context(checkpoints_for(path))
        if checkpoints and not locations.is_url(checkpoints):
            source.spool.folder = os.path.join(checkpoints, "audio")
        file = None if output is None else stack.enter_context(outputs.open_output(output))
        listed = stack.enter_context(closing(Review()))
        lists = [
            (
                rows,
                columns,
                stack.enter_context(outputs.open_output(target, for_excel=True)),
                outputs.list_format(target),
            )
            for target, rows, columns in ((review, listed, REVIEW_COLUMNS), (speakers, table, SPEAKER_COLUMNS))
            if target is not None
        ]
        entries = _checked(source, replaced, by_speaker, needs_declared=review is not None)
        outcomes = outcomes_of(entries, VerdictJob(pipeline, checkpoints), Resources(jobs, timeout, scheduler))
        rows = _announced(starmap(judged, stack.enter_context(closing(outcomes))), [on_row] if on_row else [])
        if by_speaker:
            rows = pool_speakers(rows, pipeline)
        results = map(_results, _announced(rows, [summary.add, listed.add, *[table.add] * (speakers is not None)]))
        added = {name: kind for name, kind in _COLUMNS.items() if by_speaker or not name.startswith("speaker_")}
        if file is None:
            summary.labelled = source.to_pandas(results, added)
        else:
            source.write(results, added, file, str(output_format))
        for one in listed:
            summary.disagreements += 1
            if on_disagreement:
                on_disagreement(one)
        for arguments in lists:
            write_rows(*arguments)
    return summary


def _checked(manifest: Manifest, replaced: list[str], by_speaker: bool, needs_declared: bool) -> Iterator[Entry]:
    entries = require_known(manifest, manifest, needs_declared)
    # Rows that hold audio take room on disk while they wait, so fewer are read ahead.
    head = deque(islice(entries, 1))
    head.extend(islice(entries, _CHECKED_FIRST // 10 if head and head[0].embedded else _CHECKED_FIRST))
    if by_speaker and head and not any(entry.speaker for entry in head):
        raise FormatError(manifest.name, "its first rows name no speaker", remedy=("Name the column", "speaker_column"))
    while entry := head.popleft() if head else next(entries, None):
        for name in replaced:
            refuse_overwrite(name, [entry.audio])
        yield entry


def _announced(rows: Iterable[JudgedEntry], listeners: list[Callable[[JudgedEntry], None]]) -> Iterator[JudgedEntry]:
    for row in rows:
        for listener in listeners:
            listener(row)
        yield row


def _results(row: JudgedEntry) -> Labelled:
    results: dict[str, Any] = {"error": row.error and str(row.error)}
    if clip := row.verdict:
        results |= {"voice_label": clip.label, "female_probability": clip.female_probability}
        results |= {"speech_seconds": clip.speech_seconds, "duration": clip.duration, "median_f0": clip.median_f0}
    if pooled := row.speaker_verdict:
        results |= {"speaker_voice_label": pooled.label, "speaker_female_probability": pooled.female_probability}
    return row.entry.content, results
