"""The page in a real browser. Every wait is for a condition, so a busy machine only makes these slower."""

import base64
import csv
import json
import re

import numpy as np
import odd_files
import pytest
from corpora import SUFFIXES
from playwright.sync_api import expect
from support import FEMALE_CLIP, MALE_CLIP, ROOT, encode
from web_support import chosen, downloaded, serving

import voxtally
from voxtally.formats.timelines import read_timeline


def add(page, *files):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name=re.compile("Choose files|Add a file")).click()
    chooser.value.set_files(list(files))


def shown(page, part):
    return page.locator(f"[data-part={part}]:visible")


def rows_of(page, button):
    return list(csv.DictReader(downloaded(page, button)[1].decode().splitlines()))


def share(fraction):
    return f"{int(100 * fraction + 0.5)}%"


def click_at(page, fraction):
    timeline = page.get_by_role("slider")
    timeline.click(position={"x": fraction * timeline.bounding_box()["width"], "y": 100})


def position(page):
    return float(page.get_by_role("slider").get_attribute("aria-valuenow"))


def test_upload_correct_and_export(page, dialogue, tmp_path):
    timeline = voxtally.segment(dialogue)
    add(page, chosen("talk.wav", dialogue))
    expect(shown(page, "share")).to_have_text(share(timeline.female_share))
    assert downloaded(page, "Export")[0] == "talk.csv"

    male = max((segment for segment in timeline if segment.label == "male"), key=lambda segment: segment.duration)
    middle = (male.start + male.end) / 2
    click_at(page, middle / timeline.duration)
    expect(page.get_by_role("radio", name="Sounds male")).to_be_checked()
    page.get_by_role("radio", name="Sounds female").check()
    speech = timeline.seconds["female"] + timeline.seconds["male"]
    corrected = (timeline.seconds["female"] + male.duration) / speech
    expect(shown(page, "share")).to_have_text(share(corrected))
    expect(shown(page, "figures")).to_contain_text(share(corrected))

    files = {}
    for output_format, suffix in SUFFIXES.items():
        page.get_by_label("Export format").select_option(output_format)
        name, files[output_format] = downloaded(page, "Export")
        (tmp_path / name).write_bytes(files[output_format])
        spans = read_timeline(tmp_path / name)
        assert name == f"talk{suffix}"
        assert [span.label for span in spans if span.start <= middle < span.end] == ["female"]
    document = json.loads(files["json"])
    assert document["female_share"] == pytest.approx(corrected, abs=0.001)
    assert document["settings"]["corrected_segments"] == 1
    assert [one["female_probability"] for one in document["segments"] if one["start"] == male.start] == [None]

    page.get_by_role("button", name="Undo").click()
    expect(shown(page, "share")).to_have_text(share(timeline.female_share))


def test_the_keyboard_moves_zooms_splits_and_corrects(page, dialogue):
    timeline = voxtally.segment(dialogue)
    add(page, chosen("talk.wav", dialogue))
    slider = page.get_by_role("slider", name="Timeline")
    page.get_by_role("button", name="Show all").focus()
    page.keyboard.press("Tab")
    expect(slider).to_be_focused()
    index, female = next((index, one) for index, one in enumerate(timeline) if one.label == "female")
    for key in ["ArrowDown"] * index + ["ArrowRight"] * 3:
        page.keyboard.press(key)
    expect(slider).to_have_attribute("aria-valuetext", re.compile(f"Segment {index + 1} of .*Sounds female"))
    cut = position(page)
    assert cut == pytest.approx(female.start + 0.06 * timeline.duration, abs=0.01)
    for key in "s4":
        page.keyboard.press(key)
    expect(page.locator("#announcer")).to_contain_text("Marked as: Music")
    rows = rows_of(page, "Export")
    assert [row["label"] for row in rows[index : index + 2]] == ["female", "music"]
    assert float(rows[index]["end"]) == pytest.approx(cut, abs=0.01)

    for key in ("z", "z", "Home", "+"):
        slider.press(key)
    expect(shown(page, "segment")).to_have_text(f"Segment 1 of {len(timeline)}")
    click_at(page, 0.5)
    assert position(page) == pytest.approx(timeline.duration / 4, abs=0.03)
    box = slider.bounding_box()
    page.mouse.move(box["x"] + 0.9 * box["width"], box["y"] + 100)
    page.mouse.down()
    page.mouse.move(box["x"] + 0.4 * box["width"], box["y"] + 100)
    page.mouse.up()
    click_at(page, 0.75)
    assert position(page) == pytest.approx(timeline.duration * 0.625, abs=0.03)
    page.get_by_role("button", name="Show all").click()
    click_at(page, 0.5)
    assert position(page) == pytest.approx(timeline.duration / 2, abs=0.03)

    page.get_by_role("tab", name="Recordings").press("ArrowLeft")
    expect(page.get_by_role("tabpanel", name="Own voice")).to_be_visible()


