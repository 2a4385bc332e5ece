import json
import re

import pytest
from corpora import SUFFIXES, conversation, csv_rows, make_tree, save_wav, timelines
from hypothesis import given, settings
from support import run_command

import voxtally

HEADER = "start,end,label,female_probability\n"


@pytest.fixture
def results(tmp_path):
    files = {
        "one/2025-03-31/2330.mp3.csv": HEADER + "0,3000,female,0.9\n3000,3600,unsure,0.5\n3600,4000,music,\n",
        "two/2025-03-31/0900.csv": "labels\tstart\tstop\nmale\t0.0\t100.00000000000001\nnoEnergy\t100\t110\n",
    }
    for name, content in files.items():
        (tmp_path / "results" / name).parent.mkdir(parents=True)
        (tmp_path / "results" / name).write_text(content)
    return tmp_path / "results"


def speech(found):
    assert not found.errors
    return {"/".join(group.key): group.speech_seconds for group in found.groups}


def test_shares_are_summed_from_seconds_of_our_results_and_the_peers(results):
    found = voxtally.tally(results, "channel=folder:1")
    assert [row["channel"] for row in found.rows()] == ["one", "two"]
    assert [group.female_share for group in found.groups] == [1, 0]
    assert (found.total.female_share, found.total.unsure_share) == (3000 / 3100, 600 / 3700)
    assert (found.total.seconds["silence"], found.total.recordings) == (10, 2)


def test_segments_are_split_at_the_hour(results):
    assert speech(voxtally.tally(results, "hour")) == {"00": 3700, "01": 0}
    by_clock = voxtally.tally(results, ["day", "hour"], time_pattern="%Y-%m-%d/%H%M")
    assert speech(by_clock) == {"2025-03-31/09": 100, "2025-03-31/23": 1800, "2025-04-01/00": 1800}


def test_a_schedule_splits_recordings_into_programmes(results):
    (results / "schedule.csv").write_text(
        "Path;Start;End;Programme;recorded_at\n"
        "archive\\one\\2025-03-31\\2330.mp3;0:10:00;0:20:00;Film;2025-03-31 23:30\n"
        "archive\\one\\2025-03-31\\2330.mp3;0;600;News;\n"
        "0900.wav;;;News;01.04.2025 09:00\n"
    )
    options = {"metadata": results / "schedule.csv"}
    assert speech(voxtally.tally(results, "programme", **options)) == {"": 2400, "Film": 600, "News": 700}
    assert speech(voxtally.tally(results, "weekday", **options)) == {"1 Mon": 1800, "2 Tue": 1900}


def test_weeks_are_those_of_iso_8601(tmp_path):
    for day in ("2024-12-29", "2024-12-30", "2025-01-05"):
        (tmp_path / f"{day}.csv").write_text(HEADER + "0,10,female,\n")
    assert speech(voxtally.tally(tmp_path, "week", time_pattern="%Y-%m-%d")) == {"2024-W52": 10, "2025-W01": 20}


@pytest.mark.parametrize(
    ("by", "options", "cause"),
    [
        ("channel", {}, "no column 'channel'.*Group by recording, folder, hour"),
        ("day", {}, "with time_pattern="),
        ("hour", {"time_pattern": "%Y-%m-%d"}, "no time of day.*with start_time="),
    ],
)
def test_a_grouping_that_cannot_be_known_is_one_error(by, options, cause, results):
    with pytest.raises(voxtally.FormatError, match=cause):
        voxtally.tally(results, by, **options)


def test_a_recording_that_fits_no_group_is_counted_as_missing_with_its_time(results):
    (results / "two" / "undated.csv").write_text(HEADER + "0,70,female,\n70,90,music,\n")
    found = voxtally.tally(results, ["folder:1", "hour"], time_pattern="%Y-%m-%d/%H%M")
    assert "no time like" in found.errors[0]
    assert [(row["folder:1"], row["hour"]) for row in found.rows() if row["missing_recordings"]] == [("two", "")]
    assert (found.total.recordings, found.total.missing_recordings, found.total.missing_seconds) == (2, 1, 90)
    assert voxtally.tally(results, "folder:1", time_pattern="%Y-%m-%d/%H%M").total.recordings == 3


@pytest.mark.parametrize("output_format", ["table", "csv", "json", "html"])
def test_every_format_says_what_is_missing(output_format, results):
    (results / "one" / "lost.mp3.csv.failed").write_text("lost.mp3: not an audio file\n")
    torn = voxtally.Timeline((voxtally.Segment(0, 50, "male"), voxtally.Segment(50, 60, "silence")), 7.5)
    voxtally.save_timeline(torn, results / "two" / "torn.json")
    done = run_command("stats", results, "-f", output_format)
    if output_format in ("csv", "json"):
        (row,) = csv_rows(done.stdout) if output_format == "csv" else json.loads(done.stdout)
        assert (float(row["missing_recordings"]), float(row["missing_seconds"])) == (1, 7.5)
    else:
        assert "1 of 4 recordings, of unknown length, and 7.5 s of damaged audio" in " ".join(done.stdout.split())
    if output_format == "html":
        assert all(text in done.stdout for text in ("one/lost.mp3", "not an audio file", "two/torn"))


