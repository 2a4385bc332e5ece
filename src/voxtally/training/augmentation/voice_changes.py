"""Make a calm reader shout, mumble, sing or laugh, so that pitch alone cannot decide."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.signal import lfilter

from voxtally.audio.chunks import SAMPLE_RATE
from voxtally.training.augmentation.acoustics import at_level, change_speed, log_uniform, power, smooth_noise
from voxtally.training.augmentation.corpus import SPEECH_HOP, Voice
from voxtally.training.augmentation.formants import move_first_formant
from voxtally.training.augmentation.psola import overlap_add, pitch_contour
from voxtally.training.augmentation.targets import FEMALE_TO_MALE_FORMANTS, TRACT, targets_of

_FORMANT_SPREAD = 0.03
_MIN_CYCLES = 10
_CHILD_TO_FEMALE_FORMANTS = (1.15, 1.3)
# Such voices are rare in life, so they teach about formants but count for little towards the verdict.
_SWAPPED_WEIGHT, _DEEPEST_WEIGHT = 0.1, 0.4


@dataclass(frozen=True)
class Utterance:
    samples: np.ndarray
    active: np.ndarray  # One flag for each SPEECH_HOP samples.
    targets: np.ndarray  # See `targets_of`.

    def __getitem__(self, hops: slice) -> "Utterance":
        first, end, _ = hops.indices(len(self.active))
        return Utterance(self.samples[first * SPEECH_HOP : end * SPEECH_HOP], self.active[hops], self.targets)


@dataclass(frozen=True)
class VoiceChanges:
    """The share of turns that get each change."""

    raised: float = 0.27
    lowered: float = 0.15
    restyled: float = 0.15  # At about the usual pitch, so that effort and PSOLA's traces tell nothing.
    clipped: float = 0.1
    swapped: float = 0.15  # Played so much faster or slower that the formants are the other gender's.
    aged: float = 0.1  # Women made into children in that way, and children into women.
    in_between: float = 0.0  # Played at a speed that leaves the label in doubt. Only a teacher can judge these.


UNCHANGED = VoiceChanges(0, 0, 0, 0, 0, 0)


@dataclass(frozen=True)
class _Excerpt:
    samples: np.ndarray
    active: np.ndarray
    centres: np.ndarray
    lengths: np.ndarray

    @property
    def pitch(self) -> np.ndarray:
        return pitch_contour(self.centres, self.lengths, len(self.active) * SPEECH_HOP)


def _excerpt(voice: Voice, seconds: float, formant_ratio: float, rng: np.random.Generator) -> _Excerpt:
    """A random part of the clip, played faster or slower, which moves formants and pitch alike."""
    hops = min(int(seconds * SAMPLE_RATE * formant_ratio / SPEECH_HOP) + 2, len(voice.is_speech))
    first = int(rng.integers(len(voice.is_speech) - hops + 1))
    start, stop = first * SPEECH_HOP, (first + hops) * SPEECH_HOP
    samples = change_speed(voice.samples[start:stop], formant_ratio)
    count = len(samples) // SPEECH_HOP
    source_hops = np.minimum((np.arange(count) * formant_ratio).astype(int), hops - 1)
    inside = slice(*np.searchsorted(voice.cycle_centres, (start, stop)))
    return _Excerpt(
        samples[: count * SPEECH_HOP] / np.float32(np.sqrt(power(voice.samples))),
        voice.is_speech[first + source_hops],
        np.rint((voice.cycle_centres[inside] - start) / formant_ratio).astype(int),
        voice.cycle_lengths[inside] / formant_ratio,
    )


def _stretch_voiced(excerpt: _Excerpt, stretch: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
    """For voiced hops stretched as given: each new hop's source position, and its source hop."""
    ends = np.cumsum(np.where(excerpt.pitch > 0, stretch, 1.0))
    position = np.interp(np.arange(int(ends[-1])), np.r_[0, ends], np.arange(len(ends) + 1))
    return position * SPEECH_HOP, position.astype(int)


