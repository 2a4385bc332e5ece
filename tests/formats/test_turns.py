import io
import json
from contextlib import suppress
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pysubs2
import pytest
import srt
from corpora import mangled
from hypothesis import given, settings
from hypothesis import strategies as st
from praatio import textgrid
from pyannote.core import Annotation, Segment

from voxtally import FormatError, Turn
from voxtally.formats.registry import recognise
from voxtally.formats.text import decode_text
from voxtally.formats.turns import MAX_TURNS_AT_ONCE, read_turns

RTTM = """;; a comment
SPKR-INFO film 1 <NA> <NA> <NA> unknown B <NA>
SPEAKER film 1 4.00 2.50 <NA> <NA> B <NA> <NA>
SPEAKER\tfilm\t1\t0.5\t0\t<NA>\t<NA>\tA\t<NA>
SPEAKER other 1 1 1 <NA> <NA> A <NA> <NA>
"""
SRT = """7
00:00:01,000 --> 00:00:02,500
[SPEAKER_01]: Déjà <i>vu</i>,
said he: no.

00:00:03.000 --> 00:00:04.000
- ANNA: Yes?
- BOB: No.

9
01:00:05,000 --> 01:00:06,000
[door slams]
"""
VTT = """WEBVTT - a film

NOTE 00:01.000 --> 00:02.000

STYLE
::cue { color: red }

opening line
01:02.345 --> 01:04.000 align:start
<v.loud Mary &amp; co>Hello
"""
ASS = r"""[Script Info]
ScriptType: v4.00+

[Events]
Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text
Comment: 0,0:00:00.00,0:00:09.00,Default,Cy,0,0,0,,Not shown
Dialogue: 0,0:00:00.50,0:00:03.00,Default,Ana,0,0,0,,Yes, {\i1}now
Dialogue: 0,0:00:04.00,0:00:06.25,Default,,0,0,0,,{\an8}Bob: No.\NNever.
Dialogue: 0,0:00:00.00,0:00:09.00,Signs,,0,0,0,,BAKERY: OPEN
"""
WHISPERX = """{"segments": [
{"start": 0.5, "end": 3.0, "text": " In 2014.", "speaker": "Ana", "words": [
 {"word": "In", "start": 0.5, "end": 0.7, "score": 0.9, "speaker": "Ana"}, {"word": "2014."}]},
{"start": 4.0, "end": 6.25, "text": "No.", "words": [{"word": "No.", "start": 4.0, "end": 6.25, "speaker": "Bob"}]}
], "word_segments": [{"word": "In", "start": 0.5, "end": 0.7, "score": 0.9, "speaker": "Ana"}], "language": "en"}"""
TABLE = "start,end,speaker\n0.5,3,Ana\n4,6.25,Bob\n"
TALK = [(0.5, 3.0, "Ana"), (4.0, 6.25, "Bob")]
RECORDS = [{"start": start, "end": end, "speaker": name} for start, end, name in TALK]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_srt_cues_keep_their_ids_times_and_text(encoding):
    assert parse_turns("film", decode_text("film", SRT.replace("\n", "\r\n").encode(encoding))) == [
        Turn(1, 2.5, ("SPEAKER_01",), "7", "[SPEAKER_01]: Déjà <i>vu</i>,\nsaid he: no."),
        Turn(3, 4, ("ANNA", "BOB"), None, "- ANNA: Yes?\n- BOB: No."),
        Turn(3605, 3606, (), "9", "[door slams]", describes_sound=True),
    ]


def test_vtt_notes_and_styles_are_not_cues():
    expected = Turn(62.345, 64, ("Mary & co",), "opening line", "<v.loud Mary &amp; co>Hello")
    assert parse_turns("film", VTT) == [expected]


