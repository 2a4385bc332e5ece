import shutil

import numpy as np
import pytest
import soundfile
from corpora import csv_rows, read_tree, timelines
from hypothesis import given
from support import ROOT, run_command

import voxtally
from voxtally.stats.audit.drawing import audit
from voxtally.stats.audit.sampling import Sampler
from voxtally.stats.audit.strata import Stratifier
from voxtally.stats.sources import open_results


def draw(archive, results="results", audio="audio", **options):
    return audit(archive / results, archive / audio, archive / "check", **options)


def answer(archive, truth, count=None, columns=("excerpt", "path", "time", "answer"), separator=","):
    path = archive / "check" / "answers.csv"
    rows = csv_rows(path.read_text())
    for row in rows[:count]:
        row["answer"] = truth(row["path"], row["time"])
    lines = [columns, *([row.get(column, "heard twice") for column in columns] for row in rows)]
    path.write_text("".join(separator.join(line) + "\n" for line in lines))


def audited(archive, *by):
    return voxtally.tally(archive / "results", by, audit=archive / "check")


def test_answers_correct_a_biased_count(archive, truth):
    drawing = ("audit", "results", "--audio", "audio", "--output", "results/check", "--excerpts", 200)
    assert run_command(*drawing, cwd=archive).returncode == 0
    (archive / "check").symlink_to(archive / "results" / "check")
    answer(archive, truth)
    done = run_command("stats", "results", "--audit", "check", "-f", "csv", cwd=archive)
    (row,) = ({column: float(text) for column, text in row.items()} for row in csv_rows(done.stdout))
    assert (done.returncode, row["female_share"], row["answers"]) == (0, 0.1667, 200)
    assert 0.33 < row["audited_share_low"] < 3 / 7 < row["audited_share_high"] < 0.53
    assert (row["female_as_male_rate"], row["female_missed_rate"]) == pytest.approx((1 / 3, 1 / 3), abs=0.1)
    assert row["male_as_female_rate"] == row["false_speech_rate"] == 0
    assert "Corrected by ear" in run_command("stats", "results", "--audit", "check", cwd=archive).stdout

    found = audited(archive, "folder", "recording")
    for group, share in zip(found.subtotals["folder"], (2 / 3, 1 / 4), strict=True):
        assert share - 0.2 < group.audited_share_low < share < group.audited_share_high < share + 0.2
    voxtally.save_report(found, archive / "report.html")
    assert f"{found.groups[0].audited_share_low:.1%} to" in (archive / "report.html").read_text()


def test_half_an_audit_gives_a_wider_interval_and_small_groups_none(archive, truth):
    draw(archive, excerpts=80)
    with pytest.raises(voxtally.FormatError, match="no answers yet"):
        audited(archive)
    answer(archive, truth, 40)
    half = audited(archive, "folder")
    assert [group.audited_share for group in half.groups] == [None, None]
    assert sum(group.audit.answers for group in half.groups) == 40
    answer(archive, truth, columns=("answer", "time", "path"), separator=";")
    whole = audited(archive).total
    assert whole.audit.answers == 80
    assert whole.audit.high - whole.audit.low < half.total.audit.high - half.total.audit.low


def test_each_excerpt_has_its_moment_at_three_seconds(archive):
    for row in draw(archive, excerpts=40).rows():
        samples, rate = soundfile.read(archive / "check" / row["excerpt"])
        sign = 1 if row["path"] == "one/show.wav" else -1
        assert (len(samples), samples[3 * rate + 1]) == (5 * rate, pytest.approx(sign * row["time"] / 100, abs=2e-4))


def test_drawing_again_keeps_the_answers_and_can_add_excerpts(archive, truth):
    first = list(draw(archive, excerpts=10).rows())
    answer(archive, truth, 6, ("excerpt", "path", "time", "answer", "note"), ";")
    answered = (archive / "check" / "answers.csv").read_bytes()
    (archive / "check" / first[0]["excerpt"]).unlink()
    draw(archive)
    assert (archive / "check" / "answers.csv").read_bytes() == answered
    assert (archive / "check" / first[0]["excerpt"]).exists()

    draw(archive, excerpts=15)
    rows = csv_rows((archive / "check" / "answers.csv").read_text())
    assert [row["excerpt"] for row in rows[:10]] == [row["excerpt"] for row in first]
    assert [(bool(row["answer"]), bool(row["note"])) for row in rows] == [(1, 1)] * 6 + [(0, 1)] * 4 + [(0, 0)] * 5

    before = read_tree(archive / "check")
    for options in ({"seed": 5}, {"results": "results/one"}):
        with pytest.raises(voxtally.FormatError, match="Choose another folder"):
            draw(archive, **options)
    assert read_tree(archive / "check") == before


