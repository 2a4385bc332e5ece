"""Search the smoother's costs on held-out speakers and sounds, and print the best for `analysis/smoothing.py`.

    python recipes/default_model/tune.py [MODEL]

It also prints what each confidence and each bias for short clips would do.
"""

import sys
from dataclasses import replace

import corpus
import numpy as np
from calibration import labelled_voices, roughened
from scipy.ndimage import binary_closing, binary_dilation

import voxtally
from voxtally.analysis.frames import Frames
from voxtally.analysis.smoothing import FEMALE, MALE, UNSURE, find_voices, label_frames
from voxtally.analysis.verdicts import gather_evidence
from voxtally.audio.chunks import SAMPLE_RATE
from voxtally.models.base import SONG, SPEECH, STEP_SAMPLES, Model
from voxtally.models.declarations import Costs
from voxtally.options import Options
from voxtally.training.augmentation import backgrounds
from voxtally.training.augmentation.acoustics import at_level
from voxtally.training.augmentation.corpus import Corpus
from voxtally.training.augmentation.scenes import Scene, SceneMaker
from voxtally.training.augmentation.targets import GENDER
from voxtally.training.augmentation.voice_changes import VoiceChanges

_GRID = {
    "voice_bias": (-0.5, 0.0, 0.5, 1.0),
    "voice_change": (2.0, 4.0, 6.0, 9.0),
    "talk_bias": (-1.0, -0.5, 0.0, 0.5, 1.0),
    "talk_change": (10.0, 20.0, 40.0, 80.0),
    "music_distrust": (0.0, 0.5, 1.0, 2.0),
    "turn_change": (20.0, 30.0, 45.0, 70.0),
    "turn_change_in_pause": (6.0, 12.0, 20.0, 30.0),
}
_PAUSE_STEPS = 8  # Pauses under 0.3 s count as speech.
_COLLAR_STEPS = 2  # References differ by this much on where speech ends.
_SCENES = 100


def hear(samples: np.ndarray, model: Model) -> Frames:
    return voxtally.frames(at_level(samples, -26), sample_rate=SAMPLE_RATE, model=model)


def make_scenes(held: Corpus, rng: np.random.Generator) -> list[Scene]:
    """Minutes spliced like radio: short items with two speakers each, and real songs between some of them."""
    voices = [voice for voice in held.voices if voice.female is not None]

    def item() -> Scene:
        steps = int(rng.integers(100, 400))
        if rng.random() < 0.1:
            return Scene.of(backgrounds.recorded(held.songs, steps * STEP_SAMPLES, 1.15, rng), SONG)
        pair = {held.draw_voice(rng).speaker for _ in range(2)}
        cast = [voice for voice in voices if voice.speaker in pair] or voices
        return SceneMaker(replace(held, voices=cast), VoiceChanges(0.1, 0.1, 0.1, 0.03, 0), rng).scene(steps)

    return [Scene.join([item() for _ in range(6)]) for _ in range(_SCENES)]


def frame_error(heard: list[tuple[Scene, Frames]], model: Model, costs: Costs) -> float:
    """Missed, false and wrongly labelled frames over the frames of speech."""
    smoothing, errors, speech = Options(costs=costs), 0, 0
    for scene, frames in heard:
        labels = label_frames(find_voices(frames, model, smoothing), smoothing)
        gender = scene.targets[:, GENDER]
        known = (gender != 0) & scene.allowed[:, SPEECH]
        errors += np.count_nonzero(known & (labels != np.where(gender > 0, FEMALE, MALE)))
        with_pauses = scene.allowed[:, SPEECH] | binary_closing(scene.allowed[:, SPEECH], np.ones(_PAUSE_STEPS))
        errors += np.count_nonzero(~binary_dilation(with_pauses, iterations=_COLLAR_STEPS) & (labels <= UNSURE))
        speech += np.count_nonzero(known)
    return errors / speech


def search_costs(held: Corpus, model: Model, rng: np.random.Generator) -> Costs:
    heard = [(scene, hear(scene.samples, model)) for scene in make_scenes(held, rng)]
    best = Costs()
    for name, values in _GRID.items():
        errors = {value: frame_error(heard, model, replace(best, **{name: value})) for value in values}
        print(name, {value: f"{error:.2%}" for value, error in errors.items()})
        best = replace(best, **{name: min(errors, key=errors.__getitem__)})
    return best


def report_clips(held: Corpus, model: Model, costs: Costs, rng: np.random.Generator) -> None:
    def verdicts(clips: list[Frames], costs: Costs, confidence: float = 0.5) -> np.ndarray:
        evidence = (gather_evidence([frames], model, Options(costs=costs)) for frames in clips)
        return np.array([one.verdict(model, confidence, 10).label for one in evidence])

    voices = labelled_voices(held)
    clean = [hear(voice.samples, model) for voice in voices]
    rough = [hear(roughened(voice, held, rng), model) for voice in voices]
    sounds = {
        name: [hear(backgrounds.recorded(sounds, 4 * SAMPLE_RATE, 1.1, rng), model) for _ in range(150)]
        for name, sounds in (("songs", held.songs), ("music", held.music), ("noises", held.noises))
    }
    for bias in (0.0, 1.0, 1.5, 2.0):
        groups = {"clean": clean, "rough": rough, **sounds}.items()
        found = {name: verdicts(clips, replace(costs, short_clip_bias=bias)) != "no_speech" for name, clips in groups}
        print(f"short_clip_bias {bias}: heard as speech", {name: f"{one.mean():.1%}" for name, one in found.items()})
    truth = np.array(["female" if voice.female else "male" for voice in voices])
    for confidence in (0.7, 0.8, 0.85, 0.9, 0.95, 0.97):
        for name, clips in (("clean", clean), ("rough", rough)):
            labels = verdicts(clips, costs, confidence)
            right = np.mean((labels == truth)[np.isin(labels, ("female", "male"))])
            unsure, mixed = (np.mean(labels == label) for label in ("unsure", "mixed"))
            print(f"confidence {confidence}, {name}: right {right:.1%}, unsure {unsure:.1%}, mixed {mixed:.1%}")


if __name__ == "__main__":
    tuned, material, generator = voxtally.load_model(*sys.argv[1:]), corpus.load()[1], np.random.default_rng(1)
    best_costs = search_costs(material, tuned, generator)
    print(best_costs)
    report_clips(material, tuned, best_costs, generator)
