"""Find the audio of a result in an archive, and cut excerpts from it."""

import os
import posixpath
from collections.abc import Mapping, Sequence

import numpy as np

from voxtally.audio.chunks import SAMPLE_RATE
from voxtally.audio.inputs import Input, find_audio
from voxtally.audio.parts import iter_audio
from voxtally.audio.reader import read_audio
from voxtally.errors import AudioError
from voxtally.options import Part
from voxtally.stats.audit.folder import Excerpt
from voxtally.stats.discovery import ResultFile
from voxtally.stats.paths import PathIndex, steps_of
from voxtally.storage import locations
from voxtally.storage.outputs import write_whole

SECONDS_BEFORE, SECONDS_AFTER = 3.0, 2.0
_BARS = 100


def find_recordings(files: Mapping[str, ResultFile | None], archive: str) -> dict[str, str | AudioError]:
    """Each recording's path below the archive, or why it has none. `files` gives each recording's own result."""
    analysed = {recording: file.audio for recording, file in files.items() if file and file.audio}
    wanted = {stem for name in (*files, *analysed.values()) for stem in _stems(name)}
    depth = len(locations.steps(archive))
    names = (item.name for item in find_audio(archive) if _stems(item.name) & wanted)
    paths = {tuple(steps): "/".join(steps[depth:]) for steps in map(locations.steps, names)}
    index = PathIndex(paths.values())
    found: dict[str, str | AudioError] = {}
    for recording, file in files.items():
        if unmoved := paths.get(tuple(locations.steps(analysed.get(recording, recording)))):
            found[recording] = unmoved
            continue
        fitting = index.fitting(recording, file)
        if len(fitting) > 1:
            found[recording] = AudioError(recording, f"both {fitting[0]} and {fitting[1]} in {archive} fit it")
        elif not fitting:
            found[recording] = AudioError(recording, f"its audio is not in {archive}", kind="missing")
        elif file and (rival := _rival(archive, fitting[0], file.audio or file.path)):
            found[recording] = AudioError(recording, f"its audio seems to be {rival}, which is not in {archive}")
        else:
            found[recording] = fitting[0]
    # Every channel's folder may hold the same file names, so a name alone must not lead into another's folder.
    above = {steps_of(name)[: -len(steps_of(path))]: name for name, path in found.items() if isinstance(path, str)}
    if len(above) > 1:
        cause = f"{' and '.join(list(above.values())[:2])} do not both lie in {archive}"
        raise AudioError(cause, remedy=("Give the folder that holds all of the recordings", "audio"))
    return found


def _rival(archive: str, path: str, known: str) -> str | None:
    """Another file at the same path in the folder beside the archive that the recording is known to be from."""
    folder = steps_of(known)[: -len(steps_of(path))][-1:]
    if locations.is_url(archive) or not folder:
        return None
    own, rival = os.path.join(archive, path), os.path.normpath(os.path.join(archive, os.pardir, *folder, path))
    return rival if os.path.isfile(rival) and os.path.getsize(rival) != os.path.getsize(own) else None


def _stems(path: str) -> set[str]:
    name = steps_of(path)[-1]
    return {name, posixpath.splitext(name)[0]}


def cut_excerpts(audio: str, excerpts: Sequence[Excerpt], folder: str) -> None:
    """Those of one recording. Silence fills what lies outside it, so that the moment is always at the same place."""
    import soundfile

    excerpts = sorted(excerpts, key=lambda one: one.time)
    parts = (
        Part(max(one.time - SECONDS_BEFORE, 0), one.time + SECONDS_AFTER, one.track, one.channel) for one in excerpts
    )
    length = round((SECONDS_BEFORE + SECONDS_AFTER) * SAMPLE_RATE)
    for one, part in zip(excerpts, iter_audio([Input(audio, audio, part) for part in parts], None), strict=True):
        samples = np.pad(read_audio(part), (round(max(SECONDS_BEFORE - one.time, 0) * SAMPLE_RATE), 0))
        if len(samples) < (SECONDS_BEFORE - 0.5) * SAMPLE_RATE:
            raise AudioError(audio, f"it ends before {one.time:g} s, and its result does not", kind="out_of_range")
        samples = np.pad(samples[:length], (0, max(length - len(samples), 0)))
        with write_whole(os.path.join(folder, one.file), "wb") as file:
            soundfile.write(file, samples.clip(-1, 1), SAMPLE_RATE, "PCM_16", format="WAV")


def outline(path: str) -> str | None:
    """An excerpt's loudness over time, as digits, or None if it is missing. A page on disk may not decode audio."""
    if not os.path.exists(path):
        return None
    peaks = np.array([np.abs(bar).max(initial=0) for bar in np.array_split(read_audio(path), _BARS)])
    return "".join(map(str, np.rint(9 * np.sqrt(peaks / max(peaks.max(), 0.01))).astype(int)))
