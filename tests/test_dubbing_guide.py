import re
import shlex
import subprocess
import sys

import numpy as np
from corpora import save_wav
from support import ROOT, run_command

GUIDE = (ROOT / "docs" / "guides" / "dubbing.md").read_text("utf-8")


def blocks(language):
    return "".join(re.findall(rf"^```{language}\n(.*?)^```", GUIDE, re.S | re.M))


def without_figures(text):
    """Decimals differ from one model to the next."""
    return re.sub(r"\d+\.\d+", "#", text)


def test_the_guide_shows_what_its_steps_give(female_samples, male_samples, tmp_path):
    save_wav(tmp_path / "scene.wav", np.concatenate([female_samples, male_samples]))
    steps = re.findall(r"^\$ (\w+) (.*)\n([^$]*)", blocks("console"), re.M)
    assert len(steps) == 6
    for program, arguments, shown in steps:
        if program == "voxtally":
            done = run_command(*shlex.split(arguments), cwd=tmp_path)
            assert (done.returncode, without_figures(done.stdout)) == (0, without_figures(shown))
        elif (tmp_path / arguments).exists():
            assert (tmp_path / arguments).read_text("utf-8") == shown
        else:
            (tmp_path / arguments).write_text(shown, "utf-8")
    printed = subprocess.check_output([sys.executable, "-c", blocks("python")], cwd=tmp_path, text=True)
    assert printed.split() == ["SPEAKER_00", "alto", "SPEAKER_01", "baritone"]
