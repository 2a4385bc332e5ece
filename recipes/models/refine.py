"""Train the shipped `default` further, taught by the shipped `accurate`, and leave it in build/models for tune.py.

    python recipes/models/refine.py

It needs no GPU: one core makes scenes and lets the teacher judge them, while another learns. It takes two and a half
hours, and resumes if it is stopped. teachers.py says what else to install.
"""

from functools import cache

import corpus
import numpy as np
import torch
from distillation import Learner, Plan
from encoded_scenes import Supply, Windows
from learning import Pace, learn_together, save_untuned

from voxtally.models.file import ModelFile
from voxtally.models.network import Layers
from voxtally.models.pretrained import files
from voxtally.models.pretrained.whisper import Encoder
from voxtally.training.frame.fit import FitSettings
from voxtally.training.frame.network import FrameNetwork

# The kind of voice is learnt mostly from the teacher, since its labels would be learnt by heart.
SETTINGS = FitSettings(38_000, learning_rate=3e-3, voice_weights=(0.75, 0.45), voiceprint_weight=0.3)
_TAUGHT_WEIGHTS = (0.5, 4, 2.5)
_DELIVERY_SCENES = 4
_PACE = Pace(batch_steps=4800, steps_a_delivery=1.5, pool_steps=8_000_000)  # The pool takes 5 GB.


@cache
def _teacher() -> tuple[Encoder, Layers]:
    file = ModelFile.read(corpus.SHIPPED / "accurate.safetensors")
    return Encoder(files.locate(files.WHISPER), **file.settings["encoder"]), Layers(file)


def _taught(windows: Windows) -> Windows:
    encoder, head = _teacher()
    pairs = zip(windows.inputs.float().numpy(), windows.whisper.float().numpy(), strict=True)
    logits = head([np.hstack([inputs, encoder.of_mel(mel)]) for inputs, mel in pairs])
    return windows._replace(whisper=windows.allowed[..., :0], taught=torch.tensor(np.array(logits)))


def main() -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    kept, shipped = corpus.load()[0], FrameNetwork.from_file(ModelFile.read(corpus.SHIPPED / "default.safetensors"))
    shape = {name: value for name, value in shipped.shape.items() if name != "inputs"}
    learner = Learner(Plan(SETTINGS, shape, taught_weights=_TAUGHT_WEIGHTS))
    learner.network.load_state_dict(shipped.state_dict())
    learn_together({"refined": learner}, Supply(kept, _DELIVERY_SCENES, _taught).deliveries, _PACE)
    save_untuned("default", learner, kept, "recipes/models/refine.py")


if __name__ == "__main__":
    main()
