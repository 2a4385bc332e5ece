import io
import json
from contextlib import suppress

import pandas
import parselmouth
import pytest
import srt
import webvtt
from corpora import SUFFIXES, mangled, timelines
from hypothesis import given, settings
from praatio import textgrid
from pyannote.database.util import load_rttm
from support import ROOT

import voxtally
from voxtally.formats.registry import FORMATS, Deferred
from voxtally.formats.timelines import write_timeline
from voxtally.results import SPEECH_LABELS, Segment, Timeline

EXAMPLE = Timeline(
    (
        Segment(0.0, 1.5, "silence"),
        Segment(1.5, 4.0, "female", 0.9),
        Segment(4.0, 5.0, "unsure", 0.55),
        Segment(5.0, 3661.25, "music"),
    )
)


def written(timeline, output_format):
    file = io.StringIO()
    write_timeline(timeline, file, output_format, source="in/my show.mp3")
    return file.getvalue()


def triples(spans, labels=None):
    return [(round(one.start, 3), round(one.end, 3), one.label) for one in spans if not labels or one.label in labels]


def kept_labels(output_format):
    sounds = (*SPEECH_LABELS, "music", "noise")
    return {"rttm": SPEECH_LABELS, "srt": sounds, "vtt": sounds}.get(output_format)


def read_with_praat(path):
    grid, call = parselmouth.read(str(path)), parselmouth.praat.call
    questions = ("Get start time of interval", "Get end time of interval", "Get label of interval")
    count = call(grid, "Get number of intervals", 1)
    intervals = [tuple(call(grid, question, 1, index + 1) for question in questions) for index in range(count)]
    assert [tuple(one) for one in textgrid.openTextgrid(path, True).getTier("voice").entries] == intervals
    return [interval for interval in intervals if interval[2]]


def read_with_pyannote(path):
    tracks = load_rttm(path)["my_show"].itertracks(yield_label=True) if path.stat().st_size else []
    return [(turn.start, turn.end, label) for turn, _, label in tracks]


def clock(stamp):
    return sum(unit * value for unit, value in zip((3600, 60, 1, 0.001), stamp.to_tuple(), strict=True))


def columns(frame):
    return frame[["start", "end", "label"]].values.tolist()


INDEPENDENT_READERS = {
    "csv": lambda path: columns(pandas.read_csv(path)),
    "tsv": lambda path: columns(pandas.read_csv(path, sep="\t")),
    "json": lambda path: columns(pandas.DataFrame(json.loads(path.read_text())["segments"])),
    "jsonl": lambda path: columns(pandas.read_json(path, lines=True, dtype=False)),
    "audacity": lambda path: pandas.read_csv(path, sep="\t", header=None).values.tolist(),
    "textgrid": read_with_praat,
    "rttm": read_with_pyannote,
    "srt": lambda path: [
        (cue.start.total_seconds(), cue.end.total_seconds(), cue.content) for cue in srt.parse(path.read_text())
    ],
    "vtt": lambda path: [(clock(cue.start_time), clock(cue.end_time), cue.text) for cue in webvtt.read(path)],
}


@pytest.mark.parametrize("output_format", INDEPENDENT_READERS)
@settings(max_examples=15)
@given(timeline=timelines())
def test_we_and_an_independent_reader_get_back_what_was_written(output_format, timeline, tmp_path):
    path = tmp_path / f"show{SUFFIXES[output_format]}"
    voxtally.save_timeline(timeline, path, source="in/my show.mp3")
    expected = triples(timeline, kept_labels(output_format))
    assert triples(voxtally.read_timeline(path)) == expected
    theirs = INDEPENDENT_READERS[output_format](path)
    assert [(round(start, 3), round(end, 3), label) for start, end, label in theirs] == expected


@given(timelines())
def test_the_ina_format_has_its_columns_and_labels_and_no_gaps(timeline):
    table = pandas.read_csv(io.StringIO(written(timeline, "ina")), sep="\t")
    assert list(table.columns) == ["labels", "start", "stop"]
    assert set(table.labels) <= {"female", "male", "music", "noise", "noEnergy"}
    assert [timeline[0].start, *table.stop] == [*table.start, timeline[-1].end]


def test_in_the_ina_format_unsure_speech_goes_to_the_likelier_voice():
    assert written(EXAMPLE, "ina").split("\n")[1:3] == ["noEnergy\t0.0\t1.5", "female\t1.5\t5.0"]


def test_a_timeline_of_no_length_opens_in_praat(tmp_path):
    voxtally.save_timeline(Timeline(()), tmp_path / "empty.TextGrid")
    assert read_with_praat(tmp_path / "empty.TextGrid") == []


@pytest.mark.parametrize("command", ["Save as text file", "Save as short text file"])
def test_textgrids_that_praat_saved_are_read(command, tmp_path):
    call = parselmouth.praat.call
    grid = call("Create TextGrid", 0, 3, "bell words who", "bell")
    call(grid, "Insert point", 1, 1.0, "ding 1")
    for tier, text in ((2, 'Zoë says "ψ" ! 3'), (3, "Female")):
        call(grid, "Insert boundary", tier, 1.25)
        call(grid, "Set interval text", tier, 2, text)
    call(grid, command, str(tmp_path / "grid"))
    assert triples(voxtally.read_timeline(tmp_path / "grid")) == [(1.25, 3, "female")]
    assert triples(voxtally.read_timeline(tmp_path / "grid", tier="words")) == [(1.25, 3, 'Zoë says "ψ" ! 3')]


