import csv
import json
import os
import socket
import subprocess
import sys

import librosa
import numpy as np
import pytest
import safetensors.torch
import torch
from corpora import conversation
from hypothesis import given, settings
from hypothesis import strategies as st
from support import FEMALE_CLIP, MALE_CLIP, RATE, run_command

import voxtally
from voxtally.models.accurate import Opinions
from voxtally.models.pretrained import files, whisper
from voxtally.models.pretrained.segmentation import Speakers


@pytest.fixture
def offline(tmp_path):
    """An environment with an empty cache, whose hub is a port of this machine on which nothing listens."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        hub = {"HF_HOME": str(tmp_path / "cache"), "HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}"}
        yield (
            {name: value for name, value in os.environ.items() if not name.startswith("HF_")} | hub | {"NO_PROXY": "*"}
        )


def test_it_tells_the_voices_apart_and_times_them(accurate, female_samples, male_samples):
    assert [voxtally.classify(clip, model="accurate").label for clip in (FEMALE_CLIP, MALE_CLIP)] == ["female", "male"]
    talk = conversation(*[female_samples, male_samples] * 3)
    timeline = voxtally.segment(talk, sample_rate=RATE, model=accurate)
    spoken = [one for one in timeline if one.female_probability is not None]
    assert [one.label for one in spoken] == ["female", "male"] * 3
    assert [one.start for one in spoken] == pytest.approx(0.5 + 4 * np.arange(6), abs=0.4)
    assert timeline.model == accurate.info


@settings(max_examples=12)
@given(st.integers(0, 3 * RATE), st.sampled_from([1e-3, 1, 100]))
def test_any_length_and_gain_gives_finite_frames(accurate, male_samples, length, gain):
    frames = voxtally.frames(male_samples[:length] * gain, sample_rate=RATE, model=accurate)
    assert frames.female + frames.male + frames.music + frames.noise == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("level", [0, 0.05])
def test_silence_and_noise_get_no_gender(accurate, level):
    noise = np.random.default_rng(0).normal(0, level, 3 * RATE)
    assert voxtally.classify(noise, sample_rate=RATE, model=accurate).label == "no_speech"


@given(st.integers(0, 99), st.floats(0.5, 20))
def test_the_probe_moves_odds_from_speech_to_song_and_has_no_say_in_whether_there_is_a_voice(accurate, seed, odds):
    head, first = np.random.default_rng(seed).normal(0, 3, (2, 30, len(accurate.classes))).astype(np.float32)
    speakers = Speakers(np.full(30, 9, np.float32), np.zeros((30, 3), np.float32))  # Sure of a voice.
    plain, sung = (
        accurate.fuse(Opinions(head, first, np.tile(np.float32([0, 0, song]), (30, 1)), speakers, np.zeros(30, bool)))
        for song in (0, odds)
    )
    assert (sung[:, 1] - sung[:, 0] > plain[:, 1] - plain[:, 0]).all()
    np.testing.assert_allclose(np.logaddexp(*sung.T[:2]), np.logaddexp(*plain.T[:2]), atol=1e-4)
    np.testing.assert_array_equal(sung[:, 2:], plain[:, 2:])


def test_the_segmentation_s_doubt_counts_for_less_where_the_sound_is_quiet(accurate):
    talk = np.tile(np.float32([6, 0, 0, 0, 3, -6]), (2, 1))
    nobody = Speakers(np.full(2, -6, np.float32), np.zeros((2, 3), np.float32))
    quiet, loud = accurate.fuse(Opinions(talk, talk, np.zeros((2, 3), np.float32), nobody, np.array([True, False])))
    assert loud[0] < quiet[0] < 6


def test_workers_give_what_one_process_gives(accurate):
    one, two = (list(voxtally.classify_many([FEMALE_CLIP, MALE_CLIP], model=accurate, jobs=jobs)) for jobs in (1, 2))
    assert one == two


def test_it_was_tuned_with_the_default_model_that_is_shipped(accurate):
    assert accurate.file.settings["first_pass"] == voxtally.load_model().info


def test_live_audio_stays_with_default_and_says_so(accurate):
    assert voxtally.Stream(RATE, model=accurate).model.info["name"] == "default"
    assert "default is listening" in run_command("listen", "--model", "accurate", stdin=bytes(6400)).stderr


def test_the_encoder_agrees_with_one_in_pytorch(accurate, male_samples):
    path, samples = files.locate(files.WHISPER), male_samples[:44_800]
    weights = {name.removeprefix("model.encoder."): value for name, value in safetensors.torch.load_file(path).items()}
    functional = torch.nn.functional

    def apply(function, name, values, *shape, **options):
        return function(values, *shape, weights[f"{name}.weight"], weights.get(f"{name}.bias"), **options)

    first = functional.gelu(apply(functional.conv1d, "conv1", torch.tensor(whisper.log_mel(samples).T), padding=1))
    states = functional.gelu(apply(functional.conv1d, "conv2", first, stride=2, padding=1)).T
    states = states + weights["embed_positions.weight"][: len(states)]
    normed = apply(functional.layer_norm, "layers.0.self_attn_layer_norm", states, [512])
    parts = (apply(functional.linear, f"layers.0.self_attn.{part}_proj", normed) for part in "qkv")
    attended = functional.scaled_dot_product_attention(*(part.view(-1, 8, 64).transpose(0, 1) for part in parts))
    states = states + apply(functional.linear, "layers.0.self_attn.out_proj", attended.transpose(0, 1).flatten(1))
    wide = apply(
        functional.linear, "layers.0.fc1", apply(functional.layer_norm, "layers.0.final_layer_norm", states, [512])
    )
    states = states + apply(functional.linear, "layers.0.fc2", functional.gelu(wide))
    expected = functional.layer_norm(states.view(-1, 2, 512).mean(dim=1), [512]).numpy()
    assert np.corrcoef(whisper.Encoder(path, [1], 1)(samples).ravel(), expected.ravel())[0, 1] > 0.98


def test_the_mel_bands_are_whispers():
    np.testing.assert_allclose(whisper._mel_matrix().T, librosa.filters.mel(sr=RATE, n_fft=400, n_mels=80), atol=1e-6)


def test_without_a_network_one_error_says_what_to_do(offline):
    done = run_command("classify", FEMALE_CLIP, MALE_CLIP, "--model", "accurate", env=offline)
    assert (done.returncode, done.stdout, done.stderr.count("Error:")) == (1, "", 1)
    assert files.FOLDER_VARIABLE in done.stderr
    assert files.WHISPER.url in done.stderr


def test_the_files_can_come_from_a_folder_and_are_checked(accurate, offline, tmp_path):
    (folder := tmp_path / "pretrained").mkdir()
    (folder / "whisper.safetensors").symlink_to(files.locate(files.WHISPER))

    def classify():
        environment = offline | {files.FOLDER_VARIABLE: str(folder)}
        return run_command("classify", MALE_CLIP, "--model", "accurate", "-f", "jsonl", env=environment)

    assert files.SEGMENTATION.url in classify().stderr
    (folder / "model.onnx").write_bytes(bytes(files.SEGMENTATION.size))
    assert "model.onnx: this is not the" in classify().stderr
    (folder / "model.onnx").write_bytes(files.locate(files.SEGMENTATION).read_bytes())
    assert json.loads(classify().stdout)["label"] == "male"


@pytest.mark.parametrize(("model", "unneeded"), [("default", "huggingface_hub"), ("accurate", "torch")])
def test_a_model_loads_only_what_it_needs(accurate, model, unneeded):
    program = f"import sys, voxtally; voxtally.classify({str(MALE_CLIP)!r}, model={model!r})"
    program += f"; print({unneeded!r} in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "False\n"


def test_a_childs_voice_is_speech_outside_the_share(shared, accurate):
    with open(shared / "data/dev/speech.csv", newline="") as file:
        paths = [shared / "data/dev" / row["path"] for row in csv.DictReader(file) if row["age"] in ("6", "7")]
    timelines = [one.result for one in voxtally.segment_many(paths, model=accurate, jobs=1)]
    seconds = {label: sum(one.seconds[label] for one in timelines) for label in ("child", "female", "male")}
    assert seconds["child"] > seconds["female"] + seconds["male"]
    assert None in [one.female_share for one in timelines]
    assert all(part.female_probability is not None for one in timelines for part in one if part.label == "child")
