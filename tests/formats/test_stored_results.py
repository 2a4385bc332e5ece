"""The fixtures were written by voxtally 0.1.0. Each of their fields keeps its name and its type."""

import json

import pytest
from support import ROOT, run_command

import voxtally

FIXTURES = ROOT / "tests" / "fixtures"


def fields(value, above=""):
    if isinstance(value, list):
        return fields(value[0], f"{above}[]") if value else set()
    if isinstance(value, dict):
        return {path for key, one in value.items() for path in fields(one, f"{above}.{key}")}
    return {(above, isinstance(value, str))}


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("speakers", ["speakers", "examples/first.wav", "-"]),
        ("evaluation", ["evaluate", "CLIPS", "--audio-root", ROOT]),
        ("explanation", ["explain", "examples/first.wav", "--model", "tree", "--step", 1]),
        ("verdicts", ["classify", "examples/first.wav"]),
    ],
)
def test_results_keep_the_fields_of_format_1(tmp_path, name, arguments):
    (tmp_path / "clips.csv").write_text("path,gender\nexamples/first.wav,female\nexamples/second.wav,male\n")
    arguments = [tmp_path / "clips.csv" if one == "CLIPS" else one for one in arguments]
    done = run_command(*arguments, "-f", "json", cwd=ROOT, stdin=b"SPEAKER first 1 0.5 2.4 <NA> <NA> host <NA> <NA>\n")
    assert fields(json.loads((FIXTURES / f"{name}-v1.json").read_text())) <= fields(json.loads(done.stdout))


def test_stored_verdicts_still_add_up():
    seconds = voxtally.tally(FIXTURES / "verdicts-v1.json").total.seconds
    assert (seconds["female"], seconds["male"]) == (2.32, 1.96)