def test_audacity_points_frequencies_and_missing_text(tmp_path):
    (tmp_path / "labels.txt").write_text("0,5\t1,5\tthe host\r\n\\\t100.0\t900.0\r\n2.0\t2.0\r\n")
    assert triples(voxtally.read_timeline(tmp_path / "labels.txt")) == [(0.5, 1.5, "the host"), (2, 2, "")]


def test_audacity_labels_that_went_through_a_spreadsheet():
    assert triples(voxtally.read_timeline(b"# note\n0\t1 250,5\tmale\n")) == [(0, 1250.5, "male")]
    with pytest.raises(voxtally.FormatError, match="line 1: '#REF!'"):
        voxtally.read_timeline(b"#REF!\t1\tmale\n1\t2\tmale\n")


def test_a_null_label_is_empty():
    assert voxtally.read_timeline(b'{"start": 0, "end": 1, "label": null}') == [Segment(0, 1, "")]


def test_a_result_of_format_1_opens_and_a_later_one_says_to_upgrade(tmp_path):
    fixture = ROOT / "tests" / "fixtures" / "timeline-v1.json"
    assert triples(voxtally.read_timeline(fixture)) == triples(EXAMPLE)
    (tmp_path / "new.json").write_text(fixture.read_text().replace('"format_version": 1', '"format_version": 99'))
    with pytest.raises(voxtally.FormatError, match="newer voxtally"):
        voxtally.read_timeline(tmp_path / "new.json")


def test_a_file_of_several_recordings_is_not_taken_for_one(tmp_path):
    (tmp_path / "all.csv").write_text("path,start,end,label\na,0,1,male\nb,0,1,male\n")
    with pytest.raises(voxtally.FormatError, match="several recordings"):
        voxtally.read_timeline(tmp_path / "all.csv")


@settings(max_examples=600)
@given(data=mangled([written(EXAMPLE, name) for name in SUFFIXES]))
def test_mangled_files_give_spans_or_an_error(data, tmp_path):
    (tmp_path / "mangled").write_bytes(data)
    with suppress(voxtally.FormatError):
        assert all(0 <= span.start <= span.end for span in voxtally.read_timeline(tmp_path / "mangled"))
    found = voxtally.tally(tmp_path / "mangled", ["hour", "recording"])
    assert all(error.startswith(str(tmp_path)) for error in found.errors)


def test_in_the_ina_format_speech_with_no_probability_gets_no_gender():
    timeline = Timeline((Segment(0, 1, "unsure"), Segment(1, 2, "child"), Segment(2, 3, "child", 0.8)))
    assert written(timeline, "ina").split("\n")[1:3] == ["speech\t0\t2", "female\t2\t3"]


@pytest.mark.parametrize("first", ["csv", "json", "rttm", "srt"])
@pytest.mark.parametrize("second", ["csv", "json", "textgrid", "audacity", "vtt"])
@settings(max_examples=4)
@given(timeline=timelines())
def test_what_was_read_can_be_saved_in_another_format(first, second, timeline, tmp_path):
    one, other = tmp_path / f"one{SUFFIXES[first]}", tmp_path / f"other{SUFFIXES[second]}"
    voxtally.save_timeline(timeline, one)
    voxtally.save_timeline(segments := voxtally.read_timeline(one), other)
    assert triples(voxtally.read_timeline(other)) == triples(segments, kept_labels(second))
    if {first, second} <= {"csv", "json"}:
        assert voxtally.read_timeline(other) == list(timeline)
    if second == "textgrid":
        assert len(read_with_praat(other)) == len(segments)


def test_segments_with_labels_of_their_own_are_saved_unless_the_format_cannot_hold_them(tmp_path):
    segments = [Segment(1, 3, "Zoë"), Segment(0, 2, "host")]
    for name in ("a.json", "a.csv"):
        voxtally.save_timeline(segments, tmp_path / name)
        assert voxtally.read_timeline(tmp_path / name) == segments[::-1]
    with pytest.raises(voxtally.FormatError, match="overlap"):
        voxtally.save_timeline(segments, tmp_path / "a.TextGrid")


@pytest.mark.parametrize(("ending", "kept"), [(".rttm", 'the_"host"'), (".TextGrid", 'the "host"')])
def test_a_speakers_name_survives_saving(tmp_path, ending, kept):
    voxtally.save_timeline([Segment(0, 2, 'the "host"')], path := tmp_path / f"turns{ending}")
    assert voxtally.read_timeline(path) == [Segment(0, 2, kept)]


@pytest.mark.parametrize("name", FORMATS)
def test_every_function_that_a_format_names_exists(name):
    parts = (getattr(part, "func", part) for part in vars(FORMATS[name]).values())
    assert all(callable(part.load()) for part in parts if isinstance(part, Deferred))
