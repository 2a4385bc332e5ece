import io
import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from typing import get_args

import numpy as np
import odd_files
import pytest
from corpora import SUFFIXES
from hypothesis import given
from hypothesis import strategies as st
from support import FEMALE_CLIP, RATE
from web_support import FILE_HEAD, FORM

import voxtally
from voxtally.errors import ErrorKind
from voxtally.formats.timelines import write_timeline
from voxtally.formats.turns import speakers_document

CLIP = {"file": ("first.wav", FEMALE_CLIP.read_bytes())}
SUBTITLES = b"1\n00:00:00,300 --> 00:00:03,000\nANA: Hello\n\n2\n00:00:03,500 --> 00:00:06,200\nBO: Hi\n"


@pytest.mark.parametrize("options", [{}, {"confidence": 1, "singing": True, "start": 0.5, "end": 2}])
def test_classify_gives_the_librarys_answer(client, options):
    answer = client.post("/api/classify", files=CLIP, data=options)
    assert answer.json() == asdict(voxtally.classify(FEMALE_CLIP, **options))


@pytest.mark.parametrize("output_format", SUFFIXES)
def test_segment_gives_the_librarys_answer(client, dialogue, output_format):
    options, expected = {"min_pause": 2.0, "min_segment": 0.5}, io.StringIO()
    write_timeline(voxtally.segment(dialogue, **options), expected, output_format, source="talk.wav")
    files = {"file": ("talk.wav", dialogue)}
    assert (
        client.post("/api/segment", files=files, data=options | {"format": output_format}).text == expected.getvalue()
    )


def test_speakers_gives_the_librarys_answer(client, dialogue):
    answer = client.post("/api/speakers", files={"file": ("talk.wav", dialogue), "turns": SUBTITLES}).json()
    assert answer == speakers_document(voxtally.classify_speakers(dialogue, SUBTITLES), "talk.wav")
    assert [(row["speaker"], row["label"]) for row in answer["speakers"]] == [("ANA", "female"), ("BO", "male")]


def test_without_turns_each_channel_is_a_speaker(client, female_samples, male_samples):
    call = odd_files.wav(
        np.stack([np.pad(female_samples[:40_000], (0, 40_000)), np.pad(male_samples[:40_000], (40_000, 0))], 1)
    )
    answer = client.post("/api/speakers", files={"file": ("call.wav", call)}).json()
    assert answer == speakers_document(voxtally.classify_speakers(call), "call.wav")
    assert [row["label"] for row in answer["speakers"]] == ["female", "male"]
    assert client.post("/api/speakers", files=CLIP).status_code == 422


def test_turns_are_never_taken_for_a_path(client, tmp_path):
    (path := tmp_path / "turns.srt").write_bytes(SUBTITLES)
    answer = client.post("/api/speakers", files=CLIP | {"turns": (str(path), str(path).encode())})
    assert (answer.status_code, answer.json()["detail"]) == (422, f"{path}: not an RTTM, SRT or WebVTT file")
    assert client.post("/api/speakers", files=CLIP, data={"turns": str(path)}).status_code == 422


@pytest.mark.parametrize("name", odd_files.SAME)
def test_an_odd_file_gets_the_clean_answer(client, name, female_samples):
    files = {"file": (name, odd_files.SAME[name](female_samples))}
    clip, timeline = (client.post(f"/api/{route}", files=files).json() for route in ("classify", "segment"))
    assert (clip["label"], timeline["path"]) == ("female", name)
    assert timeline["female_share"] > 0.5
    assert clip["duration"] == timeline["duration"] == pytest.approx(len(female_samples) / RATE, abs=0.1)


@pytest.mark.parametrize("name", odd_files.NO_SPEECH)
def test_sounds_that_are_no_voice_get_no_gender(client, name):
    files = {"file": (name, odd_files.NO_SPEECH[name]())}
    assert client.post("/api/classify", files=files).json()["label"] == "no_speech"
    assert client.post("/api/segment", files=files).json()["female_share"] is None


@pytest.mark.parametrize("name", odd_files.BAD)
def test_an_error_names_the_file_and_the_cause(client, name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "voice.wav").write_bytes(FEMALE_CLIP.read_bytes())
    build, cause = odd_files.BAD[name]
    for route in ("classify", "segment", "playable", "overview", "take"):
        answer = client.post(f"/api/{route}", files={"file": (name, build())})
        refusal = json.loads(answer.text.splitlines()[-1])
        assert answer.status_code == (200 if route == "overview" else 422)
        assert refusal["detail"].startswith(f"{name}: {refusal['cause']}")
        assert cause in refusal["cause"]
        assert refusal["kind"] in get_args(ErrorKind)


