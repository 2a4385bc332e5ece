"""The recordings that training examples are spliced from."""

from collections import Counter, defaultdict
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
    female: bool | None  # None teaches no gender: a child, or a doubtful label.
    speaker: str
    corpus: str
    voiceprint: np.ndarray | None = None  # A speaker encoder's unit vector, to be learnt as a second task.
    child: bool | None = False  # None for the years between a young child and an adult.
    emphasis: float = 1.0  # How often it is drawn, against the other clips of its corpus and gender.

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
    laughs: list[Voice] = field(default_factory=list)  # And sobs and groans.
    shouts: list[Voice] = field(default_factory=list)  # Many are words, so they may count as speech or not.
    murmurs: list[Voice] = field(default_factory=list)  # Such as "oh" and "hmm", which may be replies.
    corpus_boost: dict[str, float] = field(default_factory=dict)

    def draw_voice(self, rng: np.random.Generator) -> Voice:
        return self.voices[int(np.searchsorted(self._cumulative_weights, rng.random()))]

    @cached_property
    def _cumulative_weights(self) -> np.ndarray:
        """Equal odds for the genders within each corpus, so that no microphone predicts gender."""
        clips = Counter(voice.speaker for voice in self.voices)
        groups = [(voice.corpus, voice.female, bool(voice.child)) for voice in self.voices]
        own = [self._emphasis(voice) / clips[voice.speaker] for voice in self.voices]
        speakers = Counter(group for group, _ in {*zip(groups, (voice.speaker for voice in self.voices), strict=True)})
        totals: defaultdict[tuple[str, bool | None, bool], float] = defaultdict(float)
        for group, weight in zip(groups, own, strict=True):
            totals[group] += weight

        def share(corpus: str, female: bool | None, child: bool) -> float:
            if female is None:
                return float((1.6 if child else 0.1) * speakers[corpus, None, child] ** 0.75)
            rarer = min(speakers[corpus, True, False], speakers[corpus, False, False])
            return float((rarer + 0.2) ** 0.75 * self.corpus_boost.get(corpus, 1.0))

        weights = np.cumsum([share(*group) * weight / totals[group] for group, weight in zip(groups, own, strict=True)])
        return weights / weights[-1]

    @staticmethod
    def _emphasis(voice: Voice) -> float:
        """Few readers are women with deep voices, and many broadcasters are."""
        return voice.emphasis * (2 if voice.female and (voice.median_hz or _DEEP_FEMALE_HZ) < _DEEP_FEMALE_HZ else 1)
