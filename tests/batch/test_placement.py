"""A results folder has one current answer for each recording, whatever happens to the archive."""

import os
import shutil

import pytest
from corpora import read_tree
from hypothesis import given, settings
from hypothesis import strategies as st
from support import FEMALE_CLIP, MALE_CLIP, ROOT, run_command

import voxtally
from voxtally.stats.discovery import find_results

FIXTURES = ROOT / "tests" / "fixtures"
OTHER_MODEL = FIXTURES / "frame-network-v1.safetensors"


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def record(path, tenths):
    """A recording that is known by its length."""
    os.makedirs(os.path.dirname(path), exist_ok=True)
    content, size = bytearray(FEMALE_CLIP.read_bytes()[: 44 + tenths * 3200]), tenths * 3200
    content[4:8], content[40:44] = (size + 36).to_bytes(4, "little"), size.to_bytes(4, "little")
    with open(path, "wb") as file:
        file.write(content)


def correct(path, seconds=100):
    with open(path, "w") as file:
        file.write(f"start,end,label\n0,{seconds},male\n")


def segment(*sources, output="r", output_format="csv", **options):
    outcomes = list(voxtally.segment_archive(sources, output, output_format, jobs=1, **options))
    assert [one.error for one in outcomes if one.error] == []
    return [one.result for one in outcomes]


def counted(*results):
    """The number of recordings, and their seconds."""
    found = voxtally.tally(results or "r")
    assert not found.errors
    return found.total.recordings, round(sum(found.total.seconds.values()), 1)


def shown(tmp_path):
    return sorted(name for name in read_tree(tmp_path / "r") if not name.startswith("."))


def test_results_follow_a_glob_as_it_grows_and_stay_as_it_shrinks(tmp_path):
    record("g/mon/show.wav", 1)
    segment("g/mon")
    correct("r/show.wav.csv")
    record("g/tue/show.wav", 2)
    assert [one.reused for one in segment("g/mon", "g/tue")] == [True, False]
    assert (shown(tmp_path), counted()) == (["mon/show.wav.csv", "tue/show.wav.csv"], (2, 100.2))
    shutil.rmtree("g/mon")
    record("g/tue/news.wav", 4)
    segment("g/tue")
    assert (shown(tmp_path), counted()) == (["mon/show.wav.csv", "tue/news.wav.csv", "tue/show.wav.csv"], (3, 100.6))


@pytest.mark.parametrize("output_format", ["csv", "json", "ina"])
@pytest.mark.parametrize("move", [os.rename, lambda old, new: (shutil.copy(old, new), os.remove(old))])
def test_a_correction_follows_its_recording(move, output_format, tmp_path):
    record("g/new/a.wav", 1)
    record("g/old/b.wav", 2)
    correct(segment("g", output_format=output_format)[0].output)
    move("g/new/a.wav", "g/old/renamed.wav")
    moved = segment("g", output_format=output_format)[1]
    assert (moved.correction, moved.seconds["male"], counted()) == (moved.output, 100, (2, 100.2))
    assert os.listdir("r/old") and not os.path.exists("r/new")
    assert [one.audio for one in find_results(["r"])][1] == str(tmp_path / "g/old/renamed.wav")


def test_recordings_that_swap_names_keep_their_own_results(tmp_path):
    record("g/a.wav", 1)
    record("g/b.wav", 2)
    correct(segment("g")[0].output)
    for old, new in (("a", "c"), ("b", "a"), ("c", "b")):
        os.rename(f"g/{old}.wav", f"g/{new}.wav")
    assert [(one.reused, bool(one.correction)) for one in segment("g")] == [(True, False), (True, True)]
    assert shown(tmp_path) == ["a.wav.csv", "b.wav.csv"]


def test_an_archive_moves_while_one_of_its_recordings_grows():
    record("g/a.wav", 1)
    record("g/b.wav", 2)
    segment("g")
    os.rename("g", "h")
    record("h/a.wav", 4)
    assert ([one.reused for one in segment("h")], counted()) == ([False, True], (2, 0.6))


@pytest.mark.parametrize(
    "sources", [["g"], ["g/latest", "g/mon", "g/tue"], ["g/latest/show.wav", "g/tue/show.wav", "g/mon"], ["g", "g/tue"]]
)
def test_a_link_is_no_second_recording(sources, tmp_path):
    record("g/mon/show.wav", 1)
    record("g/tue/show.wav", 2)
    os.symlink("tue", "g/latest")
    os.symlink("show.wav", "g/mon/alias.wav")
    assert len(segment(*sources)) == 2
    assert shown(tmp_path) == ["mon/show.wav.csv", "tue/show.wav.csv"]
    os.symlink("tue", "r/latest")
    assert counted() == counted("r/latest", "r/mon", "r/tue") == (2, 0.3)