def test_an_rttm_recording_is_chosen_by_name():
    turns = parse_turns("turns", RTTM)
    film = [Turn(4, 6.5, ("B",), recording="film"), Turn(0.5, 0.5, ("A",), recording="film")]
    assert read_turns(turns, "in/film.mp4", None) == read_turns(turns, "x", "film") == film
    with pytest.raises(FormatError, match=r"no recording 'x' \(found: 'film', 'other'\)"):
        read_turns(turns, "x.wav", None)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("SPEAKER film 1 4 -2 <NA> <NA> B <NA> <NA>", "line 1: '-2' is not a time"),
        ("1\n00:00:05,000 --> 00:00:04,000\nHi\n", "line 2: it ends at 4 s"),
        ("00:00:01,000 --> 00:00:02,000\nHi\n\nO0:00:03,000 --> 00:00:04,000\nHo\n", "line 4: the times"),
    ],
)
def test_a_bad_turn_is_named_by_its_line(content, cause):
    with pytest.raises(FormatError, match=f"film, {cause}"):
        parse_turns("film", content)


def test_too_many_turns_at_once_are_refused():
    with pytest.raises(FormatError, match="overlap at one moment"):
        read_turns([Turn(0, 1)] * (MAX_TURNS_AT_ONCE + 1), "film", None)


@settings(max_examples=300)
@given(mangled([RTTM, SRT, VTT, ASS, WHISPERX, TABLE]))
def test_mangled_files_give_turns_or_an_error(data):
    with suppress(FormatError):
        assert all(0 <= turn.start <= turn.end for turn in parse_turns("film", decode_text("film", data)) or [])


def parse_turns(name, text):
    read = recognise(text).read_turns
    return read and list(read(name, text))


def spoken(source, audio="film.wav", **options):
    turns = read_turns(source.encode() if isinstance(source, str) else source, audio, **options)
    return [(turn.start, turn.end, turn.speaker) for turn in turns if not turn.describes_sound]


def annotation():
    found = Annotation(uri="elsewhere")
    for start, end, name in TALK:
        found[Segment(start, end)] = name
    return found


SOURCES = {
    "ass": ASS,
    "ssa": pysubs2.SSAFile.from_string(ASS, "ass").to_string("ssa"),
    "whisperx": WHISPERX,
    "json array": json.dumps(RECORDS),
    "json lines": "\n".join(map(json.dumps, RECORDS)),
    "pyannote json": json.dumps({"diarization": RECORDS, "exclusive_diarization": []}),
    "pyannote rttm": annotation().to_rttm(),
    "table": TABLE,
    "spreadsheet": "Scene 1\nCharacter;Start (s);Duration\nAna;0,5;2,5\nBob;0:00:04;2,25\n",
    "milliseconds": "start_ms,end_ms,speaker\n500,3000,Ana\n4000,6250,Bob\n",
    "several recordings": "file,start,end,speaker\nin/film.wav,0.5,3,Ana\nother.wav,1,2,Cy\nin/film.wav,4,6.25,Bob\n",
    "audacity": "0.5\t3\tAna\n4\t6.25\tBob\n",
    "tuples": TALK,
    "dictionaries": RECORDS,
    "times by speaker": {name: [(np.float32(start), end)] for start, end, name in TALK},
    "turns": [Turn(*one) for one in TALK],
    "objects": [SimpleNamespace(**record) for record in RECORDS],
    "whisperx result": json.loads(WHISPERX),
    "whisperx frame": pd.DataFrame(RECORDS).assign(label=["A", "B"], segment=[Segment(0, 1)] * 2),
    "annotation": annotation(),
    "tracks": list(annotation().itertracks(yield_label=True)),
    "pyannote 4": SimpleNamespace(speaker_diarization=annotation(), exclusive_speaker_diarization=Annotation()),
    "pysubs2": pysubs2.SSAFile.from_string(ASS, "ass"),
    "text file": io.StringIO(TABLE),
}


@pytest.mark.parametrize("kind", SOURCES)
def test_every_source_gives_the_same_turns(kind):
    assert spoken(SOURCES[kind]) == TALK


@pytest.mark.parametrize(
    "source",
    [
        '{"text": " Hi", "segments": [{"id": 0, "seek": 0, "start": 0.5, "end": 3.0, "text": " Hi", "tokens": [1]}]}',
        '{"transcription": [{"timestamps": {"from": "00:00:00,500", "to": "00:00:03,000"}, "text": " Hi"}]}',
        '{"params": {}, "transcription": [{"timestamps": {"from": "00:00:00,500", "to": "00:00:03,000"},'
        ' "offsets": {"from": 500, "to": 3000}, "text": " Hi", "speaker": "?"}]}',
        "start\tend\ttext\n500\t3000\tHi\n",
        "start\tend\ttext\n0.5\t3\tHi\n",
        list(srt.parse("1\n00:00:00,500 --> 00:00:03,000\nHi\n")),
    ],
)
def test_a_transcript_without_speakers_gives_cues(source):
    assert spoken(source) == [(0.5, 3, None)]