def _render(
    excerpt: _Excerpt, times: np.ndarray, pitch: np.ndarray, effort: float, rng: np.random.Generator
) -> np.ndarray:
    """Effort up to 1 flattens the spectrum, as shouting does; down to -1 it steepens it, as falsetto does."""
    samples = overlap_add(excerpt.samples, excerpt.centres, excerpt.lengths, times, pitch, rng.uniform(2.0, 4.0))
    pole = np.exp(-2 * np.pi * rng.uniform(600, 2500) / SAMPLE_RATE)
    zero = pole + (0.97 - pole) * abs(effort)
    if effort < 0:
        pole, zero = zero, pole
    samples = lfilter(np.array([1, -zero], "f4"), np.array([1, -pole], "f4"), samples)
    return samples * np.float32(np.sqrt(power(excerpt.samples) / power(samples)))


def _with_fundamental(samples: np.ndarray, pitch: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Add the first harmonic, which a lowered voice lacks, since its source had no sound down there."""
    level = np.square(samples).reshape(-1, SPEECH_HOP).mean(axis=1)
    loudness = uniform_filter1d(level, 3).clip(0) ** 0.3 * level.mean() ** 0.2 * (pitch > 0)
    gain = uniform_filter1d(loudness.repeat(SPEECH_HOP), SPEECH_HOP) * log_uniform(rng, 0.25, 1.3)
    phase = np.cumsum(pitch.repeat(SPEECH_HOP)) * (2 * np.pi / SAMPLE_RATE)
    return samples + gain.astype(np.float32) * np.sin(phase.astype(np.float32))


def _creaky(pitch: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Let the lowest stretches fall into slow, uneven pulses."""
    lowness = -np.log(np.where(pitch > 0, pitch, np.inf)) + 0.1 * smooth_noise(rng, len(pitch), 15)
    creaks = (pitch > 0) & (lowness > np.quantile(lowness[pitch > 0], rng.uniform(0.6, 0.95)))
    return np.where(creaks, np.maximum(pitch * 0.5 * np.exp(0.2 * rng.standard_normal(len(pitch))), 45), pitch)


def speak(voice: Voice, seconds: float, changes: VoiceChanges, rng: np.random.Generator) -> Utterance:
    """Up to about `seconds` of the voice, often at another pitch and tempo."""
    spoken = _change_voice(voice, seconds, changes, rng)
    if changes.clipped and rng.random() < changes.clipped:
        limit = log_uniform(rng, 0.15, 2)
        return replace(spoken, samples=at_level(spoken.samples.clip(-limit, limit), 0))
    return spoken


def _change_voice(voice: Voice, seconds: float, changes: VoiceChanges, rng: np.random.Generator) -> Utterance:
    female, child, weight, usual_hz = voice.female, voice.child, 1.0, voice.median_hz
    formant_ratio = float(np.exp(_FORMANT_SPREAD * np.clip(rng.normal(), -2, 2)))
    if female and usual_hz and rng.random() < changes.aged:
        female, child, weight = None, True, 0.5
        formant_ratio = rng.uniform(*_CHILD_TO_FEMALE_FORMANTS)
    elif child and rng.random() < 2 * changes.aged:
        female, child, weight = True, False, 0.3
        formant_ratio = 1 / rng.uniform(*_CHILD_TO_FEMALE_FORMANTS)
    elif female is not None and rng.random() < changes.swapped:
        female, weight = not female, _SWAPPED_WEIGHT
        formant_ratio *= FEMALE_TO_MALE_FORMANTS ** (1 if female else -1)
    elif rng.random() < changes.in_between:
        weight, formant_ratio = 0, log_uniform(rng, 0.87, 1.15)
    choice, effort, target_hz, jaw = rng.random(), rng.uniform(-0.3, 0.4), None, 1.0
    if child and (not voice.child or choice < changes.raised):
        target_hz = 235 * 2 ** rng.beta(1.2, 3.5)
    elif female is not None and choice < changes.raised:
        height = rng.beta(1.2, 2.0)
        target_hz = 230 * 2.5**height if female else 135 * 4.0**height
        effort = min(1.0, rng.uniform(0, 0.5 + height)) if rng.random() < 0.75 else -0.7 * rng.random()
        formant_ratio *= 1 + 0.06 * height  # The larynx rises and falls with the voice.
        jaw += 0.45 * (0.15 + height) * rng.random()
    elif female is not None and choice < changes.raised + changes.lowered:
        depth = rng.random()
        target_hz = 200 * 0.56**depth if female else 150 * 0.5**depth
        formant_ratio *= 1 - 0.04 * depth
        jaw -= 0.18 * depth * rng.random()
        weight *= _DEEPEST_WEIGHT**depth
    elif usual_hz and choice < changes.raised + changes.lowered + changes.restyled:
        target_hz, effort = usual_hz * formant_ratio * log_uniform(rng, 0.9, 1.15), rng.uniform(-0.3, 1)
        jaw += 0.15 * effort * rng.random()

    targets = targets_of(voice, female, child, weight, formant_ratio)
    excerpt = _excerpt(voice, seconds, formant_ratio, rng)
    if target_hz is None or usual_hz is None or len(excerpt.centres) < _MIN_CYCLES:
        return Utterance(excerpt.samples, excerpt.active, targets)
    excerpt = replace(excerpt, samples=move_first_formant(excerpt.samples, jaw, usual_hz * formant_ratio))
    hesitation = np.exp(rng.uniform(0, 0.4) * smooth_noise(rng, len(excerpt.active), 25))
    if rng.random() < 0.35:  # People draw out a syllable while they think, and that is no song.
        hesitation *= 1 + rng.uniform(1, 4) * (smooth_noise(rng, len(hesitation), 12) - 0.7).clip(0, 1)
    times, hops = _stretch_voiced(excerpt, log_uniform(rng, 0.5, 1.4) * formant_ratio * hesitation)
    source_pitch = excerpt.pitch[hops]
    melody = np.clip(source_pitch / (usual_hz * formant_ratio), 0.6, 1.7) ** log_uniform(rng, 0.5, 1.5)
    melody *= np.exp(rng.uniform(0, 0.12) * smooth_noise(rng, len(hops), 35))
    pitch = np.where(source_pitch > 0, np.clip(target_hz * melody, 55, 750), 0)
    if rng.random() < 0.15:  # A hoarse or a trembling voice.
        pitch *= np.exp(rng.uniform(0, 0.06) * smooth_noise(rng, len(hops), log_uniform(rng, 1, 8)))
    if target_hz < 220 and pitch.any() and rng.random() < 0.35:
        pitch = _creaky(pitch, rng)
    samples = _render(excerpt, times, pitch, effort, rng)
    if target_hz < 0.85 * usual_hz * formant_ratio and rng.random() < 0.7:
        samples = _with_fundamental(samples, pitch, rng)
    return Utterance(samples, excerpt.active[hops], targets)


def exclaim(voice: Voice, rng: np.random.Generator) -> Utterance:
    """A recorded laugh, cry or murmur. Its gender is a guess, so it counts for less."""
    formant_ratio = log_uniform(rng, 0.94, 1.06)
    excerpt, targets = _excerpt(voice, 3, formant_ratio, rng), targets_of(voice, voice.female, voice.child, 0.5, 1)
    targets[TRACT] = 0
    return Utterance(excerpt.samples, excerpt.active, targets)


def sing(voice: Voice, seconds: float, slowness: float, rng: np.random.Generator) -> Utterance | None:
    """The voice with its vowels drawn out on the notes of a scale, or None if it has too few."""
    formant_ratio = float(np.exp(_FORMANT_SPREAD * rng.normal()))
    excerpt = _excerpt(voice, seconds / slowness**0.5, formant_ratio, rng)
    if len(excerpt.centres) < _MIN_CYCLES:
        return None
    usual_hz = SAMPLE_RATE / float(np.median(excerpt.lengths))
    excerpt = replace(excerpt, samples=move_first_formant(excerpt.samples, rng.uniform(0.95, 1.25), usual_hz))
    level = np.square(excerpt.samples).reshape(-1, SPEECH_HOP).mean(axis=1) ** 0.25
    held = np.exp(0.5 * smooth_noise(rng, len(level), 20))
    times, hops = _stretch_voiced(excerpt, 1 + (slowness - 1) * held * level / level.max())
    voiced = excerpt.pitch[hops] > 0

    note_starts = np.diff(voiced, prepend=False) & voiced | (rng.random(len(hops)) < rng.uniform(0.005, 0.03))
    degrees = np.clip(np.cumsum(note_starts * rng.integers(-2, 3, len(hops))), -4, 4)
    semitones = uniform_filter1d(np.rint(degrees * 12 / 7), int(rng.integers(3, 12)))
    vibrato = np.sin(np.arange(len(hops)) * 2 * np.pi * rng.uniform(0.045, 0.07))
    semitones += vibrato * rng.uniform(0, 0.8) ** 2 + rng.uniform(0.05, 0.3) * smooth_noise(rng, len(hops), 8)
    key_hz = log_uniform(rng, 115, 320) if voice.female is False else log_uniform(rng, 210, 500)
    pitch = voiced * key_hz * np.exp2(semitones / 12)
    samples = _render(excerpt, times, pitch, rng.uniform(-0.4, 0.9), rng)
    return Utterance(samples, excerpt.active[hops], targets_of(voice, voice.female, voice.child, 0.5, formant_ratio))


def vocal_noise(voice: Voice, rng: np.random.Generator) -> np.ndarray | None:
    """Something like a laugh, a cough or a moan: bursts of one breathy vowel of the voice."""
    excerpt = _excerpt(voice, 1.5, log_uniform(rng, 0.9, 1.25), rng)
    if len(excerpt.centres) < _MIN_CYCLES:
        return None
    centres = np.minimum(excerpt.centres, len(excerpt.samples) - 1)
    vowel = centres[np.abs(excerpt.samples[centres]).argmax()]
    burst_hops = int(log_uniform(rng, 14, 28) if rng.random() < 0.6 else log_uniform(rng, 30, 150))
    hops = np.arange(burst_hops * int(rng.integers(1, 2 + 200 // burst_hops)))
    within = hops % burst_hops / burst_hops
    pitch = log_uniform(rng, 130, 550) * np.exp(
        -rng.uniform(0, 0.5) * within - rng.uniform(-0.1, 0.4) * hops / len(hops)
        + rng.uniform(0, 0.15) * smooth_noise(rng, len(hops), 3)
    )  # fmt: skip
    times = vowel + 250 * smooth_noise(rng, len(hops), 10)
    voiced = _render(excerpt, times, pitch, rng.uniform(0, 0.8), rng)
    shape = np.pad(excerpt.samples, 48)[vowel : vowel + 96] * np.hanning(96)
    breath = np.convolve(rng.standard_normal(len(voiced) + 1), np.diff(shape), "same")[: len(voiced)]
    breath *= np.sqrt(power(voiced) / power(breath)) * log_uniform(rng, 0.1, 4)
    envelope = np.minimum(within * 12, 1) * np.exp(-rng.uniform(2, 7) * within)
    envelope *= np.exp(0.4 * smooth_noise(rng, len(hops), burst_hops))
    gain = np.interp(np.arange(len(voiced)) / SPEECH_HOP, hops, envelope)
    return ((voiced + breath) * gain).astype(np.float32)
