import io
import os
import threading

import numpy as np
import odd_files
import pytest
from support import FEMALE_CLIP, RATE, encode

import voxtally
from voxtally.audio.reader import Audio, read_audio


@pytest.mark.parametrize("name", odd_files.SAME)
def test_an_odd_file_gets_the_clean_answer(name, tmp_path, female_samples, male_samples):
    for label, samples in (("female", female_samples), ("male", male_samples)):
        (tmp_path / name).write_bytes(odd_files.SAME[name](samples))
        clip = voxtally.classify(tmp_path / name)
        assert clip.label == label
        assert clip.duration == pytest.approx(len(samples) / RATE, abs=0.1)
        assert clip.damaged_seconds < 0.1


@pytest.mark.parametrize("name", odd_files.NO_SPEECH)
def test_sounds_that_are_no_voice_get_no_gender(name):
    data = odd_files.NO_SPEECH[name]()
    clip = voxtally.classify(data)
    assert (clip.label, clip.female_probability, clip.speech_seconds) == ("no_speech", None, 0)
    assert voxtally.segment(data).female_share is None


@pytest.mark.parametrize("name", odd_files.BAD)
def test_an_error_names_the_file_and_the_cause(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "voice.wav").write_bytes(FEMALE_CLIP.read_bytes())
    build, cause = odd_files.BAD[name]
    (tmp_path / name).write_bytes(build())
    for call in (voxtally.classify, voxtally.segment):
        with pytest.raises(voxtally.AudioError, match=f"^{name}: .*{cause}"):
            call(name)


def test_a_missing_path_and_a_folder_are_errors(tmp_path):
    for path in (tmp_path / "missing.wav", tmp_path):
        with pytest.raises(voxtally.AudioError, match=f"{path.name}: cannot be read"):
            voxtally.classify(path)


@pytest.mark.parametrize("tag", [b"", b"TAG" + bytes(125), odd_files.cover_art()], ids=["plain", "id3v1", "art"])
def test_joined_mp3s_are_read_to_the_end(tag, female_samples, male_samples):
    timeline = voxtally.segment(odd_files.mp3(female_samples) + tag + odd_files.mp3(male_samples))
    assert timeline.duration == pytest.approx((len(female_samples) + len(male_samples)) / RATE, abs=0.1)
    assert min(timeline.seconds["female"], timeline.seconds["male"]) > 1
    assert timeline.damaged_seconds == 0


@pytest.mark.parametrize("junk", [bytes, np.random.default_rng(0).bytes], ids=["zeros", "random"])
@pytest.mark.parametrize(
    "kind",
    [("mp3", "libmp3lame"), ("adts", "aac"), ("mpegts", "aac"), ("ipod", "aac"), ("flac", "flac"), ("ogg", "libopus")],
    ids=str,
)
def test_times_after_damage_are_still_right(kind, junk):
    samples = np.random.default_rng(1).normal(0, 0.02, 10 * RATE)
    samples[9 * RATE :] += 0.5 * np.sin(np.arange(RATE) * 0.2)
    data = bytearray(encode(samples, *kind))
    at, size = len(data) // 2, len(data) // 20
    data[at : at + size] = junk(size)
    audio = Audio(data)
    decoded = read_audio(audio)
    assert (7 * RATE + np.argmax(np.abs(decoded[7 * RATE :]) > 0.3)) / RATE == pytest.approx(9, abs=0.1)
    assert audio.duration == pytest.approx(10, abs=0.1)
    assert 0.2 < audio.damaged_seconds < 2.5


def test_sound_that_starts_after_the_picture_keeps_its_place(female_samples):
    clip = voxtally.classify(odd_files.video(female_samples, "matroska", start=1.0))
    assert clip.duration == pytest.approx(1 + len(female_samples) / RATE, abs=0.1)
    assert clip.damaged_seconds == 0


def test_a_pipe_works_even_for_mp4(female_samples):
    reading, writing = os.pipe()

    def send():
        with open(writing, "wb") as pipe:
            pipe.write(encode(female_samples, "ipod", "aac"))

    threading.Thread(target=send).start()
    with open(reading, "rb") as pipe:
        assert voxtally.classify(pipe).label == "female"


def test_a_file_object_is_read_from_where_it_stands_and_left_open():
    file = io.BytesIO(b"prefix" + FEMALE_CLIP.read_bytes())
    file.seek(6)
    assert voxtally.classify(file) == voxtally.classify(FEMALE_CLIP)
    assert not file.closed