def test_a_name_or_a_number_is_one_speaker():
    assert [Turn(7, 14, given).speakers for given in ("host", 0, ["a", "b"], None)] == [
        ("host",),
        ("0",),
        ("a", "b"),
        (),
    ]
    frame = pd.DataFrame({"start": [0, 1], "end": [1, 2], "speaker": [0, None], "label": ["x", "y"]})
    assert spoken(frame) == [(0, 1, "0"), (1, 2, None)]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ([(0, 1, "A"), ("A", 1, 2)], "turn 2: 'A' is not a number"),
        ([{"from": 1, "to": 2}], "turn 1: its start is missing .*'from'"),
        ('{"segments": [{"start": 1, "end": null}]}', "turn 1: its end is missing"),
        ("start,end\n2,1\n", "line 2: it ends at 1 s"),
        (f"{RTTM}>SPEAKER film 1 4 2 <NA> <NA> B <NA> <NA>", "line 6: a row begins with '>SPEAKER'"),
        ("who,when\nA,1\n", "no column 'start'"),
        ("[Events]\nDialogue: 0,0:00:01.00", "line 2: a line of dialogue needs"),
        ([Turn(0, 1, channel=0), Turn(0, 1)], "every turn has a channel"),
    ],
)
def test_bad_turns_get_their_cause(source, cause):
    with pytest.raises(FormatError, match=cause):
        spoken(source)


@pytest.mark.parametrize(
    ("marks", "channels"),
    [("11", [None] * 2), ("00", [None] * 2), ("12", [0, 1]), ("10", [1, 0]), ("AB", [0, 1]), ("22", [1, 1])],
)
def test_rttm_names_channels_unless_it_is_of_a_mix(marks, channels):
    text = "".join(f"SPEAKER call {mark} 0 1 <NA> <NA> A <NA> <NA>\n" for mark in marks)
    assert [turn.channel for turn in parse_turns("call", text)] == channels


HERS, HIS = [(0.5, 3, "yes")], [(4, 6.25, "no"), (7, 8, "sil")]


@pytest.mark.parametrize(
    ("tiers", "tier"),
    [
        ({"Ana": HERS, "Bob": HIS, "notes": [(0, 9, "noisy")], "Cy": []}, None),
        ({"Ana - words": HERS, "Ana - phones": [(0.5, 1, "y")], "words@Bob": HIS}, None),
        ({"text": HERS, "Speaker": TALK}, None),
        ({"text": HERS, "who": TALK}, "who"),
    ],
)
def test_a_textgrid_has_a_tier_for_each_speaker_or_one_of_names(tiers, tier, tmp_path):
    grid = textgrid.Textgrid()
    for name, spans in tiers.items():
        grid.addTier(textgrid.IntervalTier(name, spans, 0, 9))
    grid.save(str(tmp_path / "grid"), "long_textgrid", includeBlankSpaces=True)
    assert spoken(tmp_path / "grid", tier=tier) == TALK
    with pytest.raises(FormatError, match="no interval tier 'other'"):
        spoken(tmp_path / "grid", tier="other")


@given(
    st.lists(
        st.tuples(st.integers(0, 10**6), st.integers(0, 999), st.sampled_from(["Ana", "Zoë B", "张三"])), min_size=1
    )
)
def test_what_pysubs2_writes_is_read_back(events):
    subtitles = pysubs2.SSAFile()
    subtitles.extend(pysubs2.SSAEvent(10 * at, 10 * (at + length), "a, b", name=name) for at, length, name in events)
    assert spoken(subtitles.to_string("ass")) == [(one.start / 1000, one.end / 1000, one.name) for one in subtitles]


def test_only_rttm_and_subtitles_may_be_empty(tmp_path):
    for name in ("film.rttm", "film.json"):
        (tmp_path / name).touch()
    assert spoken(tmp_path / "film.rttm") == []
    with pytest.raises(FormatError, match="the file is empty"):
        spoken(tmp_path / "film.json")
