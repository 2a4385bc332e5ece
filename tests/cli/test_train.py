import subprocess
import sys

from labelled import invoke, write_table
from support import FEMALE_CLIP


def test_a_trained_model_runs_without_the_training_extra(corpus, tmp_path):
    small = ("--kind", "sligru", "--width", 4, "--epochs", 1, "--clip-seconds", 0.3, "--no-f0")
    done = invoke("train", corpus.parent, "-o", tmp_path / "m", *small, "--jobs", 1)
    assert done.exit_code == 0 and "4 clips, 2 speakers" in done.stdout
    core = "import sys, voxtally.cli.main as m; sys.modules.update(torch=None, scipy=None, sklearn=None); m.main()"

    def run(*arguments):
        return subprocess.run([sys.executable, "-c", core, *arguments], capture_output=True, text=True, check=False)

    assert run("classify", FEMALE_CLIP, "--model", tmp_path / "m").returncode == 0
    assert run("train", corpus, "--kind", "tree", "-o", tmp_path / "tree", "-j1").returncode == 0
    assert "'train' extra" in run("train", corpus, "-o", tmp_path / "adapted").stderr


def test_bad_data_and_wrong_usage_have_their_statuses(corpus, tmp_path):
    table = write_table(corpus, tmp_path, lambda lines: [*lines, "gone.wav,male"])
    failed = invoke("train", table, "-o", tmp_path / "m", "--kind", "tree")
    assert failed.exit_code == 1 and "line 18" in failed.stderr
    skipped = invoke("train", table, "-o", tmp_path / "m", "--kind", "tree", "--skip-bad-rows", "-j1")
    assert skipped.exit_code == 0 and "line 18" in skipped.stderr
    misused = invoke("train", corpus, "-o", tmp_path / "m", "--max-depth", 3)
    assert misused.exit_code == 2 and "--max-depth does not apply to --kind adapt" in misused.stderr
