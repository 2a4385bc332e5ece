"""Train a default network further, taught by other models, and leave it in build/models for tune.py.

    python recipes/models/refine.py

One core makes scenes and lets the teachers judge them, while another learns. It resumes if it is
stopped. teachers.py says what else to install.
"""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import corpus
import numpy as np
import torch
from distillation import Learner, Plan
from encoded_scenes import Supply
from learning import Pace, learn, untuned
from scoring import frames_by

from voxtally.models import high_voices
from voxtally.models.loading import load_model
from voxtally.training.augmentation.targets import SOUNDS, VOICES
from voxtally.training.augmentation.voice_changes import VoiceChanges
from voxtally.training.frame.fit import FitSettings
from voxtally.training.frame.network import FrameNetwork

# The kind of voice is learnt mostly from the teachers, since its labels would be learnt by heart.
SETTINGS = FitSettings(10_000, learning_rate=3e-3, voice_weights=(0.75, 0.45), voiceprint_weight=0.3)
_TAUGHT_WEIGHTS = (0.5, 4, 2.5)
_CHANGES = VoiceChanges(aged=0.16, in_between=0.2)
_PACE = Pace(batch_steps=4800, steps_a_delivery=2, first_deliveries=50, pool_deliveries=4000)  # The pool takes 5 GB.


def mean_logits(teachers: Sequence[str], samples: np.ndarray) -> np.ndarray:
    """For each class, over the teachers that know it."""
    opinions = {name: [] for name in (*SOUNDS, *VOICES)}
    for model in map(load_model, teachers):
        heard = frames_by(model)(samples)
        for name in opinions.keys() & model.classes.position.keys():
            outputs = np.array([frames.output(name) for frames in heard])
            opinions[name].append(np.log(outputs + 1e-6) if name in SOUNDS else outputs)
    return np.stack([np.mean(each, axis=0) for each in opinions.values()], axis=-1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument(
        "--start", default="default", help="The model whose network for high voices is trained further."
    )
    parser.add_argument("--teachers", nargs="+", default=["accurate"], help="Models. Name one twice to weigh it twice.")
    parser.add_argument("--steps", type=int, default=SETTINGS.steps)
    arguments = parser.parse_args()

    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    main_network, second = high_voices.split(load_model(arguments.start).file)
    kept, start = corpus.load()[0], FrameNetwork.from_file(second or main_network)
    learner = Learner(Plan(replace(SETTINGS, steps=arguments.steps), start.shape, taught_weights=_TAUGHT_WEIGHTS))
    learner.network.load_state_dict(start.state_dict())
    supply = Supply(kept, _CHANGES, partial(mean_logits, arguments.teachers))
    learn(learner, supply, _PACE, corpus.WORK / "refined.pt")
    untuned("default", learner, kept, "recipes/models/refine.py").save(corpus.WORK / "default.safetensors")


if __name__ == "__main__":
    main()