@pytest.mark.parametrize("kind", [("wav", "pcm_s16le"), ("ac3", "ac3")], ids=["native", "unknown-to-browsers"])
def test_it_plays_from_any_point(page, kind, female_samples):
    add(page, chosen("talk", encode(female_samples, *kind)))
    click_at(page, 0.7)
    page.evaluate(
        """() => {
            const play = HTMLMediaElement.prototype.play;
            HTMLMediaElement.prototype.play = function () { return play.call(window.audio = this); };
        }"""
    )
    page.get_by_role("button", name="Play", exact=True).click()
    expect(shown(page, "clock")).to_have_text(re.compile("^0:00.0"))  # It has reached the end, and gone back.
    played = page.evaluate("[audio.played.start(0), audio.played.end(0)]")
    assert played == pytest.approx([0.7 * 3.3, 3.3], abs=0.1)

    click_at(page, 0.5)
    segment = shown(page, "segment").inner_text()
    page.get_by_role("button", name="Play segment").click()
    start = float(shown(page, "detail").inner_text()[2:6])
    expect(page.get_by_role("button", name="Play", exact=True)).to_be_visible()
    expect(shown(page, "segment")).to_have_text(segment)
    assert page.evaluate("audio.played.start(0)") == pytest.approx(start, abs=0.1)
    expect(page.get_by_role("alert")).to_be_empty()


def test_many_files_are_dropped_and_a_bad_one_stops_no_other(page):
    markup = "=<img src=x onerror=alert(1)>.wav"
    files = [(markup, FEMALE_CLIP.read_bytes()), ("notes.mp3", b"notes" * 99), ("b.wav", MALE_CLIP.read_bytes())]
    dropped = page.evaluate_handle(
        """files => {
            const transfer = new DataTransfer();
            for (const [name, data] of files) {
                transfer.items.add(new File([Uint8Array.from(atob(data), (byte) => byte.charCodeAt())], name));
            }
            return transfer;
        }""",
        [[name, base64.b64encode(data).decode()] for name, data in files],
    )
    page.dispatch_event("main", "drop", {"dataTransfer": dropped})
    expect(shown(page, "totalName")).to_have_text("Total of 2 out of 3 recordings")
    expect(shown(page, "failure")).to_contain_text("not an audio or video file")
    female, male = voxtally.segment(FEMALE_CLIP).seconds["female"], voxtally.segment(MALE_CLIP).seconds["male"]
    expect(shown(page, "totalFigures")).to_contain_text(share(female / (female + male)))
    page.get_by_role("button", name=markup, exact=True).click()
    expect(page.get_by_role("heading", name=markup)).to_be_visible()
    assert page.locator("main img").count() == 0

    rows = rows_of(page, "Download the totals")
    assert [(row["path"], bool(row["error"])) for row in rows] == [(f"'{markup}", 0), ("notes.mp3", 1), ("b.wav", 0)]
    assert (float(rows[0]["female_seconds"]), rows[1]["female_share"]) == (female, "")
    page.get_by_role("button", name=f"Remove {markup}").click()
    expect(page.get_by_role("heading", name="b.wav")).to_be_visible()


def test_a_meeting_is_tallied_across_a_pause(page):
    page.get_by_role("tab", name="Meeting").click()
    page.get_by_role("button", name="Start listening").click()
    expect(shown(page, "pitch")).to_have_text(re.compile(r"\d+ Hz"))
    expect(shown(page, "label")).to_have_text(re.compile("Sounds"))
    for label in ("female", "male"):
        expect(page.locator(f"#meeting [data-seconds={label}]")).to_have_text(re.compile("^[1-9]"))
    page.get_by_role("button", name="Pause").click()
    expect(shown(page, "label")).to_have_text("Microphone off")
    (before,) = rows_of(page, "Download CSV")
    expect(shown(page, "share")).to_have_text(re.compile(r"^[1-9]\d?%"))

    paused_at = shown(page, "time").inner_text()
    page.get_by_role("button", name="Carry on").click()
    expect(shown(page, "time")).not_to_have_text(paused_at)
    page.get_by_role("button", name="Pause").click()
    expect(shown(page, "label")).to_have_text("Microphone off")
    (after,) = rows_of(page, "Download CSV")
    gains = [float(after[column]) - float(before[column]) for column in after if column.endswith("seconds")]
    assert min(gains) >= 0 < sum(gains)
    page.get_by_role("button", name="Start over").click()
    expect(shown(page, "time")).to_have_text("0:00")


