"""Train the networks of both models from `data/train`, and leave them in build/models for tune.py.

    python recipes/models/train.py

First come the teachers: heads on Whisper's encoder, each stopped before it learns the speakers by heart. Their mean
opinion then teaches `default` and the head of `accurate`. It takes about ten minutes on an H100 with 16 cores, and days
without a GPU. It resumes if it is stopped. teachers.py says what else to install.
"""

from dataclasses import asdict, replace
from itertools import islice

import corpus
import encoded_scenes
import torch
from cuda_graphs import Replayed
from distillation import FULL_RATE_LAYERS, LAYERS, Learner, Plan, Preparation
from torch_whisper import TorchEncoder
from tqdm import trange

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

_BATCH_STEPS = 14_400
_STEPS_A_DELIVERY = 3
_FIRST_DELIVERIES = 50
_POOL_STEPS = {"cuda": 8_000_000, "cpu": 500_000}  # Each takes 6 kB.
_CHECKPOINT_EVERY = 1000


def train_together(plans: dict[str, Plan], kept: Corpus, teachers: list[Learner]) -> list[Learner]:
    """All learn from the same batches, for as many steps as the first plan has."""
    device, learners = best_device(), [Learner(plan) for plan in plans.values()]
    checkpoints = [corpus.WORK / f"{name}.pt" for name in plans]
    done = min(learner.to(device).resume(path) for learner, path in zip(learners, checkpoints, strict=True))
    if done == (steps := learners[0].settings.steps):
        return learners

    deliveries = encoded_scenes.deliveries(kept, seed=len(teachers) * steps + done)
    encoder = TorchEncoder(files.locate(files.WHISPER), device, LAYERS, FULL_RATE_LAYERS)
    pool = encoded_scenes.Pool(Preparation(encoder, device, teachers), _POOL_STEPS[device.type])
    for windows in islice(deliveries, _FIRST_DELIVERIES):
        pool.add(windows)
    replays = [Replayed(learner.step) for learner in learners]
    for step in (bar := trange(done + 1, steps + 1, mininterval=30)):
        batch = pool.draw(step, _BATCH_STEPS)
        for learner, replay in zip(learners, replays, strict=True):
            learner.schedule(step)
            replay.start(*batch)
        if step % _STEPS_A_DELIVERY == 0:
            pool.add(next(deliveries))
        losses = [replay.finish()[0] for replay in replays]
        if step % _CHECKPOINT_EVERY == 0 or step == steps:
            bar.set_postfix(dict(zip(plans, map(float, losses), strict=True)), refresh=False)
            for learner, path in zip(learners, checkpoints, strict=True):
                learner.save(path, step)
    return learners


def save_untuned(name: str, learner: Learner, kept: Corpus) -> None:
    provenance = {
        "recipe": "recipes/models/train.py",
        "corpora": sorted({voice.corpus for voice in kept.voices}),
        "speakers": len({voice.speaker for voice in kept.voices}),
        "teachers": ["silero-vad", "Resemblyzer", files.WHISPER.repository],
        "training": asdict(learner.plan),
    }
    file = learner.network.to_file(name, provenance)
    if layers := learner.plan.layers:
        encoder = {"layers": list(layers), "full_rate_layers": FULL_RATE_LAYERS}
        file = replace(file, settings=file.settings | {"encoder": encoder})
    file.save(corpus.WORK / f"{name}.safetensors")


def main() -> None:
    torch.set_float32_matmul_precision("high")
    torch.set_flush_denormal(True)
    kept = corpus.load()[0]
    students = train_together(STUDENTS, kept, train_together(TEACHERS, kept, []))
    for name, learner in zip(STUDENTS, students, strict=True):
        save_untuned(name, learner, kept)


if __name__ == "__main__":
    main()
