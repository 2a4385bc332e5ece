"""The job that gives each recording a timeline file, unless it has one that is up to date."""

import errno
import io
import os
import posixpath
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import Any

from voxtally.audio.inputs import Input
from voxtally.audio.reader import Progress
from voxtally.batch import records
from voxtally.batch.analyses import TimelineJob
from voxtally.batch.jobs import Job
from voxtally.errors import AudioError, FormatError, VoxtallyError
from voxtally.formats.registry import FORMATS
from voxtally.formats.timelines import FAILED_SUFFIX, write_timeline
from voxtally.results import Timeline, female_share
from voxtally.storage import locations
from voxtally.storage.outputs import refuse_overwrite, sweep_drafts, write_whole

# Failures of one name. Any other, such as a full disk, would meet every file, and stops the batch.
_OF_ONE_NAME = (errno.ENAMETOOLONG, errno.EISDIR, errno.ENOTDIR, errno.EEXIST, errno.EILSEQ, errno.EINVAL)


@dataclass(frozen=True, slots=True)
class Saved:
    """Where a recording's timeline is, and its totals."""

    output: str
    seconds: dict[str, float]
    damaged_seconds: float
    reused: bool  # An earlier run made it.

    @property
    def female_share(self) -> float | None:
        return female_share(self.seconds)


@dataclass(frozen=True)
class ArchiveJob(Job[Saved]):
    analysis: TimelineJob
    folder: str
    output_format: str
    are_clips = False

    def run(self, items: Sequence[Input], progress: Progress | None) -> list[Saved | VoxtallyError]:
        analysis = {**self.analysis.describe(), "format": self.output_format}
        wanted = [self._describe(item, analysis) for item in items]
        results: list[Saved | VoxtallyError | None] = list(map(self._look_up, items, wanted))
        stale = [index for index, result in enumerate(results) if result is None]
        for index, timeline in zip(
            stale, self.analysis.analyse([items[index] for index in stale], progress), strict=True
        ):
            results[index] = results[index] or self._save(items[index], timeline, wanted[index])
        return [result for result in results if result is not None]

    def mark_failure(self, item: Input, error: VoxtallyError) -> None:
        """Leave the reason where the timeline would be, in place of an outdated one."""
        # Audio that is out of reach, or was deleted after its analysis, keeps its timeline.
        if isinstance(error, AudioError) and item.target and locations.fingerprint(item.name):
            output = locations.join(self.folder, item.target)
            with suppress(OSError):
                if self._read_record(item).get("source") == locations.absolute(item.name):
                    self._keep_edits(item)
                    locations.remove(output)
                with write_whole(output + FAILED_SUFFIX) as file:
                    file.write(f"{error}\n")

    def _describe(self, item: Input, analysis: dict[str, Any]) -> dict[str, Any]:
        """What the item's record must say, for its timeline to be up to date."""
        mention = item.name if "json" in self.output_format else None
        return {
            "source": locations.absolute(item.name),
            "fingerprint": locations.fingerprint(item.name),
            "settings": {**analysis, **asdict(item.part), "path": mention},
        }

    def _read_record(self, item: Input) -> dict[str, Any]:
        return records.read_record(records.record_of(self.folder, item.target))

    def _keep_edits(self, item: Input, new_digest: str | None = None) -> str | None:
        """Copy the timeline aside if someone else wrote it. Returns its digest, if it differs from the new one."""
        output = locations.join(self.folder, item.target)
        if not (content := records.read_bytes(output)) or (digest := records.digest(content)) == new_digest:
            return None
        known = self._read_record(item)
        if digest not in (known.get("digest"), known.get("replaces")):
            with write_whole(f"{output}.edited-{digest[:6]}") as file:
                file.write(content.decode(errors="surrogateescape"))
        return digest

    def _look_up(self, item: Input, wanted: dict[str, Any]) -> Saved | FormatError | None:
        """The timeline that is already there, or why there can be none. None if it has to be made."""
        if item.problem:
            return FormatError(item.name, item.problem)
        output, known = locations.join(self.folder, item.target), self._read_record(item)
        if not known or (content := records.read_bytes(output)) is None:
            return None
        is_same_audio = wanted["fingerprint"] is not None and known.get("fingerprint") == wanted["fingerprint"]
        if not is_same_audio and known.get("source") != wanted["source"]:
            return FormatError(
                item.name,
                f"{output} holds the timeline of {known.get('source')}. "
                "Segment a folder that holds both recordings, choose another output folder, or delete that file.",
            )
        with suppress(KeyError):
            if is_same_audio and (known["settings"], known["digest"]) == (wanted["settings"], records.digest(content)):
                return Saved(output, known["seconds"], known["damaged_seconds"], reused=True)
        return None

    def _save(self, item: Input, timeline: Timeline | AudioError, record: dict[str, Any]) -> Saved | VoxtallyError:
        if isinstance(timeline, AudioError):
            return timeline
        output, text = locations.join(self.folder, item.target), io.StringIO()
        write_timeline(timeline, text, self.output_format, source=item.name)
        saved = Saved(output, dict(timeline.seconds.items()), timeline.damaged_seconds, reused=False)
        record = record | {"seconds": saved.seconds, "damaged_seconds": saved.damaged_seconds}
        record["digest"] = records.digest(text.getvalue().encode(errors="surrogateescape"))
        try:
            refuse_overwrite(output, [item.name])
            locations.remove(output + FAILED_SUFFIX)
            if replaced := self._keep_edits(item, record["digest"]):
                record["replaces"] = replaced
            # The record goes first, so that every timeline has one. Its digest shows whether the timeline followed.
            records.write_record(records.record_of(self.folder, item.target), record)
            with write_whole(output) as file:
                file.write(text.getvalue())
        except FormatError as error:
            return error
        except OSError as error:
            if error.errno not in _OF_ONE_NAME:
                raise
            return FormatError(item.name, f"its timeline cannot be written ({error.strerror})")
        return saved


def with_targets(items: Iterable[Input], paths: list[str], folder: str, output_format: str) -> Iterator[Input]:
    """Name each item's result by its path below the deepest folder that holds all of the sources."""
    depth = locations.common_depth(paths)
    given, suffix, began = set(map(locations.absolute, paths)), FORMATS[output_format].endings[0], time.time()
    swept, owners = set[str](), dict[str, str]()
    for item in items:
        *above, name = locations.steps(item.name)[depth:] or [""]
        if (place := os.path.join(folder, *above)) not in swept:
            swept.add(place)
            sweep_drafts(place, began)
        target = "/".join([*above, name])
        if output_format == "ina":  # Its scripts expect show.csv for show.mp3. A second show keeps its ending.
            bare = posixpath.splitext(target)[0]
            target = bare if owners.setdefault(bare, target) == target else target
        if locations.absolute(locations.join(folder, target + suffix)) in given:
            item = replace(item, problem=f"its timeline would overwrite the input {target + suffix}")
        yield item if item.problem else replace(item, target=target + suffix)
