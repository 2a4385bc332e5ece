"""Takes. The first test follows docs/guides/own-voice.md."""

import json
import re

import numpy as np
import odd_files
import pytest
from page_support import (
    add,
    button,
    chosen,
    double_click,
    downloaded,
    enter,
    open_tab,
    reload,
    rows_of,
    second_tab,
    shown,
    stored,
    warns_on_leaving,
)
from playwright.sync_api import expect
from support import ROOT
from web_support import StandIn, serving, wait_until

import voxtally

FIXTURES = ROOT / "tests" / "fixtures"


@pytest.fixture
def page(page):
    open_tab(page, "Own voice")
    return page


@pytest.fixture(scope="module")
def memo(female_samples):
    return odd_files.wav(np.tile(female_samples, 2))


def names(page):
    return page.locator(".take [data-part=title]")


def labels(page):
    return page.locator(".take [data-part=label]")


def open_take(page, name):
    line = page.locator(".take .line", has_text=name)
    if line.get_attribute("aria-expanded") == "false":
        line.click()


def record(page, seconds):
    button(page, "Record a take").click()
    expect(shown(page, "time")).to_have_text(re.compile(f"0:0[{seconds}-9]|0:[1-9]"))


def test_a_take_is_recorded_named_compared_and_kept(page, memo):
    page.set_viewport_size({"width": 360, "height": 640})
    record(page, 5)
    double_click(button(page, "Stop"))
    expect(shown(page, "meaning")).to_be_in_viewport()
    expect(labels(page)).to_be_in_viewport()
    expect(button(page, "Record a take")).to_be_enabled()
    enter(page.get_by_role("textbox", name="Name of the take"), "<b>Monday")
    name, audio = downloaded(page, "Download the audio")
    clip, (row,) = voxtally.classify(audio), rows_of(page, "Download CSV")
    assert (re.sub(r"^.b.", "", name), row["label"], float(row["duration"])) == (
        "Monday.wav",
        clip.label,
        clip.duration,
    )

    add(page, chosen("memo.wav", memo))
    expect(labels(page).first).to_have_text("Sounds female")
    expect(names(page)).to_have_text(["memo", "<b>Monday"])
    expect(page.locator(".take .line").first).to_contain_text(
        re.compile(r"Position \d+\s*Pitch 2\d\d Hz\s*Resonance \d{4} Hz")
    )
    assert shown(page, "chart").bounding_box()["y"] < shown(page, "takes").bounding_box()["y"]
    expect(shown(page, "forgetful")).to_be_visible()
    assert warns_on_leaving(page)
    assert stored(page, "takes") == []

    page.get_by_label("Remember the results").check()
    assert not warns_on_leaving(page)
    reload(page)
    expect(names(page)).to_have_text(["memo", "<b>Monday"])
    exported, table = chosen(*downloaded(page, "Export results")), rows_of(page, "Download CSV")
    page.get_by_label("Remember the results").uncheck()
    assert stored(page, "takes", "settings") == []
    reload(page)
    expect(shown(page, "empty")).to_be_visible()
    add(page, exported, exported | {"name": "again.json"})
    expect(names(page)).to_have_count(2)
    assert rows_of(page, "Download CSV") == table


def test_a_poor_take_gets_advice_alone_and_every_bad_file_is_named(page, female_samples):
    whole = np.tile(female_samples, 2)
    takes = {"quiet": whole / 30, "short": whole[14_000:18_800], "silent": whole * 0}
    files = [chosen(f"{name}.wav", odd_files.wav(samples)) for name, samples in takes.items()]
    add(
        page,
        *files,
        chosen("empty.m4a", b""),
        chosen("notes.m4a", b"notes" * 99),
        chosen("a.json", b"{}"),
        chosen("b.json", b"x"),
    )
    expect(labels(page)).to_have_text(
        ["Not judged", "Not judged", "No speech", re.compile("Too short|No speech"), "Too quiet"]
    )
    expect(shown(page, "cause")).to_have_text([re.compile("^This is not an audio"), "The file is empty."])
    expect(page.get_by_role("alert")).to_contain_text(re.compile(r"a.json: This is not.*\s+b.json: This is not"))
    for name in takes:
        open_take(page, name)
        expect(shown(page, "advice")).to_contain_text(re.compile("Speak for|closer"))
        assert not re.search(r"Sounds|%|Hz", shown(page, "takes").inner_text())
    expect(shown(page, "chart")).to_have_count(0)
    assert [(row["label"], bool(row["advice"])) for row in rows_of(page, "Download CSV")] == [("", True)] * 3


