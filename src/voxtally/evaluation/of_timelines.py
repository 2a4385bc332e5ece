"""Score models, and timelines that are stored already, against reference timelines."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace

import numpy as np

from voxtally.analysis.pipeline import Pipeline
from voxtally.batch.analyses import TimelineJob
from voxtally.batch.runner import run_job
from voxtally.datasets.references import Reference, within
from voxtally.datasets.stored import StoredTimelines
from voxtally.errors import Failure, FormatError
from voxtally.evaluation.groups import Columns, combined, members_of, part_columns, require_some, score_groups
from voxtally.evaluation.intervals import differences
from voxtally.evaluation.predictions import StageProgress
from voxtally.evaluation.reports import Evaluation, Scores
from voxtally.evaluation.timelines import compare_timelines, score_timelines, timeline_statistics
from voxtally.options import Resources

_UNMARKED = "pauses not marked"
_NEED_PAUSES = ("ier", "missed", "false_alarm", "wrong_label", "false_speech")
_Compared = np.ndarray | Failure


def evaluate_timelines(
    name: str,
    found: list[Reference | Failure],
    systems: Sequence[Pipeline | StoredTimelines],
    jobs: int | None,
    progress: StageProgress,
) -> Evaluation:
    """A recording that fails for one of the systems is left out for all, so that their scores can be compared."""
    references = [one for one in found if isinstance(one, Reference)]
    members = members_of(name, [reference.groups for reference in references])
    inputs = [name, *(path for reference in references for path in (reference.audio.name, reference.path))]
    # Stored timelines come first, since what is wrong with them shows at once.
    stored = {id(one): _compare_stored(one, references, inputs) for one in systems if isinstance(one, StoredTimelines)}
    results = [
        list(_compare_model(one, references, jobs, progress)) if isinstance(one, Pipeline) else stored[id(one)]
        for one in systems
    ]
    errors = [next((one for one in row if isinstance(one, Failure)), None) for row in zip(*results, strict=True)]
    problems: list[str] = [one for one in (*found, *errors) if isinstance(one, Failure)]
    scored = [row for row, error in enumerate(errors) if error is None]
    require_some(name, scored, problems)
    counted = [row for row in scored if references[row].marks_pauses] or scored
    unmarked = sorted(set(scored) - set(counted))

    def undefined(row: int) -> Sequence[str]:
        return () if references[row].marks_pauses else _NEED_PAUSES

    def evaluation(system: Pipeline | StoredTimelines, own: list[_Compared]) -> Evaluation:
        def score(rows: list[int]) -> Scores:
            return replace(score_timelines(_rows(own, rows)), **dict.fromkeys(undefined(rows[0])))  # type: ignore[arg-type]

        base, other = (timeline_statistics(_rows(one, counted)) for one in (results[0], own))
        base = {key: one for key, one in base.items() if key not in undefined(counted[0]) and own is not results[0]}
        return Evaluation(
            name,
            system.model.info if isinstance(system, Pipeline) else {"name": system.name, "version": ""},
            score(counted),
            score_groups(members, counted, score),
            {_UNMARKED: score(unmarked)} if unmarked else {},
            problems,
            inputs,
            differences=differences(base, other, counted),
            columns=_score_columns([None if error else score([row]) for row, error in enumerate(errors)]),
        )

    shared = {
        "path": [one.audio.name for one in references],
        **part_columns([one.audio.part for one in references]),
        "reference": [one.path for one in references],
    }
    messages = (error and str(error) for error in errors)
    return combined(list(map(evaluation, systems, results)), shared, [one.groups for one in references], messages)


def _rows(results: list[_Compared], rows: list[int]) -> list[np.ndarray]:
    return [np.asarray(results[row]) for row in rows]


def _score_columns(files: list[Scores | None]) -> Columns:
    names = ("ier", "missed", "false_alarm", "wrong_label", "share_error")
    estimates = {name: [getattr(scores, name, None) for scores in files] for name in names}
    values = {name: [one and round(one.value, 4) for one in column] for name, column in estimates.items()}
    return {"seconds": [getattr(scores, "seconds", None) for scores in files], **values}


def _compare_model(
    pipeline: Pipeline, references: list[Reference], jobs: int | None, progress: StageProgress
) -> Iterator[_Compared]:
    items = (reference.audio for reference in references)
    with closing(run_job(TimelineJob(pipeline), items, Resources(jobs))) as outcomes:
        for done, (reference, outcome) in enumerate(zip(references, outcomes, strict=True), 1):
            progress("scoring", done, len(references))
            if outcome.result is None:
                assert outcome.error
                yield outcome.error
                continue
            last, end = (
                max(one.start for one in reference.segments),
                reference.audio.part.start + outcome.result.duration,
            )
            if last > end + 1:
                cause = f"a stretch starts at {last:g} s, but the recording ends at {end:g} s"
                yield Failure(FormatError(reference.path, cause))
            else:
                yield compare_timelines(reference.segments, outcome.result)


def _compare_stored(stored: StoredTimelines, references: list[Reference], inputs: list[str]) -> list[_Compared]:
    """The files that are read are added to `inputs`."""
    results: list[_Compared] = []
    for reference in references:
        try:
            path, segments = stored.of(reference.audio.name, but=reference.path)
            inputs.append(path)
            # A tool that writes only speech leaves an empty file where it found none.
            found = within(reference.audio.part, segments, path) if segments else []
            results.append(compare_timelines(reference.segments, found))
        except FormatError as error:
            results.append(Failure(error))
    stored.require_unshared()
    return results
