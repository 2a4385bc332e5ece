import shutil

import pandas
import pytest
from corpora import csv_rows
from labelled import make_feature_table, write_table
from support import FEMALE_CLIP, MALE_CLIP

import voxtally
from voxtally.batch.analyses import ClipJob
from voxtally.evaluation.clips import clip_error


def test_scores_are_those_of_classify_and_split_by_any_column(corpus):
    found = voxtally.evaluate(corpus, model="tree", by=["room", "Gender"], jobs=1)
    probabilities = [
        one.result.female_probability for one in voxtally.classify_many(corpus.parent, model="tree", jobs=1)
    ]
    assert found.probabilities.tolist() == probabilities
    assert found.scores.clip_error.value == clip_error([True] * 8 + [False] * 8, probabilities)
    assert {key: one.clips for key, one in found.groups["room"].items()} == {"A": 8, "B": 8}
    assert found.groups["Gender"]["male"].female_recall is None
    assert voxtally.evaluate(corpus.parent, model="tree", jobs=1).scores == found.scores


def test_bad_rows_are_listed_and_children_are_scored_apart(corpus, tmp_path):
    def change(lines):
        return [f"{lines[0]},age", f"{lines[1]},7", *lines[2:], "gone.wav,male", "copy.csv,male", "copy.csv,robot"]

    found = voxtally.evaluate(write_table(corpus, tmp_path, change), jobs=1)
    assert (found.scores.clips, found.apart["under 16"].clips) == (15, 1)
    assert sorted(problem.split("line ")[1][:2] for problem in found.problems) == ["18", "19", "20"]


def test_only_a_tree_is_scored_on_a_feature_table(tmp_path):
    table = make_feature_table(tmp_path / "t.csv")
    assert voxtally.evaluate(table, model=voxtally.train(table).model).scores.auc.value == 1
    with pytest.raises(voxtally.FormatError, match="suits only a tree"):
        voxtally.evaluate(table)


@pytest.fixture
def recordings(tmp_path):
    """The first has its own timeline as its reference, and the second the opposite gender throughout."""
    for name, clip in (("a.wav", FEMALE_CLIP), ("b.wav", MALE_CLIP)):
        shutil.copy(clip, tmp_path / name)
    voxtally.save_timeline(voxtally.segment(FEMALE_CLIP), tmp_path / "a.TextGrid")
    (tmp_path / "b.txt").write_text("0\t2.9\tF\n")
    return tmp_path


def test_timelines_are_found_in_a_table_a_folder_or_beside_a_file(recordings):
    (recordings / "list.csv").write_text("path,show\na.wav,one\nb.wav,two\n")
    found = voxtally.evaluate(recordings / "list.csv", by="show", jobs=1)
    one, two = found.groups["show"].values()
    assert (one.ier.value, one.share_error.value, two.ier.value, two.share_error.value) == (0, 0, 1, 1)
    assert voxtally.evaluate(recordings, jobs=1).scores == found.scores
    assert voxtally.evaluate(recordings / "b.wav").scores == two
    assert voxtally.evaluate(FEMALE_CLIP, reference=recordings / "a.TextGrid").scores == one


def test_references_that_mark_no_pauses_have_no_ier(recordings):
    (recordings / "list.csv").write_text("path,reference\na.wav,a.TextGrid\nb.wav,clip\n")
    found = voxtally.evaluate(recordings / "list.csv", jobs=1)
    (apart,) = found.apart.values()
    assert (found.scores.files, apart.ier) == (1, None) and 0.3 < apart.heard_as_speech.value < 1


@pytest.mark.parametrize(
    ("text", "cause"), [("0\t2\tAnna\n", "the label 'Anna'"), ("900\t2000\tmale\n", "ends at 2.9")]
)
def test_a_reference_that_would_mislead_is_not_scored(recordings, text, cause):
    (recordings / "b.txt").write_text(text)
    found = voxtally.evaluate(recordings, jobs=1)
    assert found.scores.files == 1 and cause in found.problems[0]
    with pytest.raises(voxtally.FormatError, match=f"nothing to score.\n.*{cause}"):
        voxtally.evaluate(recordings / "b.wav")


