from support import FEMALE_CLIP

import voxtally
from voxtally.batch.data_frames import to_pandas
from voxtally.results import Clip, Segment, Tabular, Timeline


class Names(Tabular):
    def __init__(self, *names):
        self.names = names

    def rows(self):
        return ({"<name>": name, "share": 1 / 3, "note": None} for name in self.names)


def test_a_notebook_shows_text_as_text():
    page = Names("<script>\udce9")._repr_html_()
    assert "<th>&lt;name&gt;</th>" in page
    assert "<td>&lt;script&gt;\\udce9</td><td>0.3333</td><td></td>" in page


def test_a_notebook_shows_only_the_first_rows():
    page = Names(*range(2000))._repr_html_()
    assert (page.count("<tr>"), "30 of 2,000 rows" in page) == (31, True)


def test_a_clip_is_one_row_and_a_timeline_a_row_for_each_segment():
    assert Clip("male", 0.1, 2, 3, None).to_pandas()[["label", "duration"]].values.tolist() == [["male", 3]]
    timeline = Timeline((Segment(0, 1.5, "music"), Segment(1.5, 4, "female", 0.9)))
    assert timeline.to_pandas().groupby("label")["duration"].sum().to_dict() == {"female": 2.5, "music": 1.5}


def test_a_batch_becomes_a_frame_with_its_failures(tmp_path):
    frame = to_pandas(voxtally.classify_many([tmp_path / "gone.wav", FEMALE_CLIP], jobs=1))
    assert (frame.columns[0], frame.columns[-1], frame["label"][1]) == ("path", "error", "female")
    assert list(frame["error"].notna()) == list(frame["label"].isna()) == [True, False]
    saved = to_pandas(voxtally.segment_archive(FEMALE_CLIP, tmp_path / "results", jobs=1))
    assert (saved["female_share"][0], saved["male_seconds"][0]) == (1, 0)
