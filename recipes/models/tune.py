"""Tune the networks that train.py or refine.py has left, on held-out speakers, and put both models in the package.

    python recipes/models/tune.py

`accurate` is joined with `default`, so it is always tuned again. That takes about ten minutes on one core, and a new
head's probe takes another fifteen.
"""

import argparse
from collections.abc import Sequence
from dataclasses import asdict, replace
from itertools import chain

import corpus
import numpy as np
import scoring
from probe import with_probe
from probe_clips import clips_over_music, song_clips, voice_clips
from tqdm import tqdm
from trials import Trials, make_trials

from voxtally.analysis.frames import Frames
from voxtally.analysis.pipeline import Pipeline
from voxtally.models import high_voices
from voxtally.models.accurate import KIND, Accurate, Fusion
from voxtally.models.file import ModelFile
from voxtally.models.loading import load_model
from voxtally.models.network import Network
from voxtally.models.pretrained import files

FUSION = Fusion(
    first_pass_sounds=0.3,
    first_pass_voices=0.2,
    probe_voices=0.3,
    probe_song=0.7,
    segmentation_for=0.3,
    segmentation_against=0.7,
    segmentation_against_quiet=0.5,
    pooling=0.25,
)
_SECOND_SHARE = 0.75  # On the trials it does a little better than a half, or all.
# In order of preference. The segmentation is there for real conversation, of which the trials hold none.
_GRID = {
    "segmentation_against": (0.7, 0.5, 0.85),
    "segmentation_against_quiet": (0.5, 0.3, 0.7),
    "segmentation_for": (0.3, 0.5, 0.7),  # More of it takes song and laughter for speech.
    "first_pass_sounds": (0.3, 0.15, 0.5),
    "first_pass_voices": (0.5, 0.35, 0.2),
    "probe_voices": (0.3, 0.4, 0.2),
    "probe_song": (0.7, 0.5, 0.3),  # All of it loses talk over music, of which the trials hold too little.
    "pooling": (0.25, 0.5, 0.0),  # More of it loses short replies.
}


def tune_default(file: ModelFile, trials: Trials) -> ModelFile:
    model = Network(file)
    return scoring.tuned(model, trials, scoring.hear(trials, scoring.frames_by(model)))


def tune_high_voices(main: ModelFile, second: ModelFile, trials: Trials) -> ModelFile:
    """Only the threshold of `child` is set. The costs, and the calibration of `female`, stay the main network's."""
    model = Network(file := high_voices.join(high_voices.split(main)[0], second, _SECOND_SHARE))
    scoring.calibrate(model, trials, heard := scoring.hear(trials, scoring.frames_by(model)))
    print(scoring.score(model, trials, heard))
    calibration = file.settings["calibration"] | {"child": asdict(model.calibration["child"])}
    return replace(file, settings=file.settings | {"calibration": calibration})


def as_accurate(head: ModelFile) -> ModelFile:
    provenance = head.provenance | {"pretrained": [files.WHISPER.url, files.SEGMENTATION.url]}
    return replace(head, kind=KIND, settings=head.settings | {"fusion": asdict(FUSION)}, provenance=provenance)


def hear_opinions(model: Accurate, trials: Trials) -> scoring.Heard:
    """Each recording's windows with their opinions, so that every fusion can be tried on one pass."""

    def opinions_of(recordings: Sequence[np.ndarray]) -> list[list]:
        found = []
        for samples in tqdm(recordings, mininterval=30):
            windows = Pipeline(model).first_look(list(Pipeline(model).windows([samples])))
            found.append(list(zip(windows, model.opinions(windows), strict=True)))
        return found

    return scoring.hear(trials, opinions_of)


def fused(model: Accurate, opinions: scoring.Heard) -> scoring.Heard:
    def frames(pairs: list) -> Frames:
        windows, logits = [window for window, _ in pairs], [model.fuse(parts) for _, parts in pairs]
        return Frames.join(model.classes, Frames.of_windows(model.classes, windows, logits, with_pitch=False))

    return scoring.Heard(*(list(map(frames, group)) for group in vars(opinions).values()))


def tune_accurate(file: ModelFile, trials: Trials, opinions: scoring.Heard | None = None) -> ModelFile:
    model = Accurate(file)
    opinions = opinions or hear_opinions(model, trials)
    for name, values in _GRID.items():
        fusion, losses = model.fusion, {}
        for value in values:
            model.fusion = replace(fusion, **{name: value})
            scoring.calibrate(model, trials, heard := fused(model, opinions))
            print(name, value, scores := scoring.score(model, trials, heard))
            losses[value] = scores["loss"] + scoring.overall_error(model, trials, heard)
        model.fusion = replace(fusion, **{name: scoring.preferred(losses, 0.005)})
    file = scoring.tuned(model, trials, fused(model, opinions))
    return replace(file, settings=file.settings | {"fusion": asdict(model.fusion), "first_pass": model.first_pass.info})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--high-voices", action="store_true", help="The new network replaces only the second one.")
    only_second = parser.parse_args().high_voices
    kept, held = corpus.load()
    trials = make_trials(held)
    default, head = (corpus.WORK / f"{name}.safetensors" for name in ("default", "accurate"))
    shipped = corpus.SHIPPED / default.name
    if only_second:
        tune_high_voices(ModelFile.read(shipped), ModelFile.read(default), trials).save(shipped)
    elif default.exists():
        tune_default(ModelFile.read(default), trials).save(shipped)
    if head.exists():
        clips = chain(voice_clips(kept), song_clips(kept, load_model()), clips_over_music(kept))
        file = with_probe(ModelFile.read(head), clips)
    else:
        file = ModelFile.read(corpus.SHIPPED / head.name)
    tune_accurate(as_accurate(file), trials).save(corpus.SHIPPED / head.name)
