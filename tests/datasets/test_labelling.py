import csv
import gzip
import io
import json
import os
from contextlib import suppress

import pytest
from click.testing import CliRunner
from corpora import conversation, csv_rows, json_rows, make_tree, mangled, save_wav
from hypothesis import given, settings
from labelled import invoke
from support import FEMALE_CLIP, run_command

import voxtally
from voxtally.batch.analyses import VerdictJob
from voxtally.cli.main import group
from voxtally.datasets.labelling import open_manifest
from voxtally.datasets.manifests import Layout

COMMON_VOICE = """client_id\tpath\tsentence\tgender
ann\tf.mp3\t"An unclosed quote\tfemale_feminine
bob\tm.mp3\t=1+1, said he"\tfemale
bob\tm.mp3\t\tfemale
sam\tm.mp3\t"Both" ends "quoted"\tnon-binary
ann\tgone.mp3\t- Missing\t
ann\tf.mp3\tAgain\tmale_masculine
"""
NEMO = """{"audio_filepath": "talk.wav", "offset": 4, "duration": 4.00, "text": "caf\\u00e9", "error": [1]}
{"audio_filepath": "talk.wav", "duration": 4.0, "label": "spk1"}

{"audio_filepath": "talk.wav", "offset": 8.0, "duration": null}
{"audio_filepath": "talk.wav", "off
{"audio_filepath": "talk.wav", "offset": -1}
"""
KALDI = {
    "wav.scp": "talk my talk.wav\nrisky touch ran |\n",
    "segments": "u1 talk 8 -1\nu2 talk 4.0 8.0\nu3 risky 0 1\nu4 talk 0 4\nu5 absent 0 1\nu6 talk 3\n",
    "utt2spk": "u4 ann\nu1 ann\nu2 bob\n",
    "spk2gender": "ann f\nbob f\n",
}


@pytest.fixture
def folder(tmp_path, female_samples, male_samples):
    make_tree(tmp_path / "clips", ["f.mp3", "m.mp3"])
    (tmp_path / "validated.tsv").write_text(COMMON_VOICE)
    save_wav(tmp_path / "talk.wav", conversation(female_samples, male_samples, female_samples))
    return tmp_path


def labelled(manifest, *arguments, **options):
    file = io.StringIO()
    voxtally.label_manifest(manifest, file, *arguments, jobs=1, **options)
    return file.getvalue()


def test_common_voice_rows_stay_byte_for_byte(folder):
    done = run_command("label", folder / "validated.tsv", "--output", folder / "out.tsv")
    text = (folder / "out.tsv").read_text()
    assert [line.rsplit("\t", 6)[0] for line in text.splitlines()] == COMMON_VOICE.splitlines()
    rows = csv_rows(text, delimiter="\t", quoting=csv.QUOTE_NONE)
    assert list(rows[0])[4:] == [
        "voice_label",
        "female_probability",
        "speech_seconds",
        "duration",
        "median_f0",
        "error",
    ]
    assert [row["voice_label"] for row in rows] == ["female", "male", "male", "male", "", "female"]
    assert rows[4]["error"].startswith("gone.mp3: no such file")
    assert (done.returncode, done.stdout) == (1, "")
    assert "disagreements with declared labels: 3" in done.stderr


def test_pooling_gives_every_row_its_speakers_verdict_and_lists_a_speaker_once(folder):
    options = {"by_speaker": True, "review": folder / "review.csv", "jobs": 1}
    summary = voxtally.label_manifest(folder / "validated.tsv", folder / "out.jsonl", **options)
    rows = json_rows((folder / "out.jsonl").read_text())
    assert [row["speaker_voice_label"] for row in rows] == ["female", "male", "male", "male", "female", "female"]
    assert rows[1]["speaker_female_probability"] <= rows[1]["female_probability"]
    review = csv_rows((folder / "review.csv").read_text())
    assert {(row["line"], row["speaker"], row["clips"]) for row in review} == {("3", "bob", "2"), ("7", "ann", "1")}
    assert (summary.rows, summary.failed, summary.clips["male"], summary.speakers["male"]) == (6, 1, 3, {"bob", "sam"})


def test_a_spreadsheets_csv_keeps_its_dialect_and_its_own_columns(folder):
    original = '\ufeffFile;Error;Note\r\nclips/f.mp3;none;"two\nlines; one cell"\r\n'
    (folder / "list.csv").write_bytes(original.encode())
    header, row, _ = labelled(folder / "list.csv").split("\r\n")
    assert header == "\ufeffFile;Error;Note;voice_label;female_probability;speech_seconds;duration;median_f0;error_2"
    assert row.startswith('clips/f.mp3;none;"two\nlines; one cell";female;0.')


