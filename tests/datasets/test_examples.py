import contextlib
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from labelled import make_feature_table, write_table

import voxtally
from voxtally.datasets import examples
from voxtally.datasets.entries import Layout
from voxtally.datasets.manifests import open_manifest
from voxtally.errors import FormatError


def read_dataset(path, **options):
    return examples.read_dataset(open_manifest(path, Layout()), **options)


def described(dataset):
    return [(one.audio.name, one.female, one.speaker.rpartition("/")[2]) for one in dataset.examples]


def test_a_folder_reads_as_its_table_does(corpus):
    assert described(read_dataset(corpus.parent)) == described(read_dataset(corpus))
    assert len(read_dataset(corpus).examples) == 16


@pytest.mark.parametrize(
    "change",
    [
        lambda lines: [line.replace(",", ";") for line in lines],
        lambda lines: ["\ufeffMy recordings", "", "File Name,Sex,Speaker ID,room", *lines[1:], ",,,"],
        lambda lines: [line.replace(",female,", ", F. ,").replace(",male,", ",male_masculine,") for line in lines],
        lambda lines: [line.replace("/0.wav", "\\0.wav") for line in lines],
    ],
)
def test_tables_as_people_save_them_read_the_same(corpus, tmp_path, change):
    assert described(read_dataset(write_table(corpus, tmp_path, change))) == described(read_dataset(corpus))


def test_common_voice_is_read_and_its_other_answers_are_not_folded_in(corpus, tmp_path):
    shutil.copytree(corpus.parent / "male" / "m0", tmp_path / "clips")
    lines = ["client_id\tpath\tsentence\tgender", 'a\t0.wav\t"Open\tfemale_feminine', "b\t1.wav\tHi\tnon-binary"]
    (tmp_path / "train.tsv").write_text("\n".join(lines))
    dataset = read_dataset(tmp_path / "train.tsv")
    assert described(dataset) == [(str(tmp_path / "clips" / "0.wav"), True, "a")]
    assert (dataset.unlabelled, dataset.problems) == (1, [])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("path,gender\n", "no rows"),
        ("path,who\na.wav,f\n", "no column 'gender' or 'sex'"),
        ("meanfreq,sd,label\n1,1,male\n", "lacks median"),
    ],
)
def test_a_table_that_cannot_serve_names_the_cause(tmp_path, text, cause):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(FormatError, match=f"t.csv.*{cause}"):
        read_dataset(tmp_path / "t.csv", prefer_features=True)


def test_too_many_rows_are_refused(corpus, monkeypatch):
    monkeypatch.setattr(examples, "MAX_ROWS", 15)
    with pytest.raises(FormatError, match="limit of 15 rows"):
        read_dataset(corpus)


@settings(max_examples=150)
@given(
    st.lists(
        st.tuples(st.floats(0, 1), st.sampled_from([*',;"\t\n\0-#', "e308", "nan", "split", "start", "\udcff"])),
        max_size=4,
    ),
    st.booleans(),
)
def test_a_mangled_table_gives_a_tree_or_a_clear_error(corpus, tmp_path, edits, of_features):
    path = (
        make_feature_table(tmp_path / "t.csv", 10)
        if of_features
        else write_table(corpus, tmp_path, lambda lines: lines[::4])
    )
    text = path.read_text()
    for where, insert in edits:
        text = text[: int(where * len(text))] + insert + text[int(where * len(text)) :]
    path.write_text(text, errors="surrogateescape")
    with contextlib.suppress(FormatError):
        trained = voxtally.train(path, voxtally.TreeSettings(), hold_out=0, skip_bad_rows=True, jobs=1)
        assert trained.model.file.provenance["clips"] >= 2
