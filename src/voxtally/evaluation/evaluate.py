"""Score a model on labelled clips, or on recordings with reference timelines."""

import os
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace

import numpy as np

from voxtally.analysis.pipeline import Pipeline
from voxtally.batch.analyses import TimelineJob
from voxtally.batch.runner import run_job
from voxtally.datasets.entries import Layout
from voxtally.datasets.examples import Dataset, read_dataset
from voxtally.datasets.manifests import is_manifest, open_manifest
from voxtally.datasets.references import Reference, references_beside, references_in
from voxtally.datasets.spellings import ADULT_AGE, is_adult
from voxtally.errors import FormatError
from voxtally.evaluation.clips import score_clips
from voxtally.evaluation.predictions import StageProgress, no_progress, predict_examples
from voxtally.evaluation.reports import Evaluation, Scores
from voxtally.evaluation.timelines import compare_timelines, score_timelines
from voxtally.formats.rows import printable
from voxtally.models.loading import ModelChoice
from voxtally.models.tree import TreeModel
from voxtally.options import Options, Resources
from voxtally.storage import locations
from voxtally.storage.locations import StrPath

MAX_GROUPS = 5000
_UNMARKED = "pauses not marked"


def evaluate(
    data: StrPath,
    *,
    model: ModelChoice = None,
    by: str | Sequence[str] = (),
    reference: StrPath | None = None,
    tier: str | None = None,
    label_column: str | None = None,
    speaker_column: str | None = None,
    audio_column: str | None = None,
    audio_root: StrPath | None = None,
    encoding: str | None = None,
    include_children: bool = False,
    singing: bool = Options.singing,
    min_pause: float = Options.min_pause,
    jobs: int | None = None,
    progress: StageProgress = no_progress,
) -> Evaluation:
    """Score a model. A row that cannot be scored is listed in the result's `problems`.

    Args:
        data: Labelled clips, as `train` takes them. Or recordings with timelines: a table without labels, a
            folder or one file, where each timeline lies beside its recording and has its name.
        by: Columns to split the scores by.
        reference: The timeline of a single recording, if it lies elsewhere.
        tier: Which tier of a TextGrid holds the labels.
        include_children: Count clips whose `age` is under 16 with the rest. Otherwise they are scored apart.

    The columns are as for `label_manifest`, `singing` as for `classify`, and `min_pause` as for `segment`.

    Raises:
        FormatError: The data cannot be read, or none of it can be scored.
    """
    name, columns = os.fspath(data), [by] if isinstance(by, str) else list(by)
    for_timelines = Pipeline(model, Options(min_pause=min_pause))
    if not (locations.is_url(name) or os.path.exists(name)):
        raise FormatError(name, "no such file or folder")
    if reference is not None and (is_manifest(name) or locations.is_folder(name)):
        raise FormatError(name, "a reference goes with one recording. A table names them in a column 'timeline'.")
    if not (label_column or is_manifest(name)):
        if columns:
            raise FormatError(name, f"only a table has a column {columns[0]!r}")
        found = references_beside(name, None if reference is None else os.fspath(reference), tier)
        return _evaluate_timelines(name, found, for_timelines, jobs, progress)
    manifest = open_manifest(name, Layout(audio_column, speaker_column, label_column, audio_root, encoding))
    if manifest.layout.declared not in manifest:
        return _evaluate_timelines(name, references_in(manifest, columns, tier), for_timelines, jobs, progress)
    for_clips = Pipeline(for_timelines.model, Options(singing=singing))
    is_tree = isinstance(for_clips.model, TreeModel)
    dataset = read_dataset(manifest, group_columns=columns, prefer_features=is_tree, read_splits=False)
    return _evaluate_clips(dataset, for_clips, include_children, jobs, progress)


