"""Train the head of `accurate` anew from `data/train`, and leave it in build/models for tune.py.

    python recipes/models/train.py

It takes about an hour of CPU time and 9 GB, and resumes if it is stopped. teachers.py says what else to install.
"""

import math
from dataclasses import replace

import corpus
import torch
from distillation import Learner, Plan
from encoded_scenes import Supply
from learning import Pace, learn, untuned

from voxtally.training.augmentation.voice_changes import VoiceChanges
from voxtally.training.frame.fit import FitSettings

_ENCODER = {"layers": [1, 2, 3], "full_rate_layers": 1}
# With many more steps it learns the speakers by heart.
_PLAN = Plan(
    FitSettings(3000, learning_rate=4e-3, weight_decay=0.3),
    {"inputs": 1760, "channels": 160, "taps": (1, 3), "width": 64},
    input_dropout=0.15,
)
_CHANGES = VoiceChanges(raised=0.24, lowered=0.13, restyled=0.1, swapped=0.05, aged=0.12)
_DELIVERIES = 1000  # 21 hours, which are all made before the first step.


def main() -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    kept, learner = corpus.load()[0], Learner(_PLAN)
    pace = Pace(4000, math.inf, _DELIVERIES, _DELIVERIES)
    learn(learner, Supply(kept, _CHANGES, encoder=_ENCODER), pace, corpus.WORK / "head.pt")
    file = untuned("accurate", learner, kept, "recipes/models/train.py")
    replace(file, settings=file.settings | {"encoder": _ENCODER}).save(corpus.WORK / "accurate.safetensors")


if __name__ == "__main__":
    main()