def test_a_csv_may_name_parts(folder):
    (folder / "parts.csv").write_text(
        "path,start,end\ntalk.wav,0:04,0:08\ntalk.wav,3,1\n,,\ntalk.wav,0,4\ntalk.wav,0,4,5\n"
    )
    rows = csv_rows(labelled(folder / "parts.csv"))
    assert [row["voice_label"] for row in rows] == ["male", "", "female", "5"]
    assert "before it starts" in rows[1]["error"]
    assert rows[3][None][0].startswith("line 6: 4 cells, but the header has 3")


def test_nemo_lines_stay_as_written_and_parts_are_cut(folder):
    (folder / "train.json").write_text(NEMO)
    text = labelled(folder / "train.json")
    assert text.startswith(NEMO.split("\n")[0][:-1] + ", ")
    rows = json_rows(text)
    assert [row["voice_label"] for row in rows] == ["male", "female", "female", None, None]
    assert (rows[0]["error"], rows[0]["error_2"], rows[1]["label"]) == ([1], None, "spk1")
    assert rows[3]["unreadable_line"] == NEMO.split("\n")[4]


def test_kaldi_utterances_are_labelled_and_commands_never_run(folder, monkeypatch):
    data = folder / "data" / "train"
    data.mkdir(parents=True)
    (folder / "talk.wav").rename(folder / "my talk.wav")
    for name, content in KALDI.items():
        (data / name).write_text(content)
    monkeypatch.chdir(folder / "clips")
    listed = []
    rows = csv_rows(labelled(data, "csv", on_disagreement=listed.append))
    assert [row["voice_label"] for row in rows] == ["female", "male", "", "female", "", ""]
    assert [(row["speaker"], row["gender"]) for row in rows[:2]] == [("ann", "f"), ("bob", "f")]
    assert "never runs" in rows[2]["error"]
    assert not list(folder.rglob("ran"))
    assert [(one["speaker"], one["start"]) for one in listed] == [("bob", 4)]
    (data / "segments").unlink()
    assert [row["voice_label"] for row in csv_rows(labelled(data, "csv"))] == ["mixed", ""]
    (data / "utt2spk").write_text("talk ann\ntalk ann\ntalk bob\n")
    with pytest.raises(voxtally.FormatError, match="utt2spk, line 3"):
        labelled(data)


@pytest.mark.parametrize("target", ["validated.tsv", "clips/m"])
@pytest.mark.parametrize("role", ["output", "review"])
def test_neither_output_replaces_an_input(role, target, folder):
    (folder / "clips" / "m.mp3").rename(folder / "clips" / "m")
    (folder / "validated.tsv").write_text(COMMON_VOICE.replace("m.mp3", "m"))
    before = (folder / target).read_bytes()
    with pytest.raises(voxtally.FormatError, match="also an input"):
        voxtally.label_manifest(
            folder / "validated.tsv", **{"output": folder / "out", role: folder / target}, output_format="tsv", jobs=1
        )
    assert (folder / target).read_bytes() == before


def test_a_stopped_run_resumes_without_hearing_anything_again(folder, monkeypatch):
    def stop(row):
        raise KeyboardInterrupt

    expected = labelled(folder / "validated.tsv", by_speaker=True)
    with pytest.raises(KeyboardInterrupt):
        voxtally.label_manifest(folder / "validated.tsv", folder / "out" / "a.tsv", jobs=1, on_row=stop)
    assert not (folder / "out" / "a.tsv").exists()
    monkeypatch.setattr(VerdictJob, "analyse", None)
    voxtally.label_manifest(folder / "validated.tsv", folder / "out" / "a.tsv", jobs=1, by_speaker=True)
    assert {path.name: path.read_text() for path in (folder / "out").iterdir()} == {"a.tsv": expected}


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("clip,words\n", {}, "audio_column="),
        ('{"clip": "a.wav"}\n', {}, "audio_column="),
        ('[{"path": "a.wav"}]', {}, "one object on each line"),
        ('# Made today\n{"path": "a.wav"}', {}, "line 1: a manifest in JSON"),
        ("path\na.wav\n", {"by_speaker": True}, "speaker_column="),
        ("path\na.wav\n", {"declared_column": "sex"}, "no column 'sex'"),
    ],
)
def test_a_manifest_that_cannot_be_used_says_why(content, options, cause, tmp_path):
    (tmp_path / "list").write_text(content)
    with pytest.raises(voxtally.FormatError, match=f"list.*{cause}"):
        labelled(tmp_path / "list", **options)


@settings(max_examples=300)
@given(data=mangled([COMMON_VOICE, NEMO, 'path,offset,duration\n"a,b",1,2\nc,0,\n', *KALDI.values()]))
def test_mangled_manifests_give_rows_or_an_error(data, tmp_path):
    for name, content in KALDI.items():
        (tmp_path / name).write_text(content)
    (tmp_path / list(KALDI)[len(data) % 4]).write_bytes(data)
    (tmp_path / "list").write_bytes(data)
    for name in (tmp_path, tmp_path / "list"):
        with suppress(voxtally.FormatError):
            manifest, file = open_manifest(str(name), Layout()), io.StringIO()
            entries = list(manifest)
            assert all(0 <= entry.part.start <= (entry.part.end or entry.part.start) for entry in entries)
            manifest.write([(entry.content, {"new": 1}) for entry in entries], {"new": float}, file, "jsonl")
            assert [json.loads(line)["new"] for line in file.getvalue().split("\n")[:-1]] == [1] * len(entries)


