"""Train the head of `accurate` from `data/train`, join it with the shipped `default`, and put it in the package.

    python recipes/models/accurate.py

It takes about 40 minutes on one core, and resumes if it is stopped. Run it again whenever `default` changes: only the
last few minutes are then repeated. teachers.py says what else to install.
"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace

import corpus
import encoded_scenes
import numpy as np
import torch
import tuning
from tqdm import tqdm
from trials import Trials, make_trials

from voxtally.analysis.frames import Frames
from voxtally.analysis.pipeline import Pipeline
from voxtally.models.accurate import KIND, Accurate, Fusion
from voxtally.models.file import ModelFile
from voxtally.models.pretrained import files
from voxtally.training.augmentation.corpus import Corpus
from voxtally.training.frame.batches import Batch
from voxtally.training.frame.fit import FitSettings, fit
from voxtally.training.frame.network import FrameNetwork

SHARDS = 42
SHAPE = {"channels": 160, "taps": (1, 3), "width": 64, "layers": 2}
SETTINGS = FitSettings(3000, learning_rate=4e-3, weight_decay=0.3)
INPUT_DROPOUT = 0.15
FUSION = Fusion(
    first_pass_sounds=0.15, first_pass_voices=0.35, segmentation_for=0.5, segmentation_against=0.5, pooling=0.5
)
# In order of preference. The segmentation is there for real conversation, of which the trials hold none.
_GRID = {
    "segmentation_against": (1.0, 0.85, 0.7, 0.5),
    "segmentation_for": (0.7, 0.5, 0.3),
    "first_pass_sounds": (0.3, 0.15, 0.5),
    "first_pass_voices": (0.5, 0.35, 0.2),
    "pooling": (0.5, 0.25, 0.0),
}


def train_head(kept: Corpus, name: str = "head") -> ModelFile:
    shards = encoded_scenes.encode_shards(kept, SHARDS)

    def batches(rng: np.random.Generator, _: int) -> Iterator[Batch]:
        for inputs, allowed, targets in encoded_scenes.draw_scenes(shards, rng):
            kept_inputs = (rng.random((len(inputs), 1, inputs.shape[2])) > INPUT_DROPOUT) / np.float32(
                1 - INPUT_DROPOUT
            )
            yield Batch(torch.from_numpy(inputs).float().numpy() * kept_inputs, allowed, targets.astype(np.float32))

    torch.manual_seed(SETTINGS.seed)
    head = FrameNetwork(levelling=encoded_scenes.LEVELLING, inputs=shards[0].inputs.shape[2], **SHAPE)
    with tqdm(total=SETTINGS.steps, mininterval=30) as bar:
        fit(head, batches, SETTINGS, corpus.WORK / f"{name}.pt", lambda step, _: bar.update(step - bar.n))
    provenance = {
        "recipe": "recipes/models/accurate.py",
        "corpora": sorted({voice.corpus for voice in kept.voices}),
        "pretrained": [files.WHISPER.url, files.SEGMENTATION.url],
        "training": asdict(SETTINGS),
    }
    file = head.to_file("accurate", provenance)
    settings = file.settings | {"encoder": encoded_scenes.ENCODER, "fusion": asdict(FUSION)}
    return replace(
        file, kind=KIND, settings=settings, weights={k: v.astype(np.float16) for k, v in file.weights.items()}
    )


def hear_opinions(model: Accurate, trials: Trials) -> tuning.Heard:
    """Each recording's windows with their opinions, so that every fusion can be tried on one pass."""

    def opinions_of(recordings: Sequence[np.ndarray]) -> list[list]:
        found = []
        for samples in tqdm(recordings, mininterval=30):
            windows = Pipeline(model).first_look(list(Pipeline(model).windows([samples])))
            found.append(list(zip(windows, model.opinions(windows), strict=True)))
        return found

    return tuning.hear(trials, opinions_of)


def fused(model: Accurate, opinions: tuning.Heard) -> tuning.Heard:
    def frames(pairs: list) -> Frames:
        windows, logits = [window for window, _ in pairs], [model.fuse(*parts) for _, parts in pairs]
        return Frames.join(model.classes, Frames.of_windows(model.classes, windows, logits, with_pitch=False))

    return tuning.Heard(*(list(map(frames, group)) for group in vars(opinions).values()))


def tune(file: ModelFile, trials: Trials, opinions: tuning.Heard | None = None) -> ModelFile:
    model = Accurate(file)
    opinions = opinions or hear_opinions(model, trials)
    for name, values in _GRID.items():
        fusion, losses = model.fusion, {}
        for value in values:
            model.fusion = replace(fusion, **{name: value})
            tuning.calibrate(model, trials, heard := fused(model, opinions))
            print(name, value, scores := tuning.score(model, trials, heard))
            losses[value] = scores["loss"] + (scores["frames"] + scores["unheard"]) / 100
        model.fusion = replace(fusion, **{name: tuning.preferred(losses)})
    file = tuning.tuned(model, trials, fused(model, opinions))
    return replace(file, settings=file.settings | {"fusion": asdict(model.fusion), "first_pass": model.first_pass.info})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--output", default=corpus.SHIPPED / "accurate.safetensors")
    output, (training, held) = parser.parse_args().output, corpus.load()
    tune(train_head(training), make_trials(held)).save(output)