def test_damage_goes_to_the_groups_that_have_silence():
    timeline = voxtally.Timeline((voxtally.Segment(0, 3600, "male"), voxtally.Segment(3600, 3700, "silence")), 40)
    assert [group.missing_seconds for group in voxtally.tally(timeline, "hour").groups] == [0, 40]


def test_subtotals_count_a_recording_once_in_each_group(results):
    found = voxtally.tally(results, ["channel=folder:1", "hour"])
    assert [(*one.key, one.recordings) for one in found.subtotals["channel"]] == [("one", 1), ("two", 1)]
    assert [(*one.key, one.recordings) for one in found.subtotals["hour"]] == [("00", 2), ("01", 1)]


def test_a_table_of_timelines_may_be_sorted_by_label(tmp_path):
    (tmp_path / "all.csv").write_text("path,start,end,label\na,0,1,female\nb,0,2,female\na,1,4,male\n")
    total = voxtally.tally(tmp_path / "all.csv").total
    assert (total.recordings, total.female_share) == (2, 0.5)


def test_each_model_and_tool_is_named(results):
    voxtally.save_timeline(voxtally.Timeline((), model={"name": "mine", "version": "1"}), results / "own.json")
    assert voxtally.tally(results).models == ("an unnamed model", "inaSpeechSegmenter", "mine 1")


def test_results_may_come_from_standard_input(results):
    done = run_command("stats", "-", "-f", "csv", stdin=(HEADER + "0,3,female,\n3,4,male,\n").encode("utf-16"))
    assert csv_rows(done.stdout)[0]["female_share"] == "0.75"


def test_results_may_come_from_memory(tmp_path):
    female, male = (voxtally.Timeline((voxtally.Segment(0, 3, label),)) for label in ("female", "male"))
    assert speech(voxtally.tally([female, male, female], "recording")) == {"0": 3, "1": 3, "2": 3}
    named = voxtally.tally({"one/a": female, "one/b": list(male), "two/a": male}, "folder")
    frame = named.to_pandas()
    assert list(frame.columns) == named.columns
    assert frame.set_index("folder")["female_share"].to_dict() == {"one": 0.5, "two": 0}
    assert "<td>two</td>" in named._repr_html_()

    sources = [make_tree(tmp_path / "in", ["a.wav", "b.wav"]), tmp_path / "gone.wav"]
    batches = (
        voxtally.segment_many(sources, jobs=1),
        voxtally.classify_many(sources, jobs=1),
        voxtally.segment_archive(sources, tmp_path / "out", jobs=1),
    )
    for outcomes in batches:
        found = voxtally.tally(outcomes, "recording")
        assert [(group.female_share, group.failed) for group in found.groups] == [(None, 1), (1, 0), (0, 0)]


def test_a_batch_gives_the_same_groups_in_any_format(tmp_path):
    make_tree(tmp_path / "in", ["one/a.wav", "two/a.wav"])
    for name in ("csv", "json"):
        list(voxtally.segment_archive(tmp_path / "in", tmp_path / name, name, jobs=1))
        assert list(speech(voxtally.tally(tmp_path / name, "folder:1"))) == ["one", "two"]


@settings(max_examples=10)
@given(timeline=timelines())
def test_every_format_gives_the_same_totals_and_a_recording_counts_once(timeline, tmp_path):
    for name in SUFFIXES.keys() - {"ina"}:
        voxtally.save_timeline(timeline, path := tmp_path / f"show{SUFFIXES[name]}")
        assert voxtally.tally(path).total.female_share == timeline.female_share
    found = voxtally.tally([tmp_path, tmp_path / "show.csv"], "hour")
    assert (found.total.seconds, found.total.recordings) == (timeline.seconds, 1)
    assert sum(group.speech_seconds for group in found.groups) == pytest.approx(found.total.speech_seconds)


@pytest.mark.parametrize("ending", ["csv", "json", "jsonl"])
def test_files_of_many_recordings_and_of_clips_are_read(ending, tmp_path):
    make_tree(tmp_path, ["in/a/x.wav", "in/b/x.wav"])
    for command in ("segment", "classify"):
        run_command(command, "in", "gone.wav", "-j1", "-o", f"{command}.{ending}", cwd=tmp_path)
        found = voxtally.tally(tmp_path / f"{command}.{ending}", "folder")
        counts = [(*group.key, group.female_share, group.recordings, group.failed) for group in found.groups]
        assert counts == [(".", None, 0, 1), ("in/a", 1, 1, 0), ("in/b", 0, 1, 0)]


