import shutil

import pytest
from labelled import make_feature_table, write_table
from support import FEMALE_CLIP, MALE_CLIP

import voxtally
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
