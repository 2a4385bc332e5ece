"""Train the default model from `data/train`, calibrate it, and put it in the package.

    python recipes/default_model/train.py

It takes about 50 minutes on one core, and resumes if it is stopped. teachers.py says what else to install.
"""

import argparse
from dataclasses import asdict

import corpus
import torch
from calibration import fit_calibration
from tqdm import tqdm

from voxtally.models.network import Network
from voxtally.training.fit import FitSettings, fit
from voxtally.training.network import FrameNetwork

SHIPPED = corpus.ROOT / "src" / "voxtally" / "models" / "weights" / "default.safetensors"
STEPS = 18_000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--steps", type=int, default=STEPS)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--output", default=SHIPPED)
    arguments = parser.parse_args()

    kept, held = corpus.load()
    settings = FitSettings(arguments.steps, arguments.seed)
    torch.manual_seed(settings.seed)
    network = FrameNetwork()
    checkpoint = corpus.WORK / f"steps-{settings.steps}-seed-{settings.seed}.pt"
    with tqdm(total=settings.steps, mininterval=10) as bar:
        fit(network, kept, settings, checkpoint, lambda step, _: bar.update(step - bar.n))

    provenance = {
        "recipe": "recipes/default_model",
        "corpora": sorted({voice.corpus for voice in kept.voices}),
        "speakers": len({voice.speaker for voice in kept.voices}),
        "teachers": ["silero-vad", "Resemblyzer"],
        "training": asdict(settings),
    }
    calibration = fit_calibration(Network(network.to_file("default", {}, {})), held)
    print(calibration)
    network.to_file("default", calibration, provenance).save(arguments.output)


if __name__ == "__main__":
    main()