def test_a_labelled_manifest_is_grouped_by_any_column(tmp_path):
    rows = [("de", "female", 3), ("de", "mixed", 2), ("fr", "male", 4), ("fr", "no_speech", 0), (None, None, None)]
    objects = [
        {"label": "an excerpt, an answer", "locale": one, "voice_label": label, "speech_seconds": time}
        for one, label, time in rows
    ]
    (tmp_path / "labelled.json").write_text("".join(f"{json.dumps(one)}\n" for one in objects))
    found = voxtally.tally(tmp_path / "labelled.json", "locale")
    assert speech(found) == {"": 0, "de": 5, "fr": 4}
    assert (found.total.seconds["unsure"], found.total.recordings, found.total.failed) == (2, 4, 1)


def test_a_bad_file_is_left_out_whole_and_named(results):
    (results / "bad.csv").write_text(HEADER + "0,500,male,\n500,x,male,\n")
    done = run_command("stats", results, "--format", "csv")
    (row,) = csv_rows(done.stdout)
    assert (row["male_seconds"], row["female_share"], done.returncode) == ("100.0", "0.9677", 1)
    assert (row["missing_recordings"], row["missing_seconds"]) == ("1", "500.0")
    assert "bad.csv, line 3: 'x' is not a number" in done.stderr


def test_a_tally_may_be_kept_among_the_results_but_replaces_none(results):
    for name in ("totals.csv", "totals.json", "totals.txt", "totals.csv"):
        assert run_command("stats", results, "--by", "folder,hour", "-o", results / name).returncode == 0
    assert speech(voxtally.tally(results)) == {"": 3700}
    with pytest.raises(voxtally.FormatError, match="this is a tally"):
        voxtally.tally(results / "totals.csv")
    timeline = results / "two" / "2025-03-31" / "0900.csv"
    assert "also an input" in run_command("stats", results, "-o", timeline).stderr
    assert timeline.read_text().startswith("labels")


def test_names_stay_text_in_the_report_and_in_csv(tmp_path):
    name = "=<img src=x onerror=alert(1)>$title"
    list(voxtally.segment_archive(make_tree(tmp_path / "in", [f"{name}/a.wav"]), tmp_path / "out", jobs=1))
    assert (
        csv_rows(run_command("stats", tmp_path / "out", "--by", "folder", "-f", "csv").stdout)[0]["folder"]
        == f"'{name}"
    )
    voxtally.save_report(voxtally.tally(tmp_path / "out", "folder"), tmp_path / "report.html", "<script>")
    page = (tmp_path / "report.html").read_text()
    assert not re.search(r"<(img|script|link)|https?:", page)
    assert all(text in page for text in ("&lt;img", "100.0%", "Children", voxtally.load_model().info["version"]))


def speakers_result(*cues):
    """Each cue is a start, an end and a speaker, whose name is their label and a digit."""
    rows = [
        {
            "start": start,
            "end": end,
            "speaker": name,
            "speaker_label": name[:-1],
            "label": "unsure",
            "speech_seconds": 0,
        }
        for start, end, name in cues
    ]
    seconds = {name: sum(end - start for start, end, other in cues if other == name) / 2 for *_, name in cues}
    speakers = [{"speaker": name, "label": name[:-1], "speech_seconds": time} for name, time in seconds.items()]
    return json.dumps({"speakers": speakers, "cues": rows}, indent=1)


def test_speakers_and_their_turns_add_up_over_an_archive(tmp_path):
    (tmp_path / "a.json").write_text(speakers_result((0, 10, "female1"), (9, 11, "male1"), (20, 24, "female2")))
    (tmp_path / "b.json").write_text(speakers_result((0, 2, "female1"), (3590, 3596, "male1"), (3700, 3708, "male1")))
    (row,) = voxtally.tally(tmp_path).rows()
    expected = {"female_seconds": 8, "male_seconds": 8, "recordings": 2, "female_speakers": 3, "male_speakers": 2}
    expected |= {"male_turns": 3, "female_median_turn_seconds": 4, "male_over_female": 1, "female_over_male": 0}
    assert {column: row[column] for column in expected} == expected
    assert [row["male_turns"] for row in voxtally.tally(tmp_path, "recording").rows()] == [1, 2]
    by_hour = voxtally.tally(tmp_path, "hour").rows()
    assert [(row["male_seconds"], row["male_turns"]) for row in by_hour] == [(4, None), (4, None)]
    for output_format in ("table", "html"):
        assert "male over female 1" in run_command("stats", tmp_path, "-f", output_format).stdout


def test_what_speakers_writes_is_what_stats_reads(female_samples, male_samples, tmp_path):
    save_wav(tmp_path / "talk.wav", conversation(female_samples, male_samples))
    (tmp_path / "turns.csv").write_text("start,end,speaker\n0,4,a\n4,8,b\n")
    run_command("speakers", "talk.wav", "turns.csv", "-o", "talk.json", cwd=tmp_path)
    result = voxtally.classify_speakers(tmp_path / "talk.wav", tmp_path / "turns.csv")
    for source in (tmp_path / "talk.json", result):
        total = voxtally.tally(source).total
        assert (total.seconds["female"], total.seconds["male"]) == (
            result["a"].speech_seconds,
            result["b"].speech_seconds,
        )
        assert total.conversation.to_dict() == result.conversation.to_dict()
