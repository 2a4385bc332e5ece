import json
import re

import pytest
from corpora import SUFFIXES, csv_rows, make_tree, timelines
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


@pytest.mark.parametrize(
    ("by", "options", "cause"),
    [
        ("channel", {}, "no column 'channel'"),
        ("day", {}, "with time_pattern="),
        ("hour", {"time_pattern": "%Y%m%d"}, "no time like"),
        ("day", {"metadata": "path,recorded_at\n2330.mp3,1/2/2025 9:00\n"}, "its day or its month first"),
        ("show", {"metadata": "path,show\na/2330.mp3,x\nb/2330.mp3,y\n"}, "both a/2330.mp3 and b/2330.mp3"),
    ],
)
def test_a_grouping_that_cannot_be_known_is_not_guessed(by, options, cause, results, tmp_path):
    if "metadata" in options:
        (tmp_path / "table.csv").write_text(options["metadata"])
        options = {"metadata": tmp_path / "table.csv"}
    assert cause in voxtally.tally(results / "one" / "2025-03-31", by, **options).errors[0]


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
        {"label": "spk", "locale": one, "voice_label": label, "speech_seconds": time} for one, label, time in rows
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
    assert "bad.csv, line 3: 'x' is not a number" in done.stderr


def test_a_tally_may_be_kept_among_the_results_but_replaces_none(results):
    for _ in range(2):
        assert run_command("stats", results, "--by", "folder,hour", "-o", results / "totals.csv").returncode == 0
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
