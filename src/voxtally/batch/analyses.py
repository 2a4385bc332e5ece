"""The jobs that give each input a verdict, a timeline, or some measure."""

import json
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, astuple, dataclass, replace
from functools import partial
from typing import Any

from voxtally import __version__
from voxtally.analysis.pipeline import Pipeline
from voxtally.analysis.timelines import build_timeline
from voxtally.analysis.verdicts import Evidence, Verdict, iter_verdicts
from voxtally.audio.inputs import Input
from voxtally.audio.parts import iter_audio
from voxtally.audio.reader import Audio, Progress
from voxtally.batch import records
from voxtally.batch.jobs import Job, Result
from voxtally.errors import AudioError, VoxtallyError
from voxtally.results import Clip, Segment, Timeline
from voxtally.storage import locations


@dataclass(frozen=True)
class Analysis(Job[Result]):
    """A job whose results depend on nothing but the audio and the pipeline, so that they can be kept."""

    pipeline: Pipeline
    checkpoints: locations.StrPath | None = None  # A folder that gets a record of each finished task.

    @abstractmethod
    def analyse(self, items: Sequence[Input], progress: Progress | None) -> Iterator[Result | AudioError]: ...

    @abstractmethod
    def from_record(self, record: Any) -> Result:
        """The result, given its fields as JSON held them."""

    def describe(self) -> dict[str, Any]:
        """All that a result depends on, apart from its input."""
        model = self.pipeline.model
        first_pass = {"first_pass": model.first_pass.info} if model.first_pass else {}
        return {"voxtally": __version__, "model": model.info, **first_pass, **asdict(self.pipeline.options)}

    def run(self, items: Sequence[Input], progress: Progress | None) -> list[Result | VoxtallyError]:
        if self.checkpoints is None or not items[0].is_portable:
            return list(self.analyse(items, progress))
        prints = {name: locations.fingerprint(name) for name in dict.fromkeys(str(item.source) for item in items)}
        parts = [(item.name, locations.real(str(item.source)), item.problem, asdict(item.part)) for item in items]
        key = records.digest(json.dumps([type(self).__name__, self.describe(), list(prints.values()), parts]).encode())
        location = locations.join(str(self.checkpoints), f"{key}.state")
        with suppress(LookupError, TypeError):
            stored = records.read_record(location)["results"]
            if len(stored) == len(items):
                return [_error_of(one) if isinstance(one, dict) else self.from_record(one) for one in stored]
        results: list[Any] = list(self.analyse(items, progress))
        # A file that is there and failed may work next time.
        if not any(
            prints[str(item.source)] for item, one in zip(items, results, strict=True) if isinstance(one, AudioError)
        ):
            stored = [
                {"args": one.args, **vars(one)} if isinstance(one, AudioError) else astuple(one) for one in results
            ]
            records.write_record(location, {"results": stored})
        return results


def _error_of(record: dict[str, Any]) -> AudioError:
    return AudioError(*record["args"], remedy=record["remedy"] and tuple(record["remedy"]), kind=record["kind"])


class VerdictJob(Analysis[Verdict]):
    """Gives the evidence too, so that clips can be pooled by speaker."""

    def analyse(self, items: Sequence[Input], progress: Progress | None) -> Iterator[Verdict | AudioError]:
        # In order of time, the parts of a recording come from one pass over it.
        order = sorted(range(len(items)), key=lambda index: (items[index].name, items[index].part.start))
        found = iter_verdicts(self.pipeline, iter_audio([items[index] for index in order], progress))
        for _, one in sorted(zip(order, found, strict=True)):
            # In a pool, the pitches would grow with every clip.
            yield one if isinstance(one, AudioError) else replace(one, evidence=replace(one.evidence, pitches=[]))

    def from_record(self, record: Any) -> Verdict:
        return Verdict(Clip(*record[0]), Evidence(*record[1]))


class ClipJob(Analysis[Clip]):
    def analyse(self, items: Sequence[Input], progress: Progress | None) -> Iterator[Clip | AudioError]:
        return (
            one if isinstance(one, AudioError) else one.clip
            for one in VerdictJob(self.pipeline).analyse(items, progress)
        )

    def from_record(self, record: Any) -> Clip:
        return Clip(*record)


class TimelineJob(Analysis[Timeline]):
    are_clips = False

    def analyse(self, items: Sequence[Input], progress: Progress | None) -> Iterator[Timeline | AudioError]:
        return self.pipeline.answer_each(iter_audio(items, progress), partial(build_timeline, self.pipeline))

    def from_record(self, record: Any) -> Timeline:
        return Timeline(tuple(Segment(*segment) for segment in record[0]), *record[1:])


@dataclass(frozen=True, slots=True)
class MeasureJob(Job[Result]):
    measure: Callable[[Audio], Result]  # Workers must be able to import it.

    def run(self, items: Sequence[Input], progress: Progress | None) -> list[Result | VoxtallyError]:
        results: list[Result | VoxtallyError] = []
        for audio in iter_audio(items, progress):
            try:
                results.append(self.measure(audio))
            except AudioError as error:
                results.append(error)
        return results
