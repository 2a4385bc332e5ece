import re
import shlex
import shutil
import subprocess

from corpora import csv_rows
from support import ROOT, run_command

GUIDE = (ROOT / "docs" / "guides" / "media-monitoring.md").read_text("utf-8")


def steps():
    """Each command, and its output where the guide shows it."""
    for language, block in re.findall(r"^```(console|sh)\n(.*?)^```", GUIDE, re.S | re.M):
        if language == "sh":
            yield from ((line, None) for line in block.splitlines())
        else:
            yield from re.findall(r"^\$ (.*)\n([^$]*)", block, re.M)


def listen(answers):
    """Only the first recording is of a voice that sounds female. Each has half a second of silence at its start."""
    lines = ["excerpt,answer"]
    for row in csv_rows(answers.read_text()):
        voice, end = ("female", 2.9) if row["path"] == "one/2025-03-31/0600.wav" else ("male", 2.55)
        lines.append(f"{row['excerpt']},{voice if 0.5 < float(row['time']) < end else 'none'}")
    answers.write_text("\n".join(lines))


def run_steps(folder):
    shutil.copytree(ROOT / "examples", folder / "examples")
    for command, shown in steps():
        program, *arguments = shlex.split(command)
        if program != "voxtally":
            subprocess.run([program, *arguments], cwd=folder, check=True)
            continue
        done = run_command(*arguments, "--jobs", 1, cwd=folder)
        assert done.returncode == 0, done.stderr
        if arguments[0] == "audit":
            listen(folder / "check" / "answers.csv")
        if shown is not None:
            yield command, shown, done.stdout


def words(text):
    """Figures and the version differ from one model to the next."""
    return re.sub(r"\d+\.\d+|\([0-9a-f]{12}\)", "#", text).split()


def test_the_guide_shows_what_its_steps_give(tmp_path):
    results = list(run_steps(tmp_path))
    assert len(results) == 3
    assert [words(printed) for *_, printed in results] == [words(shown) for _, shown, _ in results]
    assert "judged by ear" in (tmp_path / "report.html").read_text()
    assert [row["week"] for row in csv_rows((tmp_path / "shares.csv").read_text())] == ["2025-W14"] * 2