def test_unsure_is_explained_with_figures_that_agree(blank, memo):
    with serving(model=StandIn(female=0.4)) as address:
        blank.goto(f"{address}#practice")
        add(blank, chosen("memo.wav", memo))
        expect(labels(blank)).to_have_text(["Unsure"])
    expect(shown(blank, "meaning")).to_contain_text(re.compile("not a gender.* 60% for female, and 40% for male"))
    expect(shown(blank, "takes")).not_to_contain_text("likely to sound")


def test_singing_is_judged_as_singing(blank, memo):
    with serving(model=StandIn(female=5, sings=True)) as address:
        blank.goto(f"{address}#practice")
        add(blank, chosen("song.wav", memo))
        expect(shown(blank, "meaning")).to_contain_text("judged as singing")
    expect(labels(blank)).to_have_text(["Sounds female"])


def test_one_take_plays_at_a_time_and_removal_can_be_undone(page, memo):
    page.evaluate(
        """() => {
            const play = HTMLMediaElement.prototype.play;
            window.players = new Set();
            HTMLMediaElement.prototype.play = function () { return players.add(this) && play.call(this); };
        }"""
    )
    add(page, chosen("one.wav", memo), chosen("two.wav", memo))
    expect(labels(page)).to_have_text(["Sounds female"] * 2)
    for number, name in enumerate(("one", "two"), 1):
        open_take(page, name)
        button(page, "Play").click()
        wait_until(lambda number=number: page.evaluate("players.size") == number)
    assert page.evaluate("[...players].map((one) => one.paused)") == [True, False]
    double_click(button(page, "Remove the take"))
    expect(names(page)).to_have_text(["one"])
    assert page.evaluate("[...players].every((one) => one.paused)")
    button(page, "Undo").click()
    assert downloaded(page, "Download the audio") == ("two.wav", memo)


def test_two_tabs_merge_their_takes_and_what_is_erased_stays_erased(page, memo):
    other = second_tab(page)
    for tab, name in ((other, "theirs"), (page, "ours")):
        tab.bring_to_front()
        add(tab, chosen(f"{name}.wav", memo))
        expect(labels(tab)).to_have_text(["Sounds female"])
    page.get_by_label("Remember the results").check()
    for tab in (page, other):
        expect(names(tab)).to_have_text(["ours", "theirs"])
    button(page, "Remove the take").click()
    other.bring_to_front()
    add(other, chosen("later.wav", memo))
    for tab in (other, page):
        expect(labels(tab)).to_have_text(["Sounds female"] * 2)
    assert sorted(take["name"] for take in stored(other, "takes")) == ["later", "theirs"]

    page.bring_to_front()
    page.get_by_label("Remember the results").uncheck()
    other.bring_to_front()
    expect(other.get_by_label("Remember the results")).not_to_be_checked()
    expect(names(other)).to_have_count(0)
    other.get_by_label("Remember the results").check()
    expect(page.get_by_label("Remember the results")).to_be_checked()
    assert stored(other, "takes") == []


def test_a_take_waits_for_a_server_that_is_down(blank):
    with serving() as address:
        blank.goto(f"{address}#practice")
        record(blank, 1)
    button(blank, "Stop").click()
    expect(shown(blank, "failure")).to_contain_text("cannot be reached")
    assert warns_on_leaving(blank)
    audio = downloaded(blank, "Download the audio")[1]
    with serving(port=int(address.rpartition(":")[2])):
        button(blank, "Try again").click()
        expect(button(blank, "Download CSV")).to_be_enabled()
    assert [float(row["duration"]) for row in rows_of(blank, "Download CSV")] == [voxtally.classify(audio).duration]


def test_takes_of_every_format_open(page):
    first = (FIXTURES / "takes-v1.json").read_text()
    page.evaluate("stored => localStorage.setItem('voxtally-takes', stored)", first)
    for _ in range(2):
        reload(page)
        expect(page.get_by_role("list", name="Takes")).to_contain_text(re.compile("Sounds female.*226 Hz", re.DOTALL))
        wait_until(lambda: page.evaluate("localStorage.length") == 0)
    (take,) = stored(page, "takes")
    assert take.items() >= json.loads(first)["takes"][0].items()

    newer = chosen("newer.json", b'{"format_version": 3}')
    add(
        page, chosen("old.json", first.encode()), chosen("takes.json", (FIXTURES / "takes-v2.json").read_bytes()), newer
    )
    expect(page.get_by_role("alert")).to_have_text("newer.json: These takes need a newer voxtally.")
    expect(names(page)).to_have_text(["Reading", "Take 1"])
