from contextlib import suppress

import pytest
from corpora import mangled
from hypothesis import given, settings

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
@given(mangled([RTTM, SRT, VTT]))
def test_mangled_files_give_turns_or_an_error(data):
    with suppress(FormatError):
        assert all(0 <= turn.start <= turn.end for turn in parse_turns("film", decode_text("film", data)) or [])


def parse_turns(name, text):
    read = recognise(text).read_turns
    return read and list(read(name, text))
