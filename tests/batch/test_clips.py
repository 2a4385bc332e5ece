import io
import os
import shutil

import numpy as np
import pytest
from corpora import conversation, make_tree
from hypothesis import given, settings
from hypothesis import strategies as st
from support import FEMALE_CLIP, MALE_CLIP, RATE, encode

import voxtally
from voxtally.audio.inputs import Input, find_audio
from voxtally.audio.parts import iter_audio
from voxtally.audio.reader import read_audio
from voxtally.batch.analyses import ClipJob, TimelineJob
from voxtally.options import Part


def test_a_folder_gives_its_audio_sorted_and_nothing_else(tmp_path):
    make_tree(tmp_path, ["b/no-ending", "a/[x] é.WAV", "a/notes.txt", ".git/y.wav", "a/._x.wav"])
    (tmp_path / "a" / "up").symlink_to(tmp_path)
    (tmp_path / "empty").mkdir()
    os.mkfifo(tmp_path / "pipe.wav")
    assert [os.path.relpath(item.name, tmp_path) for item in find_audio(tmp_path)] == ["a/[x] é.WAV", "b/no-ending"]
    (outcome,) = voxtally.classify_many(tmp_path / "empty")
    assert outcome.error.endswith("empty: the folder holds no audio files")


@pytest.mark.parametrize("jobs", [1, 2])
def test_every_kind_of_source_gets_the_single_calls_verdict_in_order(jobs, female_samples):
    sources = [MALE_CLIP, female_samples, "missing.wav", MALE_CLIP.read_bytes(), io.BytesIO(FEMALE_CLIP.read_bytes())]
    outcomes = list(voxtally.classify_many(sources, sample_rate=RATE, jobs=jobs))
    assert [one.result and one.result.label for one in outcomes] == ["male", "female", None, "male", "female"]
    assert outcomes[2].error.startswith("missing.wav: cannot be read")
    alone = voxtally.classify(MALE_CLIP)
    assert outcomes[0].result.female_probability == pytest.approx(alone.female_probability, abs=2e-4)


@pytest.mark.parametrize(("call", "job"), [(voxtally.classify_many, ClipJob), (voxtally.segment_many, TimelineJob)])
def test_checkpoints_are_reused_until_an_input_or_an_option_changes(call, job, tmp_path, monkeypatch):
    clips, runs, real_run = make_tree(tmp_path / "clips", ["a.wav", "b.wav"]), [], job.analyse
    monkeypatch.setattr(job, "analyse", lambda *arguments: runs.append(1) or real_run(*arguments))

    def again(**options):
        return list(call([clips, "missing.wav"], jobs=1, checkpoints=tmp_path / "kept", **options))

    first = again()
    assert (again(), len(runs)) == (first, 1)
    assert first[2].error.kind == "missing"
    assert vars(again()[2].error.exception) == vars(first[2].error.exception)
    again(confidence=0.99)
    shutil.copy(MALE_CLIP, clips / "a.wav")
    assert again() != first
    assert len(runs) == 3


@pytest.fixture(scope="module")
def long_mp3(tmp_path_factory, female_samples, male_samples):
    path = tmp_path_factory.mktemp("parts") / "talk.mp3"
    path.write_bytes(encode(conversation(female_samples, male_samples, female_samples), "mp3", "libmp3lame"))
    return str(path)


def samples_or_error(audio):
    try:
        return read_audio(audio)
    except voxtally.AudioError as error:
        return str(error)


@settings(max_examples=15)
@given(st.lists(st.tuples(st.integers(0, 130), st.none() | st.integers(0, 50)), min_size=2, max_size=5))
def test_parts_cut_in_one_pass_equal_parts_read_alone(long_mp3, parts):
    parts.sort(key=lambda part: part[0])
    items = [
        Input(long_mp3, "talk", Part(start / 10, (length and (start + length) / 10) or None)) for start, length in parts
    ]
    for item, audio in zip(items, iter_audio(items, None), strict=True):
        np.testing.assert_array_equal(samples_or_error(audio), samples_or_error(item.audio()))


def test_parts_in_order_open_their_recording_once(long_mp3, monkeypatch):
    opened, real_audio = [], Input.audio
    monkeypatch.setattr(Input, "audio", lambda *arguments: opened.append(1) or real_audio(*arguments))
    items = [Input(long_mp3, "talk", Part(start, start + 2)) for start in range(10)]
    assert [len(read_audio(audio)) for audio in iter_audio(items, None)] == [2 * RATE] * 10
    assert len(opened) == 1
