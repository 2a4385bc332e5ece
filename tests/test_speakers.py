import numpy as np
import pytest
from corpora import conversation, csv_rows, save_wav
from support import RATE, run_command

import voxtally
from voxtally import Turn
from voxtally.analysis import pipeline

SUBTITLES = """a1
00:00.000 --> 00:04.000
<v Ann>=Hello, "you"

00:04.000 --> 00:08.000
<v Bob>Two
lines

00:08.000 --> 00:12.000
Nobody is named.

09:00.000 --> 09:01.000
Too late.
"""


@pytest.fixture(scope="module")
def talk(female_samples, male_samples):
    return conversation(female_samples, male_samples, female_samples)


def judge(samples, *turns):
    marked = [Turn(start, end, tuple(names)) for start, end, names in turns]
    return voxtally.classify_speakers(samples, marked, sample_rate=RATE)


def test_a_speaker_is_pooled_over_their_turns(talk):
    result = judge(talk, (8, 12, "A"), (4, 8, "B"), (0, 4, "A"))
    assert {name: clip.label for name, clip in result.items()} == {"A": "female", "B": "male"}
    assert [judged.verdict.label for judged in result.turns] == ["female", "male", "female"]
    parts = result.turns[0].verdict.speech_seconds + result.turns[2].verdict.speech_seconds
    assert result["A"].speech_seconds == pytest.approx(parts)


def test_overlaps_are_left_out_and_a_hidden_speaker_is_unsure(talk):
    result = judge(talk, (0, 12, "A"), (4, 8, "B"))
    assert result["A"] == judge(talk, (0, 4, "A"), (8, 12, "A"))["A"]
    assert (result["B"].label, result["B"].speech_seconds, result.turns[0].overlap_seconds) == ("unsure", 0, 4)


def test_a_speaker_who_overlaps_themself_counts_once(talk):
    assert judge(talk, (0, 3, "A"), (1, 4, "A"), (1, 2, "A"))["A"] == judge(talk, (0, 4, "A"))["A"]


def test_a_cue_with_two_speakers_is_mixed_and_counts_for_neither(talk):
    result = judge(talk, (0, 8, "AB"), (8, 12, "A"))
    assert [result.turns[0].verdict.label, result["B"].label] == ["mixed", "unsure"]
    assert result["A"] == result.turns[1].verdict


def test_silence_and_a_turn_of_no_length_have_no_speech(talk):
    result = judge(np.pad(talk, (0, 8 * RATE)), (14, 18, "A"), (1, 1, "B"))
    assert [(clip.label, clip.female_probability) for clip in result.values()] == [("no_speech", None)] * 2


def test_a_sound_cue_hides_no_speech(talk):
    turns = [Turn(0, 4, ("A",)), Turn(0, 4, text="[music]", describes_sound=True)]
    result = voxtally.classify_speakers(talk, turns, sample_rate=RATE)
    assert [judged.verdict.label for judged in result.turns] == ["female", "no_speech"]


def test_turns_are_followed_across_the_blocks_of_a_long_recording(talk, monkeypatch):
    monkeypatch.setattr(pipeline, "_FRAMES_SMOOTHED_AT_ONCE", 2000)
    turns = [(4 * slot, 4 * slot + 4, "ABA"[slot % 3]) for slot in range(60)]
    result = judge(np.tile(talk, 20), *turns)
    assert [judged.verdict.label for judged in result.turns] == ["female", "male", "female"] * 20
    assert (result["A"].duration, result["B"].duration) == (160, 80)


def test_the_command_keeps_ids_times_and_text(talk, tmp_path):
    (tmp_path / "film.vtt").write_text(f"WEBVTT\n\n{SUBTITLES}")
    done = run_command("speakers", save_wav(tmp_path / "film.wav", talk), tmp_path / "film.vtt", "-f", "csv")
    assert [(row["id"], row["start"], row["speaker"], row["label"], row["text"]) for row in csv_rows(done.stdout)] == [
        ("a1", "0.0", "Ann", "female", '<v Ann>=Hello, "you"'),
        ("", "4.0", "Bob", "male", "<v Bob>Two\nlines"),
        ("", "8.0", "", "female", "Nobody is named."),
        ("", "540.0", "", "no_speech", "Too late."),
    ]
    assert done.returncode == 0
    assert "1 of the turns start after the audio ends" in done.stderr


def test_the_command_gives_speakers_for_rttm_and_spares_its_inputs(talk, tmp_path):
    audio, turns = save_wav(tmp_path / "film.wav", talk), tmp_path / "film.rttm"
    turns.write_text("SPEAKER film 1 4 4 <NA> <NA> spk0 <NA> <NA>\n")
    (row,) = csv_rows(run_command("speakers", audio, "-", "-f", "csv", stdin=turns.read_bytes()).stdout)
    assert (row["speaker"], row["label"], row["turns"]) == ("spk0", "male", "1")
    assert "also an input" in run_command("speakers", audio, turns, "-o", turns).stderr
    assert "film.wav: not" in run_command("speakers", turns, audio).stderr
