"""Train the default model from `data/train`, calibrate it, and put it in the package.

    python recipes/default_model/train.py

It takes about an hour on one core, and resumes if it is stopped. teachers.py says what else to install.
"""

import argparse
import copy
from dataclasses import asdict

import corpus
import torch
from calibration import fit_calibration
from tqdm import tqdm

from voxtally.models.network import Network
from voxtally.training.augmentation.voice_changes import VoiceChanges
from voxtally.training.frame.fit import FitSettings, fit
from voxtally.training.frame.network import FrameNetwork

SHIPPED = corpus.ROOT / "src" / "voxtally" / "models" / "weights" / "default.safetensors"
# First it learns the vocal tract from boldly changed voices. Then it settles on a mix that is closer to life.
# The mean of the two stages' weights does best on held-out speakers.
STAGES = (
    FitSettings(18_000, changes=VoiceChanges(raised=0.3, lowered=0.2, restyled=0, clipped=0, swapped=0.3)),
    FitSettings(3000, seed=1, learning_rate=2e-3),
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--output", default=SHIPPED)
    arguments = parser.parse_args()

    kept, held = corpus.load()
    torch.manual_seed(0)
    network = FrameNetwork()
    stage_weights = []
    for settings in STAGES:
        checkpoint = corpus.WORK / f"steps-{settings.steps}-seed-{settings.seed}.pt"
        with tqdm(total=settings.steps, mininterval=10) as bar:
            fit(network, kept, settings, checkpoint, lambda step, _: bar.update(step - bar.n))
        stage_weights.append(copy.deepcopy(network.state_dict()))
    first, second = stage_weights
    network.load_state_dict({name: (first[name] + second[name]) / 2 for name in first})

    provenance = {
        "recipe": "recipes/default_model",
        "corpora": sorted({voice.corpus for voice in kept.voices}),
        "speakers": len({voice.speaker for voice in kept.voices}),
        "teachers": ["silero-vad", "Resemblyzer"],
        "training": [asdict(settings) for settings in STAGES],
    }
    calibration = fit_calibration(Network(network.to_file("default", {}, {})), held)
    print(calibration)
    network.to_file("default", calibration, provenance).save(arguments.output)


if __name__ == "__main__":
    main()
