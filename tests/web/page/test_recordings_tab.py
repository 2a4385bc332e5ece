"""Many recordings: their list, their total and their settings."""

import io
import re

import numpy as np
import odd_files
import pytest
from page_support import add, button, chosen, double_click, drop, enter, open_tab, reload, rows_of, share, shown, stored
from playwright.sync_api import expect
from support import FEMALE_CLIP, MALE_CLIP
from web_support import serving, wait_until

import voxtally
from voxtally.formats.rows import write_csv


def test_many_files_are_dropped_and_what_is_missing_shows_by_the_total(page, female_samples):
    markup, mp3 = '=<img src=x onerror=alert(1)>,"a".wav', odd_files.mp3(np.tile(female_samples, 2))
    good = [(markup, FEMALE_CLIP.read_bytes()), *((f"{number}.wav", MALE_CLIP.read_bytes()) for number in range(7))]
    good.append(("cut.mp3", mp3[:20_000] + bytes(3000) + mp3[23_000:]))
    drop(page, *(chosen(*file) for file in [*good, ("notes.mp3", b"notes" * 99)]))
    expect(shown(page, "totalName")).to_have_text("Total of 9 out of 10 recordings")
    gaps = page.get_by_role("list", name="Missing from the total")
    expect(gaps).to_contain_text(re.compile("notes.mp3 is left out. This is not an audio.*s of cut.mp3 is damaged"))
    expect(gaps).to_be_in_viewport()
    timelines = [voxtally.segment(data) for _, data in good]
    female, male = (sum(timeline.seconds[label] for timeline in timelines) for label in ("female", "male"))
    expect(shown(page, "totalFigures")).to_contain_text(share(female / (female + male)))
    expect(shown(page, "totalTimes").locator("[data-seconds=male]")).to_have_text(f"{male:.1f} s")
    button(page, markup).click()
    expect(page.get_by_role("heading", name=markup)).to_be_visible()
    assert page.locator("main img").count() == 0

    reload(page)
    *rows, failed, total = rows_of(page, "Download the totals as CSV")
    assert [row["path"] for row in rows] == [f"'{markup}", *(name for name, _ in good[1:])]
    assert [float(row["female_seconds"]) for row in rows] == [timeline.seconds["female"] for timeline in timelines]
    assert (failed["female_share"], "not an audio" in failed["error"]) == ("", True)
    assert (total["path"], total["error"]) == ("Total", "Leaves out 1 of 10 recordings.")
    figures = [float(total[f"{column}_seconds"]) for column in ("female", "male", "damaged")]
    assert figures == pytest.approx([female, male, timelines[-1].damaged_seconds])


def test_the_page_writes_csv_as_the_command_does(page):
    texts = ["=1+1", "'=a", " @x", "-", "+1", "a;b", 'say "hi"', "two\nlines", "\ttab", " lead", "a|b", "é", ""]
    rows = [{"name": text, "seconds": 2.5, "none": None} for text in texts]
    write_csv(rows, list(rows[0]), expected := io.StringIO())
    written = page.evaluate("async rows => (await import('./static/files.js')).csvOf(rows).text()", rows)
    assert written == expected.getvalue()


def test_a_double_click_removes_one_recording_and_that_can_be_undone(page):
    add(page, *(chosen(f"{name}.wav", FEMALE_CLIP.read_bytes()) for name in "abc"))
    expect(shown(page, "totalName")).to_have_text("Total of 3 recordings")
    button(page, "a.wav").click()
    page.get_by_role("radio", name="Music").click()
    double_click(button(page, "Remove a.wav"))
    expect(page.get_by_role("heading", name="b.wav")).to_be_visible()
    expect(shown(page, "totalName")).to_have_text("Total of 2 recordings")
    page.locator("#undo-bar").get_by_role("button", name="Undo").click()
    expect(page.locator(".file .name")).to_have_text(["a.wav", "b.wav", "c.wav"])
    button(page, "a.wav").click()
    expect(shown(page, "corrected")).to_contain_text("1 correction")
    expect(shown(page, "soundless")).to_have_count(0)


def test_files_that_share_only_a_name_and_a_size_both_count(page, female_samples, male_samples):
    monday, tuesday = (chosen("news.wav", odd_files.wav(one[:40_000])) for one in (female_samples, male_samples))
    drop(page, monday, tuesday, monday)
    expect(shown(page, "totalName")).to_have_text("Total of 2 recordings")
    assert len(stored(page, "recordings")) == 2


def test_a_timeline_is_not_taken_for_that_of_another_days_recording(page, client, female_samples, male_samples):
    monday, tuesday = (chosen("news.wav", odd_files.wav(one[:40_000])) for one in (female_samples, male_samples))
    exported = chosen("news.json", client.post("/api/segment", files={"file": ("news.wav", monday["buffer"])}).content)
    for files in ([exported], [tuesday], [exported], [monday]):
        drop(page, *files)
    expect(shown(page, "totalName")).to_have_text("Total of 2 recordings")
    shares = [share(voxtally.segment(day["buffer"]).female_share) for day in (monday, tuesday)]
    expect(shown(page, "figures")).to_have_text([re.compile(f"^{text}") for text in shares])
    wait_until(lambda: all("fingerprint" in record for record in stored(page, "recordings")))
    assert len(stored(page, "recordings")) == 2


def test_the_model_and_the_pause_are_chosen_and_corrections_survive_that(page, dialogue):
    add(page, chosen("talk.wav", dialogue))
    page.get_by_role("radio", name="Music").click()
    page.get_by_role("combobox", name="Model").select_option("tree")
    enter(page.get_by_role("spinbutton", name="Pauses of up to"), "0.1")
    button(page, "Analyse 1 recording again").click()
    expect(shown(page, "origin")).to_have_text("Model tree, with pauses of up to 0.1 s as speech")
    first, *rest = rows_of(page, "Export")
    assert (first["label"], float(first["end"])) == ("music", voxtally.segment(dialogue)[0].end)
    expected = voxtally.segment(dialogue, model="tree", min_pause=0.1)
    assert [(float(row["end"]), row["label"]) for row in rest[-2:]] == [(one.end, one.label) for one in expected[-2:]]
    reload(page)
    expect(page.get_by_role("combobox", name="Model")).to_have_value("tree")
    open_tab(page, "Meeting")
    expect(shown(page, "liveModel")).to_contain_text("judged by the model “default”")


def test_a_file_is_tried_again_when_the_server_is_back(blank, dialogue):
    with serving() as address:
        blank.goto(address)
        expect(blank.get_by_role("tablist")).to_be_visible()
    add(blank, chosen("later.wav", dialogue))
    expect(shown(blank, "failure")).to_contain_text("cannot be reached")
    with serving(port=int(address.rpartition(":")[2])):
        button(blank, "Try again").click()
        expect(blank.get_by_role("slider")).to_be_visible()
