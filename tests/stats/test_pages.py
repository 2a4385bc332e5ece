"""The listening page and the report, in a real browser, opened as files."""

import datetime as dt
import re
import shutil

import pytest
from corpora import csv_rows
from playwright.sync_api import expect, sync_playwright
from web_support import PATIENCE, launch_chromium

import voxtally
from voxtally.stats.audit.drawing import audit


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        yield launch_chromium(playwright)


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 360, "height": 740}) as context:
        context.set_default_timeout(PATIENCE * 1000)
        page, faults = context.new_page(), []
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("request", lambda request: request.url.startswith(("file:", "blob:")) or faults.append(request.url))
        yield page
    assert faults == []


def fits_the_screen(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_colleague_listens_corrects_reloads_and_saves(page, archive):
    for folder, ending in (("audio", "wav"), ("results", "csv")):
        (archive / folder / "one" / f"show.{ending}").rename(archive / folder / "one" / f"Télé, <!--<script>.{ending}")
    drawn = audit(archive / "results", archive / "audio", archive / "check", excerpts=6)
    page.goto((shutil.copytree(archive / "check", archive / "handed over") / "index.html").as_uri())
    expect(page.get_by_text("0 of 6 answered")).to_be_visible()
    assert fits_the_screen(page)
    page.keyboard.press("Space")
    page.locator("audio").evaluate(
        "audio => new Promise(done => audio.ontimeupdate = () => audio.currentTime && done())"
    )
    page.keyboard.press("j")
    stopped = page.locator("audio").evaluate("audio => audio.paused || new Promise(done => audio.onpause = done)")
    assert stopped is not None and page.locator("audio").evaluate("audio => audio.currentTime") > 3

    for key in ("f", "M", "c", "ArrowLeft"):
        page.keyboard.press(key)
    expect(page.get_by_role("button", name="Sounds like a child")).to_have_attribute("aria-pressed", "true")
    page.keyboard.press("b")
    page.reload()
    expect(page.get_by_text("3 of 6 answered")).to_be_visible()
    expect(page.get_by_role("heading", name="Excerpt 4")).to_be_visible()
    page.keyboard.press("ArrowRight")
    page.get_by_role("button", name="Nobody speaks").click()
    for key in ("Space", "u", "f"):
        page.keyboard.press(key)
    expect(page.get_by_role("status")).to_contain_text("All are answered")

    with page.expect_download() as download:
        page.keyboard.press("s")
    assert download.value.suggested_filename == "answers.csv"
    download.value.save_as(drawn.answer_file)
    rows = csv_rows((archive / "check" / "answers.csv").read_text("utf-8-sig"))
    assert [row["answer"] for row in rows] == ["female", "male", "both", "female", "none", "unsure"]
    assert [(row["path"], float(row["time"])) for row in rows] == [(row["path"], row["time"]) for row in drawn.rows()]
    assert voxtally.tally(archive / "results", audit=archive / "check").total.audit.answers == 6


def test_nothing_in_the_folder_gives_the_models_labels_away(archive):
    audit(archive / "results", archive / "audio", archive / "check", excerpts=6)
    data = re.search(r'<script id="audit".*?</script>', (archive / "check" / "index.html").read_text("utf-8"))[0]
    texts = [data, *((archive / "check" / name).read_text() for name in ("audit.json", "answers.csv"))]
    assert not re.search("male|music|silence|strat|label", "".join(texts))


def test_a_year_of_channels_is_a_short_report_that_fits_a_phone(page, tmp_path):
    day = voxtally.Timeline((voxtally.Segment(0, 30_000, "female"), voxtally.Segment(30_000, 86_400, "male")))
    results = {f"Radio {number}/{dt.date(2025, month, 9)}_0000": day for number in range(6) for month in range(1, 13)}
    found = voxtally.tally(results, ["channel=folder", "month", "hour"], time_pattern="%Y-%m-%d_%H%M")
    voxtally.save_report(found, tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    assert page.locator("h2").all_inner_texts()[:3] == ["By channel", "Trend over time", "Through the day"]
    assert (len(found.groups), page.locator("tbody tr:visible").count()) == (1728, 7 + 13 + 25)
    assert page.get_by_role("img").count() == 2 * (1 + 6)
    assert fits_the_screen(page)
    text = page.locator("body").inner_text()
    assert all(said in text for said in ("34.7%", "voxtally audit", "typically off by", "2025-01-09 to 2025-12-09"))
    assert "would lie between" not in text
