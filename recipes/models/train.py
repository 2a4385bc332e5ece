"""Train the networks of both models anew from `data/train`, and leave them in build/models for tune.py.

    python recipes/models/train.py

First come the teachers: heads on Whisper's encoder, each stopped before it learns the speakers by heart. Their mean
opinion then teaches `default` and the head of `accurate`. It is meant for a GPU of 80 GB and 16 cores, and resumes if
it is stopped. teachers.py says what else to install.
"""

from collections.abc import Sequence
from dataclasses import replace

import corpus
import torch
from distillation import FULL_RATE_LAYERS, LAYERS, Learner, Plan, Preparation
from encoded_scenes import Supply
from learning import Pace, learn_together, save_untuned
from torch_whisper import TorchEncoder

from voxtally.models.pretrained import files
from voxtally.training.augmentation.corpus import Corpus
from voxtally.training.frame.fit import FitSettings, best_device

_HEAD = {"channels": 160, "taps": (1, 3), "width": 64}
_DEFAULT = {"channels": 160, "taps": (1, 1), "slow_channels": 224, "slow_taps": (1, 3, 1), "width": 128}


def _teacher(seed: int, layers: tuple[int, ...], input_dropout: float = 0.15, **weights: float) -> Plan:
    return Plan(FitSettings(2600, seed, 4e-3, 0.3, **weights), _HEAD, layers, input_dropout)


# They differ, so that their errors do.
TEACHERS = {
    "teacher-1": _teacher(1, (1, 2, 3)),
    "teacher-2": _teacher(2, (1, 2, 4, 6), voiceprint_weight=0),
    "teacher-3": _teacher(3, (2, 3, 4), 0.3),
    "teacher-4": _teacher(4, (1, 3, 6), tract_weight=4),
    "teacher-5": _teacher(5, LAYERS, 0.3),
    "teacher-6": _teacher(6, (1, 4), voiceprint_weight=0, tract_weight=4),
}
# The kind of voice is learnt from the teachers alone, since its labels would be learnt by heart.
_TAUGHT = FitSettings(30_000, voice_weights=(0, 0), voiceprint_weight=0)
STUDENTS = {
    "default": Plan(replace(_TAUGHT, weight_decay=0.05), _DEFAULT, taught_weights=(1, 5, 3), state_weight=2),
    "accurate": Plan(replace(_TAUGHT, learning_rate=4e-3, tract_weight=0), _HEAD, LAYERS, 0.05, (2, 5, 3)),
}

_DELIVERY_SCENES = 24
_PACE = Pace(batch_steps=14_400, steps_a_delivery=3, pool_steps=8_000_000)  # The pool takes 45 GB.


def train(plans: dict[str, Plan], kept: Corpus, teachers: Sequence[Learner] = ()) -> dict[str, Learner]:
    device = best_device()
    learners = {name: Learner(plan).to(device) for name, plan in plans.items()}
    encoder = TorchEncoder(files.locate(files.WHISPER), device, LAYERS, FULL_RATE_LAYERS)
    prepare, supply = Preparation(encoder, device, teachers), Supply(kept, _DELIVERY_SCENES)
    learn_together(learners, lambda seed: map(prepare, supply.deliveries(seed)), _PACE)
    return learners


def main() -> None:
    torch.set_float32_matmul_precision("high")
    torch.set_flush_denormal(True)
    kept = corpus.load()[0]
    teachers = train(TEACHERS, kept)
    for name, learner in train(STUDENTS, kept, list(teachers.values())).items():
        save_untuned(name, learner, kept, "recipes/models/train.py")


if __name__ == "__main__":
    main()
