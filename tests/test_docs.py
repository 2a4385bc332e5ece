import re
import shlex
import subprocess
import sys

import pytest
from support import ROOT, run_command

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
NUMBER = r"\d+(?:\.\d+)?"


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.S | re.M)


def test_the_readme_shows_what_the_commands_print():
    examples = re.findall(r"^\$ voxtally (.*)\n([^$]*)", "".join(blocks("README.md", "console")), re.M)
    assert len(examples) == 2
    for arguments, shown in examples:
        printed = run_command(*shlex.split(arguments), cwd=ROOT).stdout
        assert re.sub(NUMBER, "", printed).split() == re.sub(NUMBER, "", shown).split()
        found, expected = ([float(number) for number in re.findall(NUMBER, text)] for text in (printed, shown))
        assert found == pytest.approx(expected, abs=0.05)  # Processors round differently.


@pytest.mark.parametrize(("page", "word"), [("README.md", "female"), ("docs/library.md", "male")])
def test_the_python_example_runs(page, word):
    (program,) = blocks(page, "python")
    done = subprocess.run([sys.executable, "-c", program], cwd=ROOT, capture_output=True, text=True, check=True)
    assert word in done.stdout.split()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w-]", "", heading.lower().replace(" ", "-")) for heading in headings]
