"""What holds for every tab, and the API's reference."""

import json
import os
import re
import shutil
import subprocess

import pytest
from page_support import (
    add,
    button,
    chosen,
    downloaded,
    open_tab,
    reload,
    share,
    shown,
)
from playwright.sync_api import expect
from support import ROOT
from web_support import StandIn, serving

import voxtally
from voxtally.results import LABELS, Label


def test_nothing_overflows_a_dark_phone_and_every_control_has_a_name(page, dialogue):
    page.set_viewport_size({"width": 320, "height": 640})
    page.emulate_media(color_scheme="dark")
    for tab, ready in {"Recordings": "wave", "Own voice": "meaning", "Meeting": "share"}.items():
        page.get_by_role("tab", name=tab).click()
        if tab != "Meeting":
            add(page, chosen("a_very_long_name" * 9, dialogue))
        expect(shown(page, ready)).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 320
        outline = page.locator("body").aria_snapshot()
        assert not re.search(r"- (button|slider|combobox|radio|checkbox|textbox|meter|img)\b(?! \")", outline)
    if page.context.browser.browser_type.name == "chromium":  # Firefox cannot be told to go dark.
        background = page.evaluate("getComputedStyle(document.body).backgroundColor")
        assert max(map(int, re.findall(r"\d+", background))) < 50


def test_a_childs_voice_shows_everywhere(blank, dialogue):
    title = LABELS["child"].title
    with serving(model=StandIn(child=9)) as address:
        blank.goto(address)
        add(blank, chosen("a.wav", dialogue), chosen("b.wav", dialogue))
        expect(shown(blank, "totalFigures")).to_contain_text(title.lower())
        expect(blank.locator("#recordings [data-seconds=child]")).to_have_text([re.compile("^[1-9]")] * 2)
        expect(shown(blank, "share")).to_have_text("\N{EN DASH}")
        open_tab(blank, "Own voice")
        add(blank, chosen("a.wav", dialogue))
        expect(shown(blank, "label")).to_have_text(title)
        expect(shown(blank, "meaning")).to_contain_text("neither female nor male")
        open_tab(blank, "Meeting")
        button(blank, "Start listening").click()
        expect(shown(blank, "label")).to_have_text(title)
        expect(blank.locator("#meeting [data-seconds=child]")).not_to_have_text("0.0 s")


def test_recordings_can_be_judged_by_the_real_accurate_model(page, dialogue, accurate):
    shown(page, "model").select_option("accurate")
    add(page, chosen("talk.wav", dialogue))
    timeline = voxtally.segment(dialogue, model=accurate)
    expect(shown(page, "share")).to_have_text(share(timeline.female_share))
    page.get_by_label("Export format").select_option("json")
    assert json.loads(downloaded(page, "Export")[1])["model"] == accurate.info


def test_a_new_label_needs_no_change_to_the_page(blank, address, dialogue, monkeypatch):
    monkeypatch.setattr("voxtally.web.status.LABELS", LABELS | {"laughter": Label("laughter", "Laughter", "#0102f3")})
    blank.goto(address)
    add(blank, chosen("a.wav", dialogue))
    blank.get_by_role("slider").press(str(len(LABELS) + 1))
    expect(blank.get_by_role("radio", name="Laughter")).to_be_checked()
    expect(blank.locator("#viewer dt [data-label=laughter]")).to_have_css("background-color", "rgb(1, 2, 243)")
    expect(blank.locator("#viewer [data-seconds=laughter]")).not_to_have_text("0.0 s")
    band = "canvas => canvas.getContext('2d').getImageData(1, 25 * devicePixelRatio, 1, 1).data.join()"
    assert shown(blank, "wave").evaluate(band) == "1,2,243,255"


def test_what_the_first_format_kept_in_the_browser_opens(page):
    page.evaluate(
        """kept => new Promise((resolve) => {
            indexedDB.open("voxtally", kept.format_version).onsuccess = ({ target: { result: database } }) => {
                const transaction = database.transaction(Object.keys(kept.records), "readwrite");
                for (const [kind, records] of Object.entries(kept.records))
                    for (const record of records) transaction.objectStore(kind).put(record);
                transaction.oncomplete = () => resolve();
            };
        })""",
        json.loads((ROOT / "tests" / "fixtures" / "browser-storage-v1.json").read_text()),
    )
    reload(page)
    expect(shown(page, "corrected")).to_have_text("· 1 correction, not exported yet")
    expect(shown(page, "share")).to_have_text("0%")
    open_tab(page, "Meeting")
    expect(shown(page, "share")).to_have_text("25%")
    open_tab(page, "Own voice")
    expect(shown(page, "takes")).to_contain_text("Reading")


def test_the_page_works_and_warns_when_the_browser_keeps_nothing(blank, address, dialogue):
    blank.add_init_script("IDBFactory.prototype.open = () => { throw new DOMException('', 'SecurityError'); }")
    blank.goto(address)
    add(blank, chosen("a.wav", dialogue))
    expect(blank.get_by_role("slider")).to_be_visible()
    expect(blank.get_by_role("alert")).to_contain_text("cannot keep your work")


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_the_api_reference_is_true_as_written(blank, client, dialogue, tmp_path):
    (tmp_path / "show.mp3").write_bytes(dialogue)
    (tmp_path / "show.srt").write_text("1\n00:00:00,300 --> 00:00:03,000\nANA: Hello\n")
    (tmp_path / "show.json").write_bytes(client.post("/api/segment", files={"file": dialogue}).content)
    paths = client.get("/openapi.json").json()["paths"]
    with serving(token="a-test-token") as address:
        blank.goto(f"{address}/docs")
        for path in [*paths, "/api/live"]:
            expect(blank.get_by_role("heading", name=path)).to_be_visible()
        expect(blank.get_by_text("binary messages of up to 1 MB")).to_be_visible()
        expect(blank.get_by_text("segments[].female_probability").first).to_be_visible()
        assert "" not in blank.locator("dd").all_inner_texts()
        lines = blank.locator("pre").all_inner_texts()
        assert len(lines) == len(paths)
        environment = os.environ | {"VOXTALLY_TOKEN": "a-test-token", "no_proxy": "127.0.0.1"}
        for line in lines:
            subprocess.run(f"{line} --fail", shell=True, cwd=tmp_path, env=environment, capture_output=True, check=True)