def test_joined_damaged_and_tiny_files(client, female_samples, male_samples):
    joined = odd_files.mp3(female_samples) + odd_files.cover_art() + odd_files.mp3(male_samples)
    damaged = joined[:20_000] + bytes(3000) + joined[23_000:]
    for data in (joined, damaged):
        timeline = client.post("/api/segment", files={"file": data}).json()
        assert timeline["duration"] == pytest.approx((len(female_samples) + len(male_samples)) / RATE, abs=0.15)
        assert (timeline["damaged_seconds"] > 0.1) == (data is damaged)
    tiny = client.post("/api/segment", files={"file": odd_files.wav(female_samples[RATE : RATE + 4800])}).json()
    assert tiny["segments"][-1]["end"] == 0.3


def test_a_body_of_unstated_length_that_spills_to_disk(client, female_samples):
    data = odd_files.wav(np.tile(female_samples, 2), 96_000, "FLOAT")
    request = client.build_request("POST", "/api/classify", files={"file": data})
    headers = {"Content-Type": request.headers["Content-Type"]}
    answer = client.post("/api/classify", content=iter(request.stream), headers=headers)
    assert answer.json() == asdict(voxtally.classify(data))


@pytest.mark.parametrize(
    ("request_parts", "status", "cause"),
    [
        ({}, 415, "multipart"),
        ({"content": FEMALE_CLIP.read_bytes()}, 415, "multipart"),
        ({"data": {"file": str(FEMALE_CLIP)}}, 415, "multipart"),
        ({"files": {"audio": b"x"}}, 422, "file: Field required"),
        ({"files": {"file": (None, str(FEMALE_CLIP))}}, 422, "file: "),
        ({"files": [("file", b"x"), ("file", FEMALE_CLIP.read_bytes())]}, 422, "more than once"),
        ({"files": [(f"file{index}", b"x") for index in range(9)]}, 400, "Too many files"),
        ({"files": CLIP, "params": {"confidence": 0.9}}, 422, "fields of the form"),
        ({"files": CLIP, "data": {"confidense": 0.9}}, 422, "confidense"),
        ({"files": CLIP, "data": {"confidence": "nan"}}, 422, "confidence"),
        ({"files": CLIP, "data": {"start": 2, "end": 1}}, 422, "later than start"),
        ({"files": CLIP, "data": {"start": 99}}, 422, "the audio ends"),
        ({"files": CLIP, "data": {"track": 1}}, 422, "no audio track 1"),
        ({"content": b"x", "headers": {"Content-Type": "multipart/form-data"}}, 400, "boundary"),
        ({"content": b"junk", "headers": FORM}, 400, "Invalid"),
        ({"content": FILE_HEAD + FEMALE_CLIP.read_bytes(), "headers": FORM}, 422, "file: Field required"),
    ],
)
def test_a_bad_request_gets_its_cause(client, request_parts, status, cause):
    answer = client.post("/api/classify", **request_parts)
    assert answer.status_code == status
    assert cause in answer.json()["detail"]


@given(st.lists(st.tuples(st.integers(0, 330), st.integers(0, 20), st.binary(max_size=6)), min_size=1, max_size=3))
def test_a_mangled_form_gets_a_result_or_a_refusal(client, edits):
    parts = {"files": {"file": ("a.wav", odd_files.wav(np.zeros(40)))}, "data": {"end": "1"}}
    body = client.build_request("POST", "/", headers=FORM, **parts).read()
    for at, count, new in edits:
        body = body[:at] + new + body[at + count :]
    answer = client.post("/api/classify", content=body, headers=FORM)
    assert answer.status_code in (200, 400, 422)
    assert ("label" if answer.is_success else "detail") in answer.json()


def test_32_clients_each_get_their_own_answer(client, female_samples, male_samples):
    clips = [odd_files.wav((female_samples, male_samples)[index % 2][160 * index :]) for index in range(32)]
    with ThreadPoolExecutor(32) as pool:
        answers = pool.map(lambda data: client.post("/api/classify", files={"file": ("a.wav", data)}).json(), clips)
    assert list(answers) == [asdict(voxtally.classify(data)) for data in clips]
