import inspect

import click
import pytest
from support import FEMALE_CLIP, run_command

import voxtally
from voxtally.cli.main import group
from voxtally.options import OPTIONS, options_of
from voxtally.web.recordings import ClassifyForm, SegmentForm, SpeakersForm


@pytest.mark.parametrize(
    ("call", "of_many", "command", "form"),
    [
        (voxtally.classify, voxtally.classify_many, "classify", ClassifyForm),
        (voxtally.segment, voxtally.segment_many, "segment", SegmentForm),
        (voxtally.segment, voxtally.segment_archive, "segment", SegmentForm),
        (voxtally.classify_speakers, voxtally.classify_speakers, "speakers", SpeakersForm),
    ],
)
def test_an_option_has_one_default_at_every_door(call, of_many, command, form):
    flags = {one.name: one for one in group.get_command(None, command).params}
    assert options_of(call)
    for option in options_of(call):
        assert inspect.signature(of_many).parameters[option.name].default == option.default
        assert (flags[option.name].default, flags[option.name].help) == (option.default, option.help)
        assert form.model_fields[option.name].default == option.default


@pytest.mark.parametrize("value", [-1, 31, float("nan")])
def test_a_value_out_of_range_is_refused_at_every_door(value):
    with pytest.raises(ValueError, match="min_pause must be between 0 and 30"):
        voxtally.segment(FEMALE_CLIP, min_pause=value)
    assert run_command("segment", FEMALE_CLIP, "--min-pause", value).returncode == 2
    assert OPTIONS["min_pause"].high == 30


def test_the_library_names_an_argument_and_the_command_its_flag(tmp_path):
    (manifest := tmp_path / "m.csv").write_text("sound,gender\na.wav,f\n")
    with pytest.raises(voxtally.FormatError, match=r"Name the column with audio_column=\.$"):
        voxtally.label_manifest(manifest, tmp_path / "out.csv")
    assert run_command("label", manifest).stderr.endswith("Name the column with --audio-column.\n")


@pytest.mark.parametrize("arguments", [("classify",), ("segment",), ("segment", FEMALE_CLIP), ("frames",)])
def test_an_ending_that_names_no_format_is_refused(tmp_path, arguments):
    done = run_command(*arguments, FEMALE_CLIP, "-o", tmp_path / "x.docx")
    assert (done.returncode, list(tmp_path.iterdir())) == (2, [])
    assert ".docx is none of" in done.stderr


@pytest.mark.parametrize(("text", "seconds"), [("90", 90), ("1:30", 90), ("1:02:03.5", 3723.5), ("0:00", 0)])
def test_start_and_end_take_clock_times(text, seconds):
    with group.get_command(None, "segment").make_context(
        "segment", ["a.wav", "--start", text, "--end", "2:00:00"]
    ) as c:
        assert (c.params["start"], c.params["end"]) == (seconds, 7200)


@pytest.mark.parametrize("text", ["1:", "1:2:3:4", "-1:30", "1:75", "noon"])
def test_a_time_that_is_none_is_a_usage_error(text):
    with pytest.raises(click.BadParameter, match="neither seconds nor a time such as 1:30"):
        group.get_command(None, "segment").make_context("segment", ["a.wav", "--start", text])