def _evaluate_clips(
    dataset: Dataset, pipeline: Pipeline, include_children: bool, jobs: int | None, progress: StageProgress
) -> Evaluation:
    examples = dataset.examples
    members = _members(dataset.name, [example.groups for example in examples])
    probabilities, errors = predict_examples(examples, pipeline, jobs, progress)
    problems = [*dataset.problems, *map(printable, errors.values())]
    judged = [row for row in range(len(examples)) if row not in errors]
    _require_some(dataset.name, judged, problems)
    female = np.array([example.female for example in examples])

    def score(rows: list[int]) -> Scores:
        return score_clips(female[rows], probabilities[rows], [examples[row].speaker for row in rows])

    counted = [row for row in judged if include_children or is_adult(examples[row].age)] or judged
    children = sorted(set(judged) - set(counted))
    apart = {f"under {ADULT_AGE}": score(children)} if children else {}
    inputs = [dataset.name, *(example.audio.name for example in examples if example.audio)]
    groups = _score_groups(members, counted, score)
    return Evaluation(
        dataset.name,
        pipeline.model.info,
        score(counted),
        groups,
        apart,
        problems,
        inputs,
        female[counted],
        probabilities[counted],
        dataset.unlabelled,
    )


def _evaluate_timelines(
    name: str, found: list[Reference | str], pipeline: Pipeline, jobs: int | None, progress: StageProgress
) -> Evaluation:
    references = [one for one in found if isinstance(one, Reference)]
    problems = [printable(one) for one in found if isinstance(one, str)]
    members = _members(name, [reference.groups for reference in references])
    seconds: dict[int, np.ndarray] = {}
    items = (reference.audio for reference in references)
    with closing(run_job(TimelineJob(pipeline), items, Resources(jobs))) as outcomes:
        for row, (reference, outcome) in enumerate(zip(references, outcomes, strict=True)):
            if outcome.result is None:
                problems.append(printable(str(outcome.error)))
            elif (last := max((one.start for one in reference.segments), default=0)) > (
                end := reference.audio.part.start + outcome.result.duration
            ) + 1:
                length = f"the recording ends at {end:g} s"
                problems.append(printable(f"{reference.path}: a stretch starts at {last:g} s, but {length}"))
            else:
                seconds[row] = compare_timelines(reference.segments, outcome.result)
            progress("scoring", row + 1, len(references))
    _require_some(name, list(seconds), problems)

    def score(rows: list[int]) -> Scores:
        scores = score_timelines([seconds[row] for row in rows])
        if references[rows[0]].marks_pauses:
            return scores
        return replace(scores, **dict.fromkeys(("ier", "missed", "false_alarm", "wrong_label", "false_speech")))  # type: ignore[arg-type]

    counted = [row for row in seconds if references[row].marks_pauses] or list(seconds)
    unmarked = sorted(set(seconds) - set(counted))
    inputs = [name, *(path for reference in references for path in (reference.audio.name, reference.path))]
    apart = {_UNMARKED: score(unmarked)} if unmarked else {}
    return Evaluation(
        name, pipeline.model.info, score(counted), _score_groups(members, counted, score), apart, problems, inputs
    )


def _require_some(name: str, rows: list[int], problems: list[str]) -> None:
    if not rows:
        raise FormatError("\n  ".join([f"{name}: there is nothing to score.", *problems[:5]]))


def _members(name: str, cells: Sequence[Mapping[str, str]]) -> dict[str, dict[str, list[int]]]:
    """The rows that hold each value of each column."""
    members: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for row, groups in enumerate(cells):
        for column, value in groups.items():
            members[column][value].append(row)
    for column, values in members.items():
        if len(values) > MAX_GROUPS:
            raise FormatError(name, f"the column {column!r} has {len(values):,} values; the limit is {MAX_GROUPS:,}")
    return members


def _score_groups(
    members: dict[str, dict[str, list[int]]], counted: list[int], score: Callable[[list[int]], Scores]
) -> dict[str, dict[str, Scores]]:
    wanted = set(counted)
    return {
        column: {key: score(rows) for key in sorted(values) if (rows := [row for row in values[key] if row in wanted])}
        for column, values in members.items()
    }
