"""The loop in which networks learn side by side from one pool of scenes, and what it leaves on disk."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, replace
from itertools import islice

from corpus import WORK
from cuda_graphs import Replayed
from distillation import FULL_RATE_LAYERS, Learner
from encoded_scenes import Pool, Windows
from tqdm import trange

from voxtally.models.pretrained import files
from voxtally.training.augmentation.corpus import Corpus

_FIRST_DELIVERIES = 50


@dataclass(frozen=True)
class Pace:
    batch_steps: int
    steps_a_delivery: float
    pool_steps: int


def learn_together(learners: dict[str, Learner], supply: Callable[[int], Iterator[Windows]], pace: Pace) -> None:
    """For as many steps as the first one's plan has, less those in the checkpoints. `supply` takes a seed."""
    done = min(learner.resume(WORK / f"{name}.pt") for name, learner in learners.items())
    settings = next(iter(learners.values())).settings
    if done == settings.steps:
        return
    deliveries, pool = supply(settings.seed * 1_000_000 + done), Pool(pace.pool_steps)
    for windows in islice(deliveries, _FIRST_DELIVERIES):
        pool.add(windows)
    replays = {name: Replayed(learner.train().step) for name, learner in learners.items()}
    for step in (bar := trange(done + 1, settings.steps + 1, mininterval=30)):
        batch = pool.draw(step, pace.batch_steps)
        for name, learner in learners.items():
            learner.schedule(step)
            replays[name].start(*batch)
        if step % pace.steps_a_delivery < 1:
            pool.add(next(deliveries))
        losses = {name: replay.finish()[0] for name, replay in replays.items()}
        if step % settings.checkpoint_every == 0 or step == settings.steps:
            bar.set_postfix({name: float(loss) for name, loss in losses.items()}, refresh=False)
            for name, learner in learners.items():
                learner.save(WORK / f"{name}.pt", step)


def save_untuned(name: str, learner: Learner, kept: Corpus, recipe: str) -> None:
    provenance = {
        "recipe": recipe,
        "corpora": sorted({voice.corpus for voice in kept.voices}),
        "speakers": len({voice.speaker for voice in kept.voices}),
        "teachers": ["silero-vad", "Resemblyzer", files.WHISPER.repository],
        "training": asdict(learner.plan),
    }
    file = learner.network.to_file(name, provenance)
    if layers := learner.plan.layers:
        encoder = {"layers": list(layers), "full_rate_layers": FULL_RATE_LAYERS}
        file = replace(file, settings=file.settings | {"encoder": encoder})
    # Half precision halves the file.
    weights = {key: one.astype("f2") if one.ndim == 2 else one for key, one in file.weights.items()}
    replace(file, weights=weights).save(WORK / f"{name}.safetensors")
