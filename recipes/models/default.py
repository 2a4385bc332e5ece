"""Train the default model from `data/train`, tune it on held-out speakers, and put it in the package.

    python recipes/models/default.py

It takes about five hours on one core, and resumes if it is stopped. Run accurate.py after it. teachers.py says what
else to install.
"""

import argparse
from dataclasses import asdict, replace

import corpus
import torch
import tuning
from tqdm import tqdm
from trials import make_trials

from voxtally.models.network import Network
from voxtally.training.augmentation.corpus import Corpus
from voxtally.training.augmentation.splicing import SceneMaker
from voxtally.training.augmentation.voice_changes import VoiceChanges
from voxtally.training.frame.batches import scene_batches
from voxtally.training.frame.fit import FitSettings, fit
from voxtally.training.frame.network import FrameNetwork

SHAPE = {}
LONG_RUN = FitSettings(80_000)
_POOL_SCENES = 12_000


def train(network: FrameNetwork, kept: Corpus, settings: FitSettings, name: str) -> None:
    def batches(rng, steps):
        return scene_batches(SceneMaker(kept, VoiceChanges(), rng), network.levelling, _POOL_SCENES, steps)

    with tqdm(total=settings.steps, desc=name, mininterval=60) as bar:
        fit(network, batches, settings, corpus.WORK / f"{name}.pt", lambda step, _: bar.update(step - bar.n))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--output", default=corpus.SHIPPED / "default.safetensors")
    parser.add_argument(
        "--cool-down", type=int, metavar="STEPS", help="Finish a copy of the stopped long run in so many steps."
    )
    arguments = parser.parse_args()

    kept, held = corpus.load()
    torch.set_flush_denormal(True)
    torch.manual_seed(LONG_RUN.seed)
    network, stages = FrameNetwork(**SHAPE), [asdict(LONG_RUN)]
    if arguments.cool_down:
        saved = torch.load(corpus.WORK / "long-run.pt", weights_only=True)
        torch.nn.ModuleDict({"network": network}).load_state_dict(saved["network"], strict=False)
        cool_down = replace(LONG_RUN, steps=arguments.cool_down, seed=1, learning_rate=0.6 * LONG_RUN.learning_rate)
        train(network, kept, cool_down, f"cool-down-{saved['step']}-{cool_down.steps}")
        stages = [stages[0] | {"stopped_at": saved["step"]}, asdict(cool_down)]
    else:
        train(network, kept, LONG_RUN, "long-run")

    provenance = {
        "recipe": "recipes/models/default.py",
        "corpora": sorted({voice.corpus for voice in kept.voices}),
        "speakers": len({voice.speaker for voice in kept.voices}),
        "teachers": ["silero-vad", "Resemblyzer"],
        "training": stages,
    }
    model, trials = Network(network.to_file("default", provenance)), make_trials(held)
    tuning.tuned(model, trials, tuning.hear(trials, tuning.frames_by(model))).save(arguments.output)


if __name__ == "__main__":
    main()