def test_an_audit_of_other_results_is_refused_but_they_may_move(archive, truth):
    draw(archive, excerpts=10)
    answer(archive, truth)
    moved = shutil.copytree(archive / "results", archive / "moved")
    assert voxtally.tally(moved, audit=archive / "check").total == audited(archive).total
    timeline = moved / "one" / "show.csv"
    timeline.write_text(timeline.read_text().replace("music", "male"))
    for results in (moved, archive / "results" / "one"):
        with pytest.raises(voxtally.FormatError, match="drawn from other results"):
            voxtally.tally(results, audit=archive / "check")
    audit(archive / "results", archive / "audio", archive / "other", excerpts=10, seed=1)
    shutil.copy(archive / "other" / "answers.csv", archive / "check")
    with pytest.raises(voxtally.FormatError, match=r"line 2: .*another audit"):
        audited(archive)


def test_a_slip_in_an_answer_is_named(archive):
    draw(archive, excerpts=3)
    answer(archive, lambda *_: " Woman")
    assert audited(archive).total.audited_share > 0.5
    answer(archive, lambda *_: "femal", 1)
    with pytest.raises(voxtally.FormatError, match="line 2: the answer 'femal'"):
        audited(archive)


def test_audio_is_never_taken_from_another_folder_and_may_be_missing(archive):
    with pytest.raises(voxtally.AudioError, match="do not both lie in"):
        draw(archive, audio="audio/one", excerpts=20)
    with (archive / "audio" / "one" / "show.wav").open("ab") as file:
        file.write(b"\0\0")
    with pytest.raises(voxtally.AudioError, match="its audio seems to be"):
        draw(archive, "results/two", "audio/one", excerpts=20)
    (archive / "audio" / "two").rename(archive / "away")
    assert [error.kind for error in draw(archive, excerpts=20).errors] == ["missing"]
    (archive / "away").rename(archive / "audio" / "two")
    assert not draw(archive).errors
    assert len(list((archive / "check" / "excerpts").iterdir())) == 20


def test_the_channel_that_was_analysed_is_the_one_heard(female_samples, tmp_path):
    (tmp_path / "audio").mkdir()
    soundfile.write(tmp_path / "audio" / "call.wav", np.stack([0 * female_samples + 0.5, female_samples], 1), 16_000)
    list(voxtally.segment_archive(tmp_path / "audio", tmp_path / "results", channel=1, jobs=1))
    (tmp_path / "audio").rename(tmp_path / "moved")
    (row,) = draw(tmp_path, audio="moved", excerpts=1).rows()
    assert abs(soundfile.read(tmp_path / "check" / row["excerpt"])[0].mean()) < 0.01


def test_a_stored_audit_still_opens(archive):
    total = voxtally.tally(archive / "results", audit=ROOT / "tests" / "fixtures" / "audit-v1").total
    assert total.audit.answers == 12
    assert total.audited_share_low < 3 / 7 < total.audited_share_high


@given(timeline=timelines())
def test_strata_cover_a_timeline_exactly_even_where_it_has_gaps(timeline):
    spoken = [one for index, one in enumerate(timeline) if index % 2 == 0 or index == len(timeline) - 1]
    stratifier, (reader,) = Stratifier(), open_results([spoken])
    pieces = [piece for row in reader.rows() for piece in stratifier.cut(row)]
    assert [start for start, *_ in pieces[1:]] == [end for _, end, _ in pieces[:-1]]
    assert sum(end - start for start, end, _ in pieces) == stratifier.ticks
    assert stratifier.ticks / 100 == pytest.approx(timeline.duration, abs=0.011)


def test_every_moment_of_a_stratum_is_as_likely_as_any_other():
    lengths = [100, 1000, 10, 400, 490]
    sampler = Sampler(4000, np.random.default_rng(0))
    for reader in open_results([voxtally.Timeline((voxtally.Segment(0, end, "unsure"),)) for end in lengths]):
        sampler.read(reader)
    starts = np.cumsum([0, *lengths])
    places = [(starts[int(one.recording)] + one.tick / 100) / starts[-1] for one in sampler.sample()]
    for part in (places, places[:1000]):  # The bound is Kolmogorov's, at 1 %.
        assert np.abs(np.sort(part) - np.linspace(0, 1, len(part))).max() < 1.63 / len(part) ** 0.5