def test_a_take_is_recorded_and_judged_as_the_library_would(page):
    page.get_by_role("tab", name="Own voice").click()
    page.get_by_role("button", name="Record a take").click()
    expect(shown(page, "time")).to_have_text(re.compile("0:0[2-9]|0:[1-9]"))
    page.get_by_role("button", name="Stop").click()
    name, audio = downloaded(page, "Download the audio")
    clip, (row,) = voxtally.classify(audio), rows_of(page, "Download CSV")
    assert (name, row["label"], float(row["duration"])) == ("Take 1.wav", clip.label, clip.duration)
    assert clip.duration >= 1.5
    assert page.evaluate("localStorage.length") == 0


def test_takes_get_advice_and_are_remembered_only_when_asked(page, female_samples):
    page.get_by_role("tab", name="Own voice").click()
    whole = np.tile(female_samples, 2)
    takes = {"good": whole, "quiet": whole / 30, "short": whole[8000:24_000], "silent": whole * 0}
    add(page, *(chosen(f"{name}.wav", odd_files.wav(samples)) for name, samples in takes.items()))
    advice = [re.compile(pattern) for pattern in ("^No speech", r"^This take is short", r"^This take is quiet", "^$")]
    expect(page.locator("[data-part=advice]")).to_have_text(advice)
    page.get_by_label("Remember the results").check()
    page.get_by_label("Name of the take").last.fill("<b>Monday")
    page.keyboard.press("Tab")
    page.reload()
    expect(page.locator("[data-part=advice]")).to_have_text(advice)
    expect(page.get_by_label("Name of the take").last).to_have_value("<b>Monday")
    page.get_by_label("Remember the results").uncheck()
    assert page.evaluate("localStorage.length") == 0


def test_takes_stored_in_the_first_format_open(page):
    stored = (ROOT / "tests" / "fixtures" / "takes-v1.json").read_text()
    page.evaluate("stored => localStorage.setItem('voxtally-takes', stored)", stored)
    page.get_by_role("tab", name="Own voice").click()
    page.reload()
    expect(page.get_by_role("list", name="Takes")).to_contain_text(re.compile("Sounds female.*226 Hz", re.DOTALL))


def test_a_blocked_microphone_is_explained(page):
    page.context.clear_permissions()
    page.get_by_role("tab", name="Meeting").click()
    page.get_by_role("button", name="Start listening").click()
    expect(page.get_by_role("alert")).to_contain_text("microphone")
    expect(page.get_by_role("button", name="Start listening")).to_be_enabled()


def test_the_token_is_asked_for_and_a_lost_server_is_explained(page, dialogue):
    with serving(token="a-test-token") as address:
        page.goto(address)
        page.get_by_label("Token").fill("wrong")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("not this server's token")
        page.get_by_label("Token").fill("a-test-token")
        page.keyboard.press("Enter")
        add(page, chosen("talk.wav", dialogue))
        expect(page.get_by_role("slider")).to_be_visible()
        page.get_by_role("tab", name="Meeting").click()
        page.get_by_role("button", name="Start listening").click()
        expect(shown(page, "time")).not_to_have_text("0:00")
    expect(page.get_by_role("alert")).to_contain_text("The server has stopped")
    expect(page.get_by_role("button", name="Carry on")).to_be_enabled()
    page.get_by_role("tab", name="Recordings").click()
    add(page, chosen("later.wav", dialogue))
    expect(shown(page, "failure")).to_contain_text("cannot be reached")


def test_nothing_overflows_a_dark_phone_and_every_control_has_a_name(page, dialogue):
    page.set_viewport_size({"width": 320, "height": 640})
    page.emulate_media(color_scheme="dark")
    for tab, ready in {"Recordings": "wave", "Own voice": "score", "Meeting": "share"}.items():
        page.get_by_role("tab", name=tab).click()
        if tab != "Meeting":
            add(page, chosen("a_very_long_name" * 9, dialogue))
        expect(shown(page, ready)).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 320
        outline = page.locator("body").aria_snapshot()
        assert not re.search(r"- (button|slider|combobox|radio|checkbox|textbox|meter|img)\b(?! \")", outline)
    background = page.evaluate("getComputedStyle(document.body).backgroundColor")
    assert max(map(int, re.findall(r"\d+", background))) < 50


def test_the_api_reference_lists_every_route(page, address, client):
    page.goto(f"{address}/docs")
    for path in [*client.get("/openapi.json").json()["paths"], "/api/live"]:
        expect(page.get_by_role("heading", name=path)).to_be_visible()
    expect(page.get_by_text("min_pause")).to_be_visible()