def test_each_row_gets_its_length_and_pitch_and_each_speaker_a_row(folder):
    done = run_command("label", "validated.tsv", "-f", "jsonl", "--speakers", "speakers.csv", "-j1", cwd=folder)
    first, clip = json_rows(done.stdout)[0], voxtally.classify(folder / "clips" / "f.mp3")
    assert (first["duration"], first["median_f0"]) == (clip.duration, pytest.approx(clip.median_f0, abs=1))
    ann, bob, sam = csv_rows((folder / "speakers.csv").read_text())
    assert [
        ann[name] for name in ("speaker", "declared", "voice_label", "clips", "agreeing_clips", "failed_clips")
    ] == [*("ann", "female_feminine / male_masculine", "female", "2", "2", "1")]
    assert float(ann["duration"]) == pytest.approx(2 * clip.duration, abs=0.01)
    assert float(ann["median_f0"]) == pytest.approx(clip.median_f0, abs=1.5)
    assert (bob["voice_label"], sam["declared"]) == ("male", "non-binary")


def test_a_manifests_own_duration_keeps_its_name_in_every_line(folder):
    (folder / "a.json").write_text('{"path": "talk.wav", "duration": 2}\n{"path": "talk.wav", "offset": 11}\n')
    rows = json_rows(labelled(folder / "a.json"))
    assert [(row.get("duration"), row["duration_2"]) for row in rows] == [(2, 2), (None, 1)]


@pytest.mark.parametrize(("name", "content"), [("a.tsv", COMMON_VOICE), ("a.json", NEMO)])
def test_gzipped_manifests_are_read_and_written(folder, name, content):
    (folder / name).write_text(content)
    (folder / f"{name}.gz").write_bytes(gzip.compress(content.encode()))
    voxtally.label_manifest(folder / f"{name}.gz", folder / f"out-{name}.gz", jobs=1)
    assert gzip.decompress((folder / f"out-{name}.gz").read_bytes()).decode() == labelled(folder / name)
    (folder / "cut.gz").write_bytes(gzip.compress(content.encode())[:-9])
    with pytest.raises(voxtally.FormatError, match=r"cut\.gz: the gzip file is cut off"):
        labelled(folder / "cut.gz")


def test_standard_input_is_read_as_the_open_file_that_it_is(folder, monkeypatch):
    monkeypatch.chdir(folder)
    done = CliRunner().invoke(group, ["label", "-", "-j1"], input=gzip.compress(COMMON_VOICE.encode()))
    assert done.stdout == labelled("validated.tsv")


@pytest.mark.parametrize("line", ["{}\n", '{{"path": "{}"}}\n'])
def test_a_manifest_that_shrinks_in_mid_run_is_an_error(tmp_path, line):
    manifest = tmp_path / "list"
    manifest.write_text("path\n" * (line == "{}\n") + line.format("gone" * 20) * 6000)
    with pytest.raises(voxtally.FormatError, match="list: it changed while it was being read"):
        voxtally.label_manifest(manifest, tmp_path / "out", jobs=1, on_row=lambda row: os.truncate(manifest, 100))
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("column", "values", "options", "is_refused"),
    [
        ("gender", "01", {}, True),
        ("Sex", ["W", "H"], {}, True),
        ("label", "01", {}, True),
        ("label", ["spk1", "spk2"], {}, False),
        ("label", ["spk1", "spk2"], {"declared_column": "label"}, True),
        ("label", "01", {"declared_column": ""}, False),
        ("gender", ["", "non-binary"], {}, False),
    ],
)
def test_declared_values_that_are_all_unknown_are_refused(tmp_path, column, values, options, is_refused):
    (tmp_path / "a.csv").write_text(f"path,{column}\n" + "".join(f"{FEMALE_CLIP},{value}\n" for value in values))
    if is_refused:
        with pytest.raises(voxtally.FormatError, match=f"'{column}' holds .*'{values[0]}'.*=female.* with gender_map="):
            labelled(tmp_path / "a.csv", **options)
    else:
        assert len(csv_rows(labelled(tmp_path / "a.csv", **options))) == 2


def test_a_value_that_is_not_known_beside_one_that_is_gets_a_note(tmp_path):
    (tmp_path / "a.csv").write_text(f"path,gender\n{FEMALE_CLIP},m\n{FEMALE_CLIP},w\n")
    assert "not checked: 'w'. --gender-map" in invoke("label", tmp_path / "a.csv", "-j1").stderr
    assert invoke("label", tmp_path / "a.csv", "--gender-map", "w=femle").exit_code == 2
