"""The guides for curators and researchers, step by step. Run this file to put today's output into them."""

import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
GUIDES = [ROOT / "docs" / "guides" / name for name in ("curating.md", "research.md")]
STEP = re.compile(r"^\$ (.*)\n((?:(?!\$ |```).*\n)*)", re.M)


def follow(guide, folder):
    """The guide, with what each step prints. A file that `cat` shows first is the reader's own, and is saved."""
    shutil.copytree(ROOT / "examples", folder / "examples")

    def run(step):
        command, shown = step.groups()
        if command.startswith("cat ") and not (folder / command[4:]).exists():
            (folder / command[4:]).write_text(shown, "utf-8")
        line = re.sub("^voxtally", shlex.join([sys.executable, "-m", "voxtally"]), command)
        return (
            f"$ {command}\n{subprocess.check_output(line, shell=True, cwd=folder, stderr=subprocess.STDOUT, text=True)}"
        )

    return STEP.sub(run, guide.read_text("utf-8"))


def without_figures(text):
    """Decimals, intervals and the version differ from one model to the next."""
    return re.sub(r"\([-+\d.%]+ to [-+\d.%]+\)|[-+]?\d+\.\d+|(?<=model version ).*", "", text).split()


@pytest.mark.parametrize("guide", GUIDES, ids=lambda guide: guide.name)
def test_a_guide_shows_what_its_steps_give(guide, tmp_path, monkeypatch):
    text = guide.read_text("utf-8")
    assert text.count("\n$ voxtally") >= 2
    assert without_figures(follow(guide, tmp_path)) == without_figures(text)
    monkeypatch.chdir(tmp_path)
    (program,) = re.findall(r"^```python\n(.*?)^```", text, re.S | re.M)
    exec(program, {})


if __name__ == "__main__":
    for guide in GUIDES:
        with tempfile.TemporaryDirectory() as folder:
            guide.write_text(follow(guide, Path(folder)), "utf-8")
