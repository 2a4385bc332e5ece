import json

import pysubs2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from voxtally import Clip, FormatError, Speakers
from voxtally.formats.turns import read_turns
from voxtally.formats.write_back import with_verdicts
from voxtally.speaker_results import JudgedTurn

SRT = "1\n00:00:01,000 --> 00:00:02,000\nZoë: <i>Déjà</i>\nvu. \n\n2\n00:00:03,000 --> 00:00:04,000\n[door]\n\n"
SRT += "3\n00:00:05,000 --> 00:00:06,000\nWho?"


def marked(data):
    """Every speaker sounds female, and every cue by itself is unsure."""
    turns = read_turns(data, "film")
    speakers = {name: Clip("female", 0.9, 1, 1, None) for turn in turns for name in turn.speakers}
    judged = tuple(JudgedTurn(turn, Clip("unsure", 0.5, 1, 1, None), 0) for turn in turns)
    return with_verdicts(Speakers(speakers, judged, 9, 0, {}, {}), "film", data)


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("start", "encoding"),
    [("", "cp1252"), ("", "utf-8"), *(("\ufeff", f"utf-{one}") for one in ("8", "16-le", "16-be"))],
)
def test_subtitles_gain_only_their_marks(start, encoding, ending):
    expected = SRT.replace("vu.", "vu. [voice: female]").replace("Who?", "Who? [voice: unsure]")
    before, after = ((start + text.replace("\n", ending)).encode(encoding) for text in (SRT, expected))
    assert marked(before) == marked(after) == after


def test_ass_shows_the_same_text_as_before():
    subtitles = pysubs2.SSAFile()
    subtitles.append(pysubs2.SSAEvent(1000, 2000, r"{\i1}Yes,\Nno", name="Ana"))
    (event,) = pysubs2.SSAFile.from_string(marked(subtitles.to_string("ass").encode()).decode())
    assert (event.name, event.plaintext, event.text) == ("Ana", "Yes,\nno", r"{\i1}Yes,\Nno{voice: female}")


@given(st.text('{}"\\,: aé\n'), st.sampled_from([None, 2]), st.booleans())
def test_json_gains_only_a_key_in_each_segment(text, indent, is_ascii):
    segments = [{"start": 0, "end": 1, "text": text, "speaker": "A", "words": [{"word": text}]}, {"start": 1, "end": 2}]
    before = json.dumps({"segments": segments, "more": {"start": 0, "end": 1}}, indent=indent, ensure_ascii=is_ascii)
    after = marked(before.encode())
    verdicts = [segment["voxtally"] for segment in json.loads(after)["segments"]]
    assert [(one["speaker_label"], one["label"]) for one in verdicts] == [("female", "unsure"), (None, "unsure")]
    assert marked(after) == after
    for verdict in verdicts:
        after = after.replace(f', "voxtally": {json.dumps(verdict)}'.encode(), b"")
    assert after == before.encode()


def test_another_file_is_refused():
    judged = JudgedTurn(read_turns([(7, 8)], "film")[0], Clip("male", 0.1, 1, 1, None), 0)
    with pytest.raises(FormatError, match="not the file that the turns came from"):
        with_verdicts(Speakers({}, (judged,), 9, 0, {}, {}), "film", SRT.encode())
    with pytest.raises(FormatError, match="only into SRT"):
        marked(b"start,end\n1,2\n")
