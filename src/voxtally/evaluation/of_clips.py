"""Score models on labelled clips."""

from collections.abc import Sequence

import numpy as np

from voxtally.analysis.pipeline import Pipeline
from voxtally.datasets.examples import Dataset, Example
from voxtally.datasets.spellings import ADULT_AGE, is_adult
from voxtally.evaluation.clips import clip_statistics, forced_choices, score_clips
from voxtally.evaluation.groups import Columns, combined, members_of, part_columns, require_some, score_groups
from voxtally.evaluation.intervals import Estimate, bootstrap, differences
from voxtally.evaluation.predictions import Predictions, StageProgress, predict
from voxtally.evaluation.reports import Evaluation, Scores
from voxtally.formats.rows import printable
from voxtally.options import WHOLE


def evaluate_clips(
    dataset: Dataset, pipelines: Sequence[Pipeline], include_children: bool, jobs: int | None, progress: StageProgress
) -> Evaluation:
    """A clip that fails for one model is left out for all, so that their scores can be compared."""
    # Children of no stated gender come last. They count only towards the share that is labelled `child`.
    examples, with_gender = [*dataset.examples, *dataset.children], len(dataset.examples)
    members = members_of(dataset.name, [example.groups for example in examples])
    found = [predict(examples, pipeline, jobs, progress) for pipeline in pipelines]
    errors = dict(sorted({row: printable(text) for one in found for row, text in one.errors.items()}.items()))
    problems, heard = [*dataset.problems, *errors.values()], [row for row in range(len(examples)) if row not in errors]
    judged = [row for row in heard if row < with_gender]
    require_some(dataset.name, judged, problems)
    female, speakers = np.array([one.female for one in examples]), [one.speaker for one in examples]
    adult = np.array([is_adult(example.age) for example in examples])
    counted = [row for row in judged if include_children or adult[row]] or judged
    children = sorted(set(judged) - set(counted))
    genders = [
        ("female" if is_female else "male") if row < with_gender else None for row, is_female in enumerate(female)
    ]
    kinds = np.where(adult, np.where(female, "female", "male"), "children")
    inputs = [dataset.name, *(example.audio.name for example in examples if example.audio)]

    def evaluation(pipeline: Pipeline, own: Predictions) -> Evaluation:
        def score(rows: list[int]) -> Scores:
            return score_clips(female[rows], own.probabilities[rows], [speakers[row] for row in rows])

        def share_labelled_child(kind: str) -> Estimate | None:
            rows = [row for row in heard if kinds[row] == kind]
            is_child = np.array([own.labels[row] == "child" for row in rows], float)
            return bootstrap(lambda weights: weights @ is_child / weights.sum(), [speakers[row] for row in rows])

        pair = (clip_statistics(female[counted], one.probabilities[counted]) for one in (found[0], own))
        return Evaluation(
            dataset.name,
            pipeline.model.info,
            score(counted),
            score_groups(members, counted, score),
            {f"under {ADULT_AGE}": score(children)} if children else {},
            problems,
            inputs,
            female[counted],
            own.probabilities[counted],
            dataset.unlabelled,
            {kind: share for kind in ("female", "male", "children") if (share := share_labelled_child(kind))},
            differences={}
            if own is found[0]
            else differences(next(pair), next(pair), [speakers[row] for row in counted]),
            columns=_prediction_columns(own, genders),
        )

    evaluations = list(map(evaluation, pipelines, found))
    groups = [example.groups for example in examples]
    return combined(evaluations, _clip_columns(examples, genders), groups, map(errors.get, range(len(examples))))


def _clip_columns(examples: Sequence[Example], genders: list[str | None]) -> Columns:
    return {
        "line": [one.line for one in examples],
        "path": [one.path for one in examples],
        **part_columns([one.audio.part if one.audio else WHOLE for one in examples]),
        "speaker": [one.speaker for one in examples],
        "age": [one.age for one in examples],
        "gender": genders,
    }


def _prediction_columns(found: Predictions, genders: list[str | None]) -> Columns:
    pairs = enumerate(zip(forced_choices(found.probabilities).tolist(), genders, strict=True))
    return {
        "voice_label": found.labels,
        "female_probability": [None if np.isnan(one) else one for one in found.probabilities.tolist()],
        "correct": [None if row in found.errors or not gender else choice == gender for row, (choice, gender) in pairs],
    }