def test_each_clips_prediction_is_written_and_is_that_of_classify(corpus, tmp_path):
    table = write_table(
        corpus, tmp_path, lambda lines: [lines[0], lines[1], lines[-1].replace(",male,", ",f,"), "copy.csv,m"]
    )
    found = voxtally.evaluate(table, by="room", predictions=tmp_path / "out.csv", jobs=1)
    rows, clip = csv_rows((tmp_path / "out.csv").read_text()), voxtally.classify(corpus.parent / "female/f0/0.wav")
    assert [(row["line"], row["room"], row["correct"]) for row in rows] == [
        ("2", "A", "True"),
        ("3", "B", "False"),
        ("4", "", ""),
    ]
    assert (rows[0]["voice_label"], float(rows[0]["female_probability"])) == (
        clip.label,
        pytest.approx(clip.female_probability, abs=1e-3),
    )
    assert rows[2]["error"] == found.problems[0]
    assert list(found.to_pandas().columns) == list(rows[0]) and "Female recall" in found._repr_html_()
    with pytest.raises(voxtally.FormatError, match="also an input"):
        voxtally.evaluate(table, predictions=table)


def test_two_models_are_compared_on_the_same_draws(tmp_path):
    """Both get the same ten speakers wrong, and the second two more, so the paired interval is far the narrower."""
    frame = pandas.read_csv(make_feature_table(tmp_path / "t.csv"))
    women = frame.index[frame["label"] == "female"]
    wrong = frame.assign(label=frame["label"].where(~frame.index.isin(women[:2]), "male"))
    trees = [voxtally.train(one, hold_out=0).model for one in (frame, wrong)]
    frame.loc[women[2:12], "label"] = "male"
    found = voxtally.evaluate(frame, model=trees)
    (other,) = found.others
    assert [one.scores for one in (found, other)] == [voxtally.evaluate(frame, model=tree).scores for tree in trees]
    difference, own = other.differences["clip_error"], found.scores.clip_error
    assert difference.value == pytest.approx(1 / (len(women) - 10))
    assert difference.low == 0 and difference.high < 0.7 * (own.high - own.low)
    assert (found.to_pandas()["correct"] != found.to_pandas()["correct_2"]).sum() == 2


def test_the_share_labelled_child_is_given_for_children_and_for_each_gender(corpus, tmp_path, monkeypatch):
    def change(lines):
        ages = {"f0": "8", "f3": "9"}
        rows = [f"{line},{ages.get(line.split(',')[2], '')}" for line in lines[1:]]
        return [f"{lines[0]},age", *(row.replace(",female,f3", ",,f3") for row in rows)]

    def analyse(job, items, progress):
        for item in items:
            is_child = any(name in item.name for name in ("/f0/", "/f1/0", "/f3/0"))
            label = "child" if is_child else "female" if "/female/" in item.name else "male"
            yield voxtally.Clip(label, float(label != "male"), 1, 1, None)

    monkeypatch.setattr(ClipJob, "analyse", analyse)
    found = voxtally.evaluate(write_table(corpus, tmp_path, change), jobs=1)
    shares = {key: one["value"] for key, one in found.to_document()["labelled_child"].items()}
    assert shares == {"female": 0.25, "male": 0, "children": 0.75}
    assert (found.scores.clips, found.scores.clip_error.value, found.apart["under 16"].clips) == (12, 0, 2)
    assert list(found.tables())[-1].rows[2][0] == "Children"