def test_a_link_that_moves_on_does_not_replace_yesterdays_result():
    record("g/mon/show.wav", 1)
    record("g/tue/show.wav", 2)
    os.symlink("mon", "g/latest")
    segment("g/latest")
    os.remove("g/latest")
    os.symlink("tue", "g/latest")
    (outcome,) = voxtally.segment_archive("g/latest", "r")
    assert (outcome.error.kind, counted()) == ("conflict", (1, 0.1))


@pytest.mark.parametrize("copy", [shutil.copy2, os.link])
def test_a_copy_is_a_recording_of_its_own(copy):
    record("g/mon.wav", 1)
    segment("g")
    copy("g/mon.wav", "g/again.wav")
    segment("g/again.wav")
    assert counted() == (2, 0.2)
    os.remove("g/mon.wav")
    segment("g")
    assert counted() == (2, 0.2)


@pytest.mark.parametrize(("first", "second"), [("json", "csv"), ("csv", "textgrid"), ("ina", "csv"), ("csv", "ina")])
def test_of_several_formats_the_current_one_counts(first, second):
    record("g/show.wav", 1)
    segment("g", output_format=first)
    segment("g", output_format=second)
    assert counted() == (1, 0.1)
    record("g/show.wav", 2)
    segment("g", output_format=second)
    shutil.copytree("r", "copy", copy_function=shutil.copy)
    shutil.rmtree("g")
    assert (
        counted()
        == counted("copy")
        == counted(*(f"r/{name}" for name in os.listdir("r") if name[0] != "."))
        == (1, 0.2)
    )


def test_the_latest_settings_count_though_nothing_was_made_again():
    record("g/show.wav", 1)
    for output_format, model, name in [("json", None, "default"), ("csv", OTHER_MODEL, "sample")] * 2:
        segment("g", output_format=output_format, model=model)
        assert [one.model["name"] for one in find_results(["r"])] == [name]


def test_a_failure_outdates_the_other_formats_too():
    record("g/show.wav", 1)
    segment("g", output_format="json")
    with open("g/show.wav", "w") as file:
        file.write("not audio")
    list(voxtally.segment_archive("g", "r"))
    assert [(one.is_failure, os.path.basename(one.audio)) for one in find_results(["r"])] == [(True, "show.wav")]
    record("g/show.wav", 2)
    segment("g", output_format="json")
    assert (counted(), voxtally.tally("r").total.failed) == ((1, 0.2), 0)


def test_files_with_no_record_are_told_apart_by_name():
    record("g/show.wav", 1)
    segment("g")
    correct("r/show.csv")
    assert counted() == (1, 0.1)
    voxtally.save_timeline([voxtally.Segment(0, 7, "male")], "r/show.TextGrid")
    os.utime("r/show.wav.csv", (1e9, 1e9))
    assert counted() == (1, 7)
    record("g/show.mp3", 2)
    segment("g", output="ina", output_format="ina")
    shutil.rmtree("ina/.voxtally")
    correct("ina/show.2.csv")
    assert counted("ina") == (3, 100.3)


def test_a_correction_stays_until_it_is_asked_for_or_the_audio_changes(tmp_path):
    record("g/show.wav", 1)
    correct(segment("g")[0].output)
    os.utime("g/show.wav", (1e9, 1e9))
    for options in ({}, {"model": OTHER_MODEL}, {"output_format": "json"}):
        assert (segment("g", **options)[0].seconds["male"], counted()) == (100, (1, 100))
    done = run_command("segment", "g", "-o", "r", "--redo-corrected")
    (kept,) = (tmp_path / "r").glob("*.edited-*")
    assert (counted(), kept.name in done.stderr, "100,male" in kept.read_text()) == ((1, 0.1), True, True)
    shutil.copy(kept, "r/show.wav.csv")
    assert (segment("g")[0].seconds["male"], counted()) == (100, (1, 100))
    record("g/show.wav", 2)
    assert (len(segment("g")[0].set_aside), counted()) == (1, (1, 0.2))


def test_a_correction_is_not_taken_for_other_audio_of_the_same_size_or_for_another_part():
    record("g/show.wav", 3)
    correct(segment("g")[0].output)
    assert segment("g", end=0.2)[0].set_aside
    correct("r/show.wav.csv")
    with open("g/show.wav", "r+b") as file:
        file.seek(100)
        file.write(b"bleep!")
    assert segment("g", end=0.2)[0].set_aside


