"""Train any kind of model on labelled data, and score it on the speakers held out."""

import os
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from voxtally import __version__
from voxtally.analysis.pipeline import Pipeline
from voxtally.audio.reader import read_audio
from voxtally.datasets.examples import is_feature_table
from voxtally.datasets.manifests import ManifestSource
from voxtally.errors import ModelError
from voxtally.evaluation.clips import ClipScores, score_clips
from voxtally.evaluation.predictions import StageProgress, no_progress, predict
from voxtally.models import network
from voxtally.models.base import Model
from voxtally.models.file import ModelFile
from voxtally.models.loading import load_model
from voxtally.models.tree import TreeModel
from voxtally.models.utterance import UtteranceModel
from voxtally.storage.locations import StrPath
from voxtally.training.calibration import calibrate_on_validation
from voxtally.training.frame.settings import AdaptSettings, NetworkSettings
from voxtally.training.preparation import (
    Prepared,
    Reading,
    add_acoustic_features,
    add_values,
    job_key,
    mfcc_inputs,
    prepare,
)
from voxtally.training.tree.fit import TreeSettings, fit_tree
from voxtally.training.tree.tune import tree_rows
from voxtally.training.utterance.models import fit_utterance_model, load_trainer
from voxtally.training.utterance.settings import UtteranceSettings

Settings = NetworkSettings | TreeSettings | UtteranceSettings


@dataclass(frozen=True, slots=True)
class Trained:
    model: Model
    scores: dict[str, ClipScores]  # By held-out split. For an adapted model, also "validation, before" and so on.
    notes: list[str]  # What was left out of the data, and why.


def train(
    data: ManifestSource,
    settings: Settings | None = None,
    *,
    output: StrPath | None = None,
    hold_out: float = 0.15,
    seed: int = 0,
    progress: StageProgress = no_progress,
    **reading: Any,
) -> Trained:
    """Train a model, on a GPU if there is one.

    Args:
        data: Any manifest with genders, a data frame, or, for a tree, a table of features.
        settings: Their class says what to train: `AdaptSettings`, `NetworkSettings`, `TreeSettings` or
            `UtteranceSettings`. By default, the shipped network is adapted, and a feature table gives a tree.
        output: The model file to write. Unfinished work is kept beside it, so the same call resumes.
        hold_out: The share of speakers to validate on, unless the table has a column `split`.
        seed: Decides the split and the training, in place of any seed in `settings`.
        reading: Any of `label_column`, `speaker_column`, `audio_column`, `audio_root`, `encoding`,
            `channel_column`, `gender_map`, `skip_bad_rows`, `include_children`, `jobs`, and
            `on_note`, which is called with each of the result's notes as soon as it is known.

    Raises:
        FormatError: The data is bad. This is raised before training starts, and names the rows.
    """
    data = Reading(**reading).open(data)
    settings = settings or (TreeSettings() if is_feature_table(data) else AdaptSettings())
    base = _base_of(settings)
    for_tree = isinstance(settings, TreeSettings)
    prepared = prepare(data, Reading(**reading), {"validation": hold_out}, seed, for_tree=for_tree)
    prepared.check_output(output, getattr(settings, "base", None))
    job = _Job(prepared, seed, output, progress)
    model: Model
    if isinstance(settings, TreeSettings):
        add_acoustic_features(prepared, settings.variant, progress)
        tree = fit_tree(*tree_rows(prepared, "train", settings.balance), settings)
        model = TreeModel(job.sign(tree.to_file(settings.variant), asdict(settings)))
    elif isinstance(settings, UtteranceSettings):
        model = job.utterance_model(replace(settings, seed=seed))
    else:
        model = job.frame_network(settings, base)
    model = calibrate_on_validation(model, prepared, progress)
    if output is not None:
        model.save(output)
    job.forget_checkpoint()
    return Trained(model, dict(_held_out_scores(prepared, base, model, progress)), prepared.notes)


def _held_out_scores(
    data: Prepared, base: Model | None, model: Model, progress: StageProgress
) -> Iterator[tuple[str, ClipScores]]:
    for split in ("validation", "test"):
        examples = [data.examples[row] for row in data.rows_of(split)]
        for name, judge in {f"{split}, before": base, split: model}.items():
            if judge and examples:
                found = predict(examples, Pipeline(judge), data.reading.jobs, progress).probabilities
                yield name, score_clips([one.female for one in examples], found, [one.speaker for one in examples])


def _base_of(settings: Settings) -> Model | None:
    if not isinstance(settings, AdaptSettings):
        return None
    base = load_model(settings.base)
    if base.file.kind != network.KIND:
        raise ModelError(base.file.name, f"only a frame network can be adapted, and this is a {base.file.kind} model")
    return base


@dataclass
class _Job:
    data: Prepared
    seed: int
    output: StrPath | None
    progress: StageProgress
    _checkpoint: Path | None = None

    def sign(self, file: ModelFile, settings: dict[str, Any]) -> ModelFile:
        return self.data.sign(file, self.output, settings | {"seed": self.seed})

    def utterance_model(self, settings: UtteranceSettings) -> Model:
        load_trainer([settings.architecture])
        add_values(self.data, partial(mfcc_inputs, layout=settings.layout), self.progress)
        rows = self.data.rows_of("train", "validation")
        held = np.isin(rows, self.data.rows_of("validation"))
        inputs, is_female = [self.data.values[row] for row in rows], self.data.is_female[rows]
        checkpoint = self._name_checkpoint(asdict(settings), [is_female, held, *inputs])
        file = fit_utterance_model(inputs, is_female, held, settings, checkpoint, partial(self.progress, "training"))
        return UtteranceModel(self.sign(file, asdict(settings)))

    def frame_network(self, settings: NetworkSettings, base: Model | None) -> Model:
        from voxtally.training.augmentation.corpus import Corpus
        from voxtally.training.frame.models import find_training_voices, fit_frame_network, read_sounds

        music, noises = read_sounds(settings.music), read_sounds(settings.noise)
        add_values(self.data, read_audio, self.progress)
        voices = find_training_voices(self.data, Pipeline(base), self.progress)
        if not (base or music):
            self.data.note("With no music to learn from, this network will often take music for speech.")
        choices: dict[str, Any] = {"steps": settings.steps, "learning_rate": settings.learning_rate}
        if base and isinstance(settings, AdaptSettings):
            choices |= {"base": base.info, "strength": settings.strength}
        labels = [(voice.female, voice.speaker) for voice in voices]
        checkpoint = self._name_checkpoint([choices, labels], [*(voice.samples for voice in voices), *music, *noises])
        corpus = Corpus(voices, music=music, noises=noises)
        file = fit_frame_network(
            corpus,
            settings,
            base.file if base else None,
            self.seed,
            checkpoint,
            lambda step: self.progress("training", step, settings.steps),
        )
        return network.Network(self.sign(file, choices))

    def _name_checkpoint(self, description: object, arrays: list[np.ndarray]) -> Path | None:
        if self.output is not None:
            self._checkpoint = Path(
                f"{os.fspath(self.output)}.{job_key([__version__, description, self.seed], arrays)}.partial"
            )
        return self._checkpoint

    def forget_checkpoint(self) -> None:
        if self._checkpoint:
            self._checkpoint.unlink(missing_ok=True)