@pytest.mark.parametrize("own", ["b.csv", "b.wav.json", "b.TextGrid", "b.rttm"])
def test_a_models_output_beside_a_reference_is_never_taken_for_it(recordings, own):
    voxtally.save_timeline(voxtally.segment(MALE_CLIP), recordings / own)
    with pytest.raises(voxtally.FormatError, match=f"(?s){own}.*may be a model's output.* with reference="):
        voxtally.evaluate(recordings / "b.wav")
    assert voxtally.evaluate(recordings / "b.wav", reference=".txt").scores.ier.value >= 1
    for faulty in ("0\t2.9\tfemael\n", ""):
        (recordings / "b.txt").write_text(faulty)
        assert "may be a model's output" in voxtally.evaluate(recordings, jobs=1).problems[0]


def test_transcripts_and_subtitles_beside_a_reference_are_passed_over(recordings):
    (recordings / "a.txt").write_text("What she said.\n")
    (recordings / "a.srt").write_text("1\n00:00:00,500 --> 00:00:02,000\nANN: What she said.\n")
    assert voxtally.evaluate(recordings / "a.wav").scores.ier.value == 0


@pytest.mark.parametrize("text", ["", "\n", "start,end,label\n", "0\t2\t\n", "1\t1\tmale\n"])
def test_an_empty_reference_is_an_error(recordings, text):
    (recordings / "b.txt").write_text(text)
    with pytest.raises(voxtally.FormatError, match=r"b\.txt: (it marks nothing|the file is empty)"):
        voxtally.evaluate(recordings / "b.wav")


@pytest.fixture
def days(tmp_path):
    """Two recordings of one name, their references, and what inaSpeechSegmenter might say. No audio can be decoded."""
    for day, reference, found in (
        ("mon", "0\t10\tfemale\n", "female\t0.0\t8.0\nnoEnergy\t8.0\t10.0\n"),
        ("tue", "0\t10\tmale\n", "male\t0.0\t6.0\nfemale\t6.0\t10.0\nmusic\t10.0\t12.0\n"),
    ):
        texts = {
            "audio/{}/show.mp3": "?",
            "truth/{}/show.txt": reference,
            "ina/{}/show.csv": f"labels\tstart\tstop\n{found}",
        }
        for name, text in texts.items():
            (path := tmp_path / name.format(day)).parent.mkdir(parents=True)
            path.write_text(text)
    return tmp_path


def test_stored_timelines_are_scored_and_compared_without_a_model(days):
    (days / "all.csv").write_text("path,start,end,label\nmon/show.mp3,0,10,female\n./audio/tue/show.mp3,0,9,male\n")
    found = voxtally.evaluate(days / "audio", reference=days / "truth", timelines=[days / "ina", days / "all.csv"])
    assert [one.value for one in (found.scores.ier, found.scores.missed)] == pytest.approx([0.3, 0.1])
    assert found.others[0].differences["ier"].value == pytest.approx(-0.25)
    assert [(row["ier"], row["ier_2"]) for row in found.rows()] == [(0.2, 0), (0.4, 0.1)]
    part = pandas.DataFrame({"path": [days / "audio/tue/show.mp3"], "start": [5], "end": [7]})
    scores = voxtally.evaluate(part, reference=days / "truth", timelines=days / "ina").scores
    assert (scores.seconds, scores.ier.value) == (2, 0.5)


def test_a_stored_timeline_is_never_credited_to_another_recording(days):
    where = {"data": days / "audio", "reference": days / "truth"}
    with pytest.raises(voxtally.FormatError, match="would be the timeline of both"):
        voxtally.evaluate(**where, timelines=days / "ina" / "mon")
    (days / "ina/tue/show.csv").unlink()
    found = voxtally.evaluate(**where, timelines=days / "ina")
    assert found.scores.files == 1 and "has no timeline of its name" in found.problems[0]
    with pytest.raises(voxtally.FormatError, match="nothing to score"):
        voxtally.evaluate(**where, timelines=days / "truth")


def test_a_models_stored_timelines_score_as_the_model_does(recordings, tmp_path_factory):
    list(voxtally.segment_archive(recordings, results := tmp_path_factory.mktemp("results"), jobs=1))
    found = voxtally.evaluate(recordings, model="default", timelines=results, jobs=1)
    assert found.others[0].scores == found.scores and found.others[0].differences["ier"].value == 0
