import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support import RATE

import voxtally
from voxtally.models.base import STEP_SAMPLES
from voxtally.models.network import Network
from voxtally.training.augmentation.acoustics import through_codec
from voxtally.training.augmentation.corpus import SPEECH_HOP, Corpus, Voice
from voxtally.training.augmentation.scenes import Scene
from voxtally.training.augmentation.splicing import SceneMaker
from voxtally.training.augmentation.targets import CHILD, FEMALE, NOISE, SONG, SPEECH, TARGET_COUNT, TRACT
from voxtally.training.augmentation.voice_changes import UNCHANGED, Utterance, VoiceChanges, speak
from voxtally.training.frame.batches import scene_batches
from voxtally.training.frame.fit import FitSettings, fit
from voxtally.training.frame.network import FrameNetwork


@pytest.fixture(scope="module")
def corpus(female_samples, male_samples):
    clips = ((female_samples, True), (male_samples, False))
    return Corpus(
        [Voice.analyse(clip, np.ones(len(clip) // SPEECH_HOP, bool), female, str(female), "") for clip, female in clips]
    )


@given(seed=st.integers(0, 2**32), steps=st.integers(16, 150))
def test_every_step_of_a_scene_has_sound_and_a_label(corpus, seed, steps):
    scene = SceneMaker(corpus, VoiceChanges(), np.random.default_rng(seed)).scene(steps)
    assert scene.samples.shape == (steps * STEP_SAMPLES,)
    assert np.isfinite(scene.samples).all()
    assert scene.allowed.any(axis=1).all()
    assert scene.allowed[scene.targets[:, FEMALE] != 0][:, [SPEECH, SONG]].any(axis=1).all()


def test_overlapping_voices_teach_no_gender():
    scene = Scene.of(np.zeros(10 * STEP_SAMPLES, np.float32), NOISE)
    for first_step, sign in ((0, 1), (4, -1)):
        samples = np.ones(6 * STEP_SAMPLES, np.float32)
        voice = Utterance(samples, np.ones(len(samples) // SPEECH_HOP, bool), np.full(TARGET_COUNT, sign))
        scene.label(voice, first_step, SPEECH)
    assert scene.targets[:, FEMALE].tolist() == [1] * 4 + [0] * 2 + [-1] * 4


@pytest.mark.parametrize("swapped", [0, 1])
def test_the_gender_follows_the_formants_and_not_the_pitch(corpus, swapped):
    man = corpus.voices[1]
    targets = speak(man, 2, VoiceChanges(raised=1, swapped=swapped, aged=0), np.random.default_rng(0)).targets
    assert (targets[FEMALE] > 0) == bool(swapped)
    assert targets[TRACT] == pytest.approx(1 if swapped else -1, abs=1.3)


def test_a_woman_with_a_shorter_tract_and_a_higher_pitch_teaches_child(corpus):
    woman, rng = corpus.voices[0], np.random.default_rng(0)
    child, raised = (
        speak(woman, 3, changes, rng) for changes in (VoiceChanges(aged=1), VoiceChanges(raised=1, aged=0))
    )
    assert (child.targets[CHILD] > 0, child.targets[FEMALE], raised.targets[CHILD] < 0) == (True, 0, True)
    assert child.targets[TRACT] > raised.targets[TRACT]


@given(seed=st.integers(0, 2**32))
def test_a_codec_keeps_the_sound_in_time(male_samples, seed):
    coded = through_codec(male_samples, np.random.default_rng(seed))
    loudness = [np.abs(one[:46_080]).reshape(-1, 160).mean(axis=1) for one in (male_samples, coded)]
    assert abs(np.correlate(*loudness, "full").argmax() - len(loudness[0]) + 1) <= 1


def batches_of(corpus, changes):
    return lambda rng, steps: scene_batches(SceneMaker(corpus, changes, rng), "speech bands", 64, steps)


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr("voxtally.training.frame.batches._BATCH_SCENES", 8)
    monkeypatch.setattr("voxtally.training.frame.batches._FRESH_SCENES", 1)


def small_network():
    return FrameNetwork(channels=32, taps=(1, 3), width=16, layers=1)


def test_training_resumes_where_it_stopped(corpus, tmp_path, small_batches):
    settings = FitSettings(steps=30, checkpoint_every=10)
    losses = []

    def train(stop_at):
        def on_step(step, loss):
            losses.append((step, loss))
            if step == stop_at:
                raise KeyboardInterrupt

        torch.manual_seed(0)
        fit(small_network(), batches_of(corpus, VoiceChanges()), settings, tmp_path / "checkpoint", on_step)

    with pytest.raises(KeyboardInterrupt):
        train(stop_at=22)
    train(stop_at=None)
    steps, values = zip(*losses, strict=True)
    assert list(steps) == [*range(1, 23), *range(21, 31)]
    assert np.isfinite(values).all()


def test_training_learns_to_tell_two_voices_apart(corpus, small_batches):
    torch.manual_seed(0)
    network = small_network()
    fit(network, batches_of(corpus, UNCHANGED), FitSettings(steps=80))
    model = Network(network.to_file("two voices", {}))
    woman, man = (voxtally.frames(voice.samples, sample_rate=RATE, model=model) for voice in corpus.voices)
    assert woman.female.sum() > 2 * woman.male.sum()
    assert man.male.sum() > 2 * man.female.sum()
