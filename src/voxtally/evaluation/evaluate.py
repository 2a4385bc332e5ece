"""The library's call that scores models, on labelled clips or on recordings with reference timelines."""

import os
from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

from voxtally.analysis.pipeline import Pipeline
from voxtally.datasets import outputs
from voxtally.datasets.entries import Layout
from voxtally.datasets.examples import read_dataset
from voxtally.datasets.manifests import ManifestSource, is_manifest, open_manifest
from voxtally.datasets.references import ReferenceFinder
from voxtally.datasets.spellings import GenderMap
from voxtally.datasets.stored import StoredTimelines
from voxtally.errors import FormatError
from voxtally.evaluation.of_clips import evaluate_clips
from voxtally.evaluation.of_timelines import evaluate_timelines
from voxtally.evaluation.predictions import StageProgress, no_progress
from voxtally.evaluation.reports import Evaluation
from voxtally.formats.registry import write_rows
from voxtally.models.loading import ModelChoice
from voxtally.models.tree import TreeModel
from voxtally.options import CLIP_CONFIDENCE, Options, Part
from voxtally.storage import locations
from voxtally.storage.locations import StrPath
from voxtally.storage.outputs import refuse_overwrite


def evaluate(
    data: ManifestSource,
    *,
    model: ModelChoice | Sequence[ModelChoice] = None,
    timelines: StrPath | Sequence[StrPath] = (),
    predictions: StrPath | None = None,
    by: str | Sequence[str] = (),
    reference: StrPath | None = None,
    tier: str | None = None,
    label_column: str | None = None,
    speaker_column: str | None = None,
    audio_column: str | None = None,
    channel_column: str | None = None,
    gender_map: GenderMap | None = None,
    audio_root: StrPath | None = None,
    encoding: str | None = None,
    include_children: bool = False,
    singing: bool = Options.singing,
    min_pause: float = Options.min_pause,
    track: int | None = Part.track,
    channel: int | None = Part.channel,
    jobs: int | None = None,
    progress: StageProgress = no_progress,
) -> Evaluation:
    """Score a model, or compare several. A row that cannot be scored is listed in the result's `problems`.

    Args:
        data: Labelled clips, as `train` takes them. Or recordings with timelines: a table without labels, a
            folder or one file, where each timeline lies beside its recording and has its name.
        model: With several, the result is the first one's. Its `others` have their `differences` from it.
        timelines: Stored timelines to score, as a file or a folder; or several. No model runs unless one is named.
        predictions: A file for the result's rows: each clip's prediction, or each recording's scores.
        by: Columns to split the scores by.
        reference: The timeline of a single recording, a folder of references, or their ending, such as ".TextGrid".
        tier: Which tier of a TextGrid holds the labels.
        include_children: Count clips whose `age` is under 16 with the rest. Otherwise they are scored apart.

    The columns are as for `label_manifest`, `singing` as for `classify`, and `min_pause` as for `segment`.

    Raises:
        FormatError: The data cannot be read, or none of it can be scored.
    """
    columns, choices, folders = _several(by), _several(model), list(map(os.fspath, _several(timelines)))
    pipelines = [Pipeline(one, Options(min_pause=min_pause)) for one in choices or [None] * (not folders)]
    usual, name = Part(track=track, channel=channel), os.fspath(data) if isinstance(data, str | os.PathLike) else None
    if name and not (locations.is_url(name) or os.path.exists(name)):
        raise FormatError(name, "no such file or folder", kind="missing")
    finder = ReferenceFinder(None if reference is None else os.fspath(reference), tier, encoding)
    systems: list[Pipeline | StoredTimelines] = [
        *pipelines,
        *(StoredTimelines(folder, tier, encoding) for folder in folders),
    ]
    is_table = not name or bool(label_column) or is_manifest(name)
    if finder.single and (is_table or locations.is_folder(name or "")):
        raise FormatError(
            finder.single, "a reference goes with one recording. A table names them in a column 'timeline'."
        )
    if columns and not is_table:
        raise FormatError(name, f"only a table has a column {columns[0]!r}")
    layout = Layout(audio_column, speaker_column, label_column, audio_root, encoding, gender_map, channel_column, usual)
    manifest = open_manifest(data, layout) if is_table else None
    outputs.check_targets([predictions], [*(manifest.files if manifest else [name]), *choices])
    row_format = outputs.list_format(predictions or "")

    with nullcontext() if predictions is None else outputs.open_output(predictions, for_excel=True) as file:
        if manifest is None:
            found = evaluate_timelines(str(name), finder.of_recordings(str(name), usual), systems, jobs, progress)
        elif manifest.layout.declared not in manifest:
            found = evaluate_timelines(manifest.name, finder.in_manifest(manifest, columns), systems, jobs, progress)
        elif folders or reference is not None:
            cause = "this gives each clip a gender, and timelines are scored only against reference timelines"
            raise FormatError(manifest.name, cause)
        else:
            options = Options(confidence=CLIP_CONFIDENCE, singing=singing)
            are_trees = all(isinstance(one.model, TreeModel) for one in pipelines)
            dataset = read_dataset(manifest, group_columns=columns, prefer_features=are_trees, read_splits=False)
            for_clips = [Pipeline(one.model, options) for one in pipelines]
            found = evaluate_clips(dataset, for_clips, include_children, jobs, progress)
        if file and predictions:
            refuse_overwrite(predictions, found.inputs)
            write_rows(found.rows(), list(found.columns), file, row_format)
    return found


def _several(one_or_more: Any) -> list[Any]:
    is_many = isinstance(one_or_more, Sequence) and not isinstance(one_or_more, str)
    return list(one_or_more) if is_many else [one_or_more] * (one_or_more is not None)
