import json
import shutil
from html.parser import HTMLParser

from labelled import invoke, write_table
from support import MALE_CLIP

MARKUP = "<b>$\\frac$</b>"


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.sources, self.texts = set(), [], []
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.sources += [value for name, value in attrs if name == "src"]

    def handle_data(self, data):
        self.texts.append(data)


def test_text_json_and_html_tell_the_same(corpus, tmp_path):
    table = write_table(
        corpus, tmp_path, lambda lines: [*(line.replace(",B", f",{MARKUP}") for line in lines), "gone.wav,m"]
    )
    text, as_json, as_html = (
        invoke("evaluate", table, "--by", "room", "-j1", "-f", form) for form in ("text", "json", "html")
    )
    document, page = json.loads(as_json.stdout), Page(as_html.stdout)
    assert text.exit_code == 1 and "line 18" in text.stderr and "line 18" in document["problems"][0]
    assert (document["format_version"], document["groups"]["room"][MARKUP]["clips"]) == (1, 8)
    error = f"{document['scores']['clip_error']['value']:.1%}"
    assert f"Clip error         {error}" in text.stdout and error in map(str.strip, page.texts)
    assert MARKUP in page.texts and not page.tags & {"b", "script", "link"}
    assert [source[:10] for source in page.sources] == ["data:image"] * 2


def test_timelines_get_a_page_too_and_no_reference_is_overwritten(tmp_path):
    audio, reference = shutil.copy(MALE_CLIP, tmp_path / "a.wav"), tmp_path / "a.txt"
    reference.write_text("0.5\t2.5\tmale\n")
    assert invoke("evaluate", audio, "-o", tmp_path / "report.html").exit_code == 0
    assert {"IER", "Share error"} <= set(Page((tmp_path / "report.html").read_text()).texts)
    assert "also an input" in invoke("evaluate", audio, "-o", reference).stderr
    assert reference.read_text() == "0.5\t2.5\tmale\n"


def test_a_second_model_is_compared_in_every_format(corpus, tmp_path):
    table = write_table(corpus, tmp_path, lambda lines: lines[::4])
    arguments = [
        "evaluate",
        table,
        "--model",
        "default",
        "--model",
        "tree",
        "-j1",
        "--predictions",
        tmp_path / "p.jsonl",
    ]
    text, as_json, as_html = (invoke(*arguments, "-f", form).stdout for form in ("text", "json", "html"))
    (other,) = json.loads(as_json)["others"]
    difference = f"{other['differences']['clip_error']['value']:+.1%}"
    assert (
        other["model"]["name"] == "tree"
        and "tree minus default" in text
        and "tree minus default" in Page(as_html).texts
    )
    assert difference in next(line for line in text.splitlines() if line.startswith("Clip error"))
    assert "female_probability_2" in (tmp_path / "p.jsonl").read_text()


def test_two_timelines_beside_one_recording_name_the_flag(tmp_path):
    for name in ("a", "b"):
        shutil.copy(MALE_CLIP, tmp_path / f"{name}.wav")
        (tmp_path / f"{name}.txt").write_text("0.5\t2.5\tmale\n")
    (tmp_path / "b.csv").write_text("start,end,label\n0,1,male\n")
    done = invoke("evaluate", tmp_path, "-j1")
    assert done.exit_code == 1 and done.stderr.endswith("with --reference.\n")