def test_an_edit_that_is_saved_in_mid_run_is_not_lost():
    record("g/show.wav", 1)
    segment("g")
    assert segment("g", min_pause=2, progress=lambda *_: correct("r/show.wav.csv"))[0].set_aside


def test_a_slip_in_a_correction_is_an_error_that_leaves_it_alone(tmp_path):
    record("g/show.wav", 1)
    segment("g")
    (tmp_path / "r/show.wav.csv").write_text(slip := "start,end,label\n0,1,femail\n")
    (outcome,) = voxtally.segment_archive("g", "r")
    assert "'femail'" in outcome.error and "redo_corrected=" in outcome.error
    assert (tmp_path / "r/show.wav.csv").read_text() == slip


def test_results_folders_that_overlap_count_a_recording_once_and_each_channel_for_itself():
    record("g/mon/show.wav", 1)
    correct(segment("g/mon", output="r/mon")[0].output)
    assert segment("g")[0].correction and segment("g/mon", output="r/mon")[0].correction
    segment("g", output="r/again")
    assert counted() == counted("r/mon") == (1, 100)
    segment("g", output="r/left", channel=0)
    assert counted() == (2, 100.1)


PLACES = [f"{day}/{name}.wav" for day in ("mon", "tue", "tue/late") for name in "ab"]


@settings(max_examples=25)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["add", "move", "correct"]),
            *[st.sampled_from(PLACES)] * 2,
            st.sampled_from(["csv", "ina", "json"]),
        ),
        min_size=3,
        max_size=8,
    )
)
def test_whatever_happens_the_totals_are_those_of_the_archive_as_corrected(steps):
    for folder in ("g", "r"):
        shutil.rmtree(folder, ignore_errors=True)
    seconds, outputs = {}, {}
    for number, (action, one, other, output_format) in enumerate(steps, 1):
        if action == "add" or one not in seconds:
            record(f"g/{one}", number)
            seconds[one] = number / 10
        elif action == "move":
            os.renames(f"g/{one}", f"g/{other}")
            seconds[other] = seconds.pop(one)
        else:
            correct(outputs[one], 100 * number)
            os.utime(outputs[one], (2e9 + number,) * 2)
            seconds[one] = 100 * number
        saved = segment(*(f"g/{place}" for place in seconds), output_format=output_format)
        outputs = {place: result.output for place, result in zip(seconds, saved, strict=True)}
        assert [round(sum(result.seconds.values()), 1) for result in saved] == list(seconds.values())
        assert counted() == (len(seconds), round(sum(seconds.values()), 1))


def test_a_correction_in_a_folder_of_format_1_stays(tmp_path):
    shutil.copytree(FIXTURES / "archive-v1", "r")
    os.utime(shutil.copy(FEMALE_CLIP, "show.wav"), (1e9, 1e9))
    assert counted() == (1, 3.3)
    correct("r/show.wav.csv")
    assert (segment("show.wav")[0].seconds["male"], shown(tmp_path)) == (100, ["show.wav.csv"])


def test_a_folder_in_which_format_1_left_doubles_counts_each_recording_once(tmp_path):
    """It was made by 0.1.0 as the glob grew, tue/show.wav changed after an RTTM run, and talk.wav became chat.wav."""
    shutil.copytree(FIXTURES / "regrown-archive-v1", "r")
    for state in (tmp_path / "r").rglob("*.state"):
        state.write_text(state.read_text().replace('"source": "/tmp/archive/', f'"source": "{tmp_path}/g/'))
    for name, second in (("mon/show", 1), ("mon/news", 2), ("tue/chat", 4), ("tue/show", 5)):
        os.makedirs(f"g/{name[:3]}", exist_ok=True)
        os.utime(shutil.copy(FEMALE_CLIP if second == 1 else MALE_CLIP, f"g/{name}.wav"), (1e9 + second,) * 2)
    assert counted() == (4, 12.2)
    assert voxtally.tally("r").total.seconds["female"] < 3.4
    correct("r/news.wav.csv")
    assert counted() == (4, 109.2)
    assert [bool(one.correction) for one in segment("g")] == [True, False, False, False]
    assert (counted(), list((tmp_path / "r").rglob("*.edited-*"))) == ((4, 109.2), [])
    assert sorted(os.listdir("r")) == [".voxtally", "mon", "tue"]
