"""The recordings that training examples are spliced from."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from voxtally.audio.chunks import SAMPLE_RATE
from voxtally.training.augmentation.psola import find_cycles

SPEECH_HOP = 160
VOICEPRINT_SIZE = 64
_DEEP_FEMALE_HZ = 175


@dataclass(frozen=True)
class Voice:
    """A clip of one speaker."""

    samples: np.ndarray
    is_speech: np.ndarray  # One flag for each SPEECH_HOP samples.
    cycle_centres: np.ndarray
    cycle_lengths: np.ndarray
    female: bool | None  # None teaches only that this is speech: a child, or a doubtful label.
    speaker: str
    corpus: str
    voiceprint: np.ndarray | None = None  # A speaker encoder's unit vector, to be learnt as a second task.

    @classmethod
    def analyse(
        cls, samples: np.ndarray, is_speech: np.ndarray, female: bool | None, speaker: str, corpus: str
    ) -> "Voice":
        return cls(samples, is_speech, *find_cycles(samples), female, speaker, corpus)

    @cached_property
    def median_hz(self) -> float | None:
        if not len(self.cycle_lengths):
            return None
        lengths = np.sort(self.cycle_lengths)
        elapsed = np.cumsum(lengths)
        return SAMPLE_RATE / float(lengths[np.searchsorted(elapsed, elapsed[-1] / 2)])


@dataclass
class Corpus:
    """Voices, and the sounds to set them against. Missing sounds are synthesised."""

    voices: list[Voice]
    music: list[np.ndarray] = field(default_factory=list)
    songs: list[np.ndarray] = field(default_factory=list)
    noises: list[np.ndarray] = field(default_factory=list)
    rooms: list[np.ndarray] = field(default_factory=list)
    corpus_boost: dict[str, float] = field(default_factory=dict)

    def draw_voice(self, rng: np.random.Generator) -> Voice:
        return self.voices[int(np.searchsorted(self._cumulative_weights, rng.random()))]

    @cached_property
    def _cumulative_weights(self) -> np.ndarray:
        """Equal odds for the genders within each corpus, so that no microphone predicts gender."""
        clips = Counter((voice.corpus, voice.female, voice.speaker) for voice in self.voices)
        speakers = Counter((corpus, female) for corpus, female, _ in clips)

        def weight(voice: Voice) -> float:
            group = speakers[voice.corpus, voice.female]
            rarer = min(speakers[voice.corpus, True], speakers[voice.corpus, False])
            share = 0.1 * group**0.75 if voice.female is None else (rarer + 0.2) ** 0.75
            share *= self.corpus_boost.get(voice.corpus, 1.0)
            if voice.female and (voice.median_hz or _DEEP_FEMALE_HZ) < _DEEP_FEMALE_HZ:
                share *= 2  # Few readers are older women, and many broadcasters are.
            return float(share / group / clips[voice.corpus, voice.female, voice.speaker])

        totals = np.cumsum([weight(voice) for voice in self.voices])
        return totals / totals[-1]
