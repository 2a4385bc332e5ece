import shutil

import pytest
from labelled import invoke
from support import MALE_CLIP


@pytest.mark.filterwarnings("ignore:Glyph")  # pytest drops the command's own filter.
def test_the_picture_is_named_after_the_recording_whatever_its_name_holds(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(MALE_CLIP, "$_{$ 声.wav")
    assert invoke("plot", "$_{$ 声.wav").exit_code == 0
    assert (tmp_path / "$_{$ 声.wav.timeline.png").read_bytes().startswith(b"\x89PNG")


def test_failures_write_nothing(tmp_path):
    assert invoke("plot", "gone.wav", "-o", tmp_path / "p.png").exit_code == 1
    assert invoke("plot", MALE_CLIP, "-o", tmp_path / "p.gif").exit_code == 2
    assert not any(tmp_path.iterdir())
