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
