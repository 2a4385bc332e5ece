import json

import numpy as np
import pytest
from corpora import conversation, csv_rows, save_wav
from support import RATE, run_command

import voxtally
from voxtally import Turn
from voxtally.analysis import pipeline
from voxtally.analysis.conversation import pool_conversations
from voxtally.formats.turns import speakers_document
from voxtally.formats.write_back import write_back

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


def labels(result):
    return {name: verdict.label for name, verdict in result.items()}


def test_json_holds_the_conversation_and_pooling_finds_the_same(talk):
    document = speakers_document(judge(talk, (0, 4.5, "A"), (4, 8, "B"), (8, 12, "C")))
    assert document["talk_overs"] == [{"speaker": "B", "over": "A", "count": 1}]
    figures = [tuple(row.values()) for row in document["conversation"]["labels"]]
    assert figures == [("female", 2, 2, 4.25, 0, 1), ("male", 1, 1, 4, 1, 0)]
    assert pool_conversations([json.loads(json.dumps(document))]).to_dict() == document["conversation"]


def test_words_that_whisperx_gives_to_someone_else_count_for_them(talk):
    words = [{"start": 0, "end": 4, "speaker": "A"}, {"word": "42"}, {"start": 4, "end": 8, "speaker": "B"}]
    transcript = {"segments": [{"start": 0, "end": 8, "speaker": "A", "words": words}]}
    result = voxtally.classify_speakers(talk, transcript, sample_rate=RATE)
    assert labels(result) == {"A": "female", "B": "male"}
    assert [(judged.verdict.label, judged.overlap_seconds) for judged in result.turns] == [("mixed", 0)]


@pytest.fixture(scope="module")
def call(female_samples, male_samples):
    """She speaks from 0.5 and 9.5 s, and he from 1.5 and 6.5 s."""
    hers, his = np.zeros((2, round(12.4 * RATE)))
    for channel, voice, starts in ((hers, female_samples, (0, 9)), (his, male_samples, (1, 6))):
        for start in starts:
            channel[start * RATE :][: len(voice)] = voice
    return np.stack([hers, his])


@pytest.mark.parametrize(("leak", "balance"), [(0, 1), (0.2, 1), (0.03, 1), (0, 0.2)])
def test_without_turns_each_channel_is_a_speaker(call, leak, balance):
    result = voxtally.classify_speakers((call + leak * call[::-1]) * [[1], [balance]], sample_rate=RATE)
    assert labels(result) == {"channel 0": "female", "channel 1": "male"}
    assert [judged.turn.channel for judged in result.turns] == [0, 1, 1, 0]
    assert [judged.turn.start for judged in result.turns] == pytest.approx([0.5, 1.5, 6.5, 9.5], abs=0.5)
    assert result.conversation.talk_overs == {("male", "female"): 1}


def test_a_turn_on_a_channel_is_followed_across_blocks(call, monkeypatch):
    long = np.tile(call, 20)
    whole = voxtally.classify_speakers(long, sample_rate=RATE)
    monkeypatch.setattr(pipeline, "_FRAMES_SMOOTHED_AT_ONCE", 2000)
    in_blocks = voxtally.classify_speakers(long, sample_rate=RATE)
    assert [judged.turn for judged in in_blocks.turns] == [judged.turn for judged in whole.turns]


@pytest.mark.parametrize(("gains", "cause"), [([[1]], "one channel"), ([[1], [0.9]], "the same voices")])
def test_without_turns_a_mix_is_refused(talk, gains, cause):
    with pytest.raises(voxtally.AudioError, match=f"{cause}.* Give the turns"):
        voxtally.classify_speakers(talk * gains, sample_rate=RATE)


def both_at_once(*channels):
    rows = zip(channels, "AB", strict=True)
    return "".join(f"SPEAKER call {channel} 0 4 <NA> <NA> {name} <NA> <NA>\n" for channel, name in rows).encode()


def test_rttm_gives_each_party_its_own_channel(call):
    def judged(samples, *channels, **options):
        return labels(voxtally.classify_speakers(samples, both_at_once(*channels), sample_rate=RATE, **options))

    assert judged(call, 1, 2) == {"A": "female", "B": "male"}
    assert judged(call, 1, 2, channel=1) == {"B": "male"}
    assert judged(call, 1, 1) == judged(call.sum(axis=0), 1, 2) == {"A": "unsure", "B": "unsure"}
    with pytest.raises(voxtally.AudioError, match="name 3 channels, and the audio has 2"):
        judged(call, 1, 3)


def test_the_command_takes_a_call_alone(call, tmp_path):
    done = run_command("speakers", save_wav(tmp_path / "call.wav", call.T), "--by", "label", "-f", "csv")
    rows = [(row["label"], row["speakers"], row["talks_over"]) for row in csv_rows(done.stdout)]
    assert rows == [("female", "1", "0"), ("male", "1", "1")]


def test_subtitles_with_no_speakers_get_advice(talk, tmp_path):
    audio, cues = save_wav(tmp_path / "film.wav", talk), b"1\n00:00:00,000 --> 00:00:04,000\nHello\n"
    refused, plain = (run_command("speakers", audio, "-", *more, stdin=cues) for more in (["--by", "speaker"], []))
    assert (refused.returncode, refused.stdout, "diarizer" in refused.stderr) == (1, "", True)
    assert (plain.returncode, "female" in plain.stdout.split(), "diarizer" in plain.stderr) == (0, True, True)


def test_the_command_writes_back_only_in_the_same_format(talk, tmp_path):
    audio, cues = save_wav(tmp_path / "film.wav", talk), "00:00:04,000 --> 00:00:08,000\r\nÉric: Là".encode("cp1252")
    assert run_command("speakers", audio, "-", "-o", tmp_path / "out.srt", stdin=cues).returncode == 0
    assert (tmp_path / "out.srt").read_bytes() == cues + b" [voice: male]"
    assert "end the name in .srt" in run_command("speakers", audio, "-", "-o", tmp_path / "out.ass", stdin=cues).stderr


def test_writing_back_spares_its_input(talk, tmp_path):
    (path := tmp_path / "film.vtt").write_text(f"WEBVTT\n\n{SUBTITLES}")
    result = voxtally.classify_speakers(talk, path, sample_rate=RATE)
    with pytest.raises(voxtally.FormatError, match="also an input"):
        write_back(result, path, path)
    write_back(result, path, tmp_path / "marked.vtt")
    assert "<v Bob>Two\nlines [voice: male]\n" in (tmp_path / "marked.vtt").read_text()


def test_speakers_and_cues_become_data_frames(talk):
    result = judge(talk, (0, 4, "A"), (4, 8, "B"), (8, 12, "A"))
    assert result.to_pandas().set_index("speaker")["speaking_turns"].to_dict() == {"A": 2, "B": 1}
    assert list(result.to_pandas(by="cue")["speaker_label"]) == ["female", "male", "female"]
    assert list(result.conversation.to_pandas()["speakers"]) == [1, 1]
    assert "<td>B</td><td>male</td>" in result._repr_html_()
    assert list(judge(talk, (4, 8, "")).to_pandas()["label"]) == ["male"]


def test_a_channel_of_nan_is_refused(call):
    with pytest.raises(voxtally.AudioError, match="NaN"):
        voxtally.classify_speakers(call * [[1], [np.nan]], sample_rate=RATE)
