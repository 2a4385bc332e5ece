import codecs
import os
import stat
import subprocess
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import COMMAND, FEMALE_CLIP

import voxtally
from voxtally.storage.drafts import sweep_drafts
from voxtally.storage.outputs import write_whole


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o444])
def test_a_replaced_file_keeps_its_mode_and_its_draft_is_private(mode, tmp_path):
    (path := tmp_path / "out.csv").touch()
    path.chmod(mode)
    with write_whole(path) as file:
        file.write("new")
        assert stat.S_IMODE(os.fstat(file.fileno()).st_mode) == 0o600
    assert (path.read_text(), stat.S_IMODE(path.stat().st_mode)) == ("new", mode)


def test_a_second_writer_is_refused_at_once_and_does_the_first_no_harm(tmp_path):
    (tmp_path / "link.csv").symlink_to("out.csv")
    with write_whole(tmp_path / "out.csv") as file:
        file.write("first")
        sweep_drafts(str(tmp_path))
        with pytest.raises(voxtally.FormatError, match="another run"), write_whole(tmp_path / "link.csv"):
            pass
    assert ((tmp_path / "link.csv").read_text(), sorted(os.listdir(tmp_path))) == ("first", ["link.csv", "out.csv"])


def test_a_killed_runs_draft_does_not_block_the_next(tmp_path):
    with write_whole(tmp_path / "out.csv"):
        (draft,) = tmp_path.iterdir()
    draft.write_text("a longer text that was left")
    with write_whole(tmp_path / "out.csv") as file:
        file.write("new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["new"]


@pytest.mark.parametrize("name", ["/dev/stdout", "link"])
def test_standard_output_by_name_is_appended_to(name, tmp_path):
    (tmp_path / "link").symlink_to("/dev/stdout")
    (log := tmp_path / "log.txt").write_text("yesterday\n")
    with open(log, "a") as file:
        subprocess.run([*COMMAND, "classify", FEMALE_CLIP, "-f", "csv", "-o", tmp_path / name], stdout=file, check=True)
    assert log.read_text().startswith("yesterday\npath,label")
    assert sorted(os.listdir(tmp_path)) == ["link", "log.txt"]


@given(text=st.text(st.sampled_from("ab,\në张"), max_size=20), block=st.integers(1, 8))
def test_only_csv_that_excel_would_garble_gets_a_mark(text, block, tmp_path):
    for name, is_marked in (("out.CSV", not text.isascii()), ("out.json", False)):
        with (
            mock.patch("voxtally.storage.outputs._BLOCK_BYTES", block),
            write_whole(tmp_path / name, for_excel=True) as file,
        ):
            file.write(text)
        assert (tmp_path / name).read_bytes() == codecs.BOM_UTF8 * is_marked + text.encode()
