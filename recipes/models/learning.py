"""The loop in which a network learns from a pool of scenes, and the model file that it leaves."""

from dataclasses import asdict, dataclass, replace
from itertools import islice
from pathlib import Path

from distillation import Learner
from encoded_scenes import Pool, Supply
from tqdm import tqdm, trange

from voxtally.models.file import ModelFile
from voxtally.models.pretrained import files
from voxtally.training.augmentation.corpus import Corpus
from voxtally.training.frame.fit import best_device


@dataclass(frozen=True)
class Pace:
    batch_steps: int
    steps_a_delivery: float
    first_deliveries: int
    pool_deliveries: int


def learn(learner: Learner, supply: Supply, pace: Pace, checkpoint: Path) -> None:
    """For as many steps as its plan has, less those in the checkpoint. It uses a GPU if there is one."""
    settings, done = learner.settings, learner.to(device := best_device()).resume(checkpoint)
    if done == settings.steps:
        return
    deliveries, pool = supply.deliveries(settings.seed, int(done / pace.steps_a_delivery)), Pool(pace.pool_deliveries)
    for windows in tqdm(islice(deliveries, pace.first_deliveries), total=pace.first_deliveries, mininterval=30):
        pool.add(windows)
    for step in (bar := trange(done + 1, settings.steps + 1, mininterval=30)):
        learner.train().schedule(step)
        loss = learner.step(pool.draw(step, pace.batch_steps, device))
        if step % pace.steps_a_delivery < 1:
            pool.add(next(deliveries))
        if step % settings.checkpoint_every == 0 or step == settings.steps:
            bar.set_postfix(loss=loss.item(), refresh=False)
            learner.save(checkpoint, step)


def untuned(name: str, learner: Learner, kept: Corpus, recipe: str) -> ModelFile:
    provenance = {
        "recipe": recipe,
        "corpora": sorted({voice.corpus for voice in kept.voices}),
        "speakers": len({voice.speaker for voice in kept.voices}),
        "teachers": ["silero-vad", "Resemblyzer", files.WHISPER.repository],
        "training": asdict(learner.plan),
    }
    file = learner.network.to_file(name, provenance)
    # Half precision halves the file.
    return replace(file, weights={key: one.astype("f2") if one.ndim == 2 else one for key, one in file.weights.items()})
