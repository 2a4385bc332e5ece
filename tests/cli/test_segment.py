import json
from itertools import pairwise

from corpora import conversation, csv_rows, make_tree, save_wav
from labelled import invoke
from support import FEMALE_CLIP, MALE_CLIP, run_command

import voxtally


def test_csv_covers_the_chosen_part_without_gaps(tmp_path, female_samples, male_samples):
    talk = save_wav(tmp_path / "talk.wav", conversation(male_samples, female_samples, male_samples))
    done = run_command("segment", "-", "--format", "csv", "--start", 4, "--end", 11, stdin=talk.read_bytes())
    rows = csv_rows(done.stdout)
    assert list(rows[0]) == ["start", "end", "label", "female_probability"]
    assert (rows[0]["start"], rows[-1]["end"]) == ("4.0", "11.0")
    assert all(one["end"] == other["start"] for one, other in pairwise(rows))
    assert list(dict.fromkeys(row["label"] for row in rows if "male" in row["label"])) == ["female", "male"]


def test_the_table_ends_with_the_share():
    assert run_command("segment", FEMALE_CLIP).stdout.endswith("Female share of speaking time: 100.0%\n")


def test_json_holds_the_model_and_the_settings(tmp_path):
    run_command("segment", MALE_CLIP, "-o", tmp_path / "out.json", "--min-pause", 1, "--confidence", 0.7)
    document = json.loads((tmp_path / "out.json").read_text())
    assert document["model"] == voxtally.load_model().info
    assert (document["settings"]["min_pause"], document["settings"]["confidence"]) == (1, 0.7)


def test_many_recordings_share_a_file_with_a_row_for_each_error(tmp_path):
    done = run_command("segment", MALE_CLIP, "missing.wav", FEMALE_CLIP, "-j1", "-o", tmp_path / "all.csv")
    rows = csv_rows((tmp_path / "all.csv").read_text())
    assert list(dict.fromkeys(row["path"] for row in rows)) == [str(MALE_CLIP), "missing.wav", str(FEMALE_CLIP)]
    assert [row["path"] for row in rows if row["error"]] == ["missing.wav"]
    assert done.returncode == 1


def test_a_recording_that_fails_leaves_no_output(tmp_path):
    done = run_command("segment", MALE_CLIP, "--track", 1, "-o", tmp_path / "out.TextGrid")
    assert (done.returncode, list(tmp_path.iterdir())) == (1, [])
    assert "no audio track 1" in done.stderr


def test_a_format_of_one_recording_needs_a_folder_for_many(tmp_path):
    make_tree(tmp_path, ["in/a.wav"])
    assert run_command("segment", "in", "-f", "srt", cwd=tmp_path).returncode == 2
    assert run_command("segment", "in", "-f", "srt", "-o", "out", cwd=tmp_path).returncode == 0
    assert "female" in (tmp_path / "out" / "a.wav.srt").read_text()


def test_the_printed_share_is_that_of_the_ina_files(tmp_path):
    make_tree(tmp_path, ["in/a.wav", "in/b.wav"])
    done = run_command("segment", "in", "missing.wav", "-f", "ina", "--confidence", 1, "-j1", "-o", "out", cwd=tmp_path)
    share = voxtally.tally(tmp_path / "out").total.female_share
    assert f"speaking time: {share:.1%}\nRecordings that failed, and are missing from these figures: 1" in done.stdout


def test_one_file_for_all_holds_a_linked_recording_once(tmp_path):
    make_tree(tmp_path, ["tue/a.wav"])
    (tmp_path / "latest").symlink_to("tue")
    rows = csv_rows(invoke("segment", tmp_path / "latest/a.wav", tmp_path / "tue/a.wav", "-f", "csv").stdout)
    assert {row["path"] for row in rows} == {str(tmp_path / "tue/a.wav")}


def test_an_ending_gives_its_format_or_a_usage_error(tmp_path):
    assert invoke("segment", MALE_CLIP, "-o", tmp_path / "x.tsv").exit_code == 0
    assert (tmp_path / "x.tsv").read_text().startswith("start\tend\t")
    for name in ("x.xlsx", "x.parquet", "x.docx"):
        status = invoke("segment", MALE_CLIP, FEMALE_CLIP, "-j1", "-o", tmp_path / name).exit_code
        assert (status, (tmp_path / name).exists()) == (2, False)
