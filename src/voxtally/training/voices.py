"""Turn a user's clips into the corpus that a frame network learns from."""

from collections.abc import Iterator, Sequence

import numpy as np

from voxtally.analysis.frames import Frames, iter_frames
from voxtally.analysis.smoothing import Smoothing, find_voices
from voxtally.analysis.windows import iter_windows
from voxtally.audio.inputs import find_audio
from voxtally.audio.reader import read_audio
from voxtally.errors import AudioError
from voxtally.evaluation.progress import StageProgress
from voxtally.features.frontend import SAMPLE_RATE
from voxtally.models.base import STEP_SAMPLES, Model
from voxtally.storage.outputs import StrPath
from voxtally.training.augmentation.corpus import SPEECH_HOP, Voice
from voxtally.training.preparation import Prepared

_PIECE_SAMPLES = 20 * SAMPLE_RATE  # Each turn of a scene costs time in proportion to its whole clip.
_LEAST_SPEECH_HOPS = 20


def find_training_voices(data: Prepared, finder: Model, progress: StageProgress) -> list[Voice]:
    """The training clips in which `finder` hears speech. The others leave `data`, with a note."""
    voices: list[Voice] = []
    rows, speechless = data.rows_of("train").tolist(), {}
    for done, row in enumerate(rows, 1):
        example = data.examples[row]
        pieces = list(_spoken_pieces(data.values[row], finder))
        voices += [Voice.analyse(*piece, example.female, example.speaker, data.name) for piece in pieces]
        if not pieces:
            speechless[row] = "no speech was found"
        progress("finding speech", done, len(rows))
    data.leave_out("Clips without speech", speechless)
    return voices


def _spoken_pieces(samples: np.ndarray, finder: Model) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    for piece in np.array_split(samples, len(samples) // _PIECE_SAMPLES + 1):
        if len(piece) >= _LEAST_SPEECH_HOPS * SPEECH_HOP:
            frames = Frames.join(list(iter_frames(iter_windows([piece]), finder)))
            heard = find_voices(frames, finder, Smoothing()).weight > 0
            is_speech = heard.repeat(STEP_SAMPLES // SPEECH_HOP)[: len(piece) // SPEECH_HOP]
            if is_speech.sum() >= _LEAST_SPEECH_HOPS:
                yield piece, is_speech


def read_sounds(sources: Sequence[StrPath]) -> list[np.ndarray]:
    sounds = []
    for item in find_audio(sources):
        sounds.append(read_audio(item.audio()))
        if len(sounds[-1]) < SAMPLE_RATE // 10:
            raise AudioError(f"{item.name}: too short to train on")
    return sounds
