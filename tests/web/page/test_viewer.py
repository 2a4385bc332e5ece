"""Playing, correcting and exporting one recording."""

import io
import json
import re

import av
import numpy as np
import pytest
from corpora import SUFFIXES
from page_support import (
    add,
    button,
    chosen,
    click_at,
    downloaded,
    drop,
    position,
    reload,
    rows_of,
    share,
    shown,
    stored,
    warns_on_leaving,
)
from playwright.sync_api import expect
from support import MALE_CLIP, RATE, ROOT, add_sound, encode
from web_support import wait_until

import voxtally
from voxtally.formats.timelines import read_timeline
from voxtally.results import LABELS, SEGMENT_LABELS


def key_of(label):
    return str(SEGMENT_LABELS.index(label) + 1)


@pytest.fixture
def talk(page, dialogue):
    """The dialogue is in the viewer, and this is its timeline."""
    add(page, chosen("talk.wav", dialogue))
    expect(page.get_by_role("slider")).to_be_visible()
    return voxtally.segment(dialogue)


def choose_longest(page, timeline, label):
    segment = max((one for one in timeline if one.label == label), key=lambda one: one.duration)
    click_at(page, (segment.start + segment.end) / 2 / timeline.duration)
    return segment


def export(page, output_format):
    page.get_by_label("Export format").select_option(output_format)
    return downloaded(page, "Export")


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
        name, files[output_format] = export(page, output_format)
        (tmp_path / name).write_bytes(files[output_format])
        spans = read_timeline(tmp_path / name)
        assert name == f"talk{suffix}"
        assert [span.label for span in spans if span.start <= middle < span.end] == ["female"]
    document = json.loads(files["json"])
    assert document["female_share"] == pytest.approx(corrected, abs=0.001)
    assert document["settings"]["corrected_segments"] == 1
    assert [one["female_probability"] for one in document["segments"] if one["start"] == male.start] == [None]

    button(page, "Undo").click()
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
    for key in ("s", key_of("music")):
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


def test_the_keys_work_after_any_click_in_the_viewer_and_changes_can_be_redone(page, talk):
    music, first = page.get_by_role("radio", name="Music"), f"Segment 1 of {len(talk)}"
    music.click()
    page.keyboard.press("ArrowDown")
    expect(shown(page, "segment")).to_have_text(f"Segment 2 of {len(talk)}")
    expect(shown(page, "corrected")).to_have_text("· 1 correction, not exported yet")
    page.get_by_role("heading", name="talk.wav").click()
    page.keyboard.press("z")
    expect(page.locator("[data-part=corrected]")).to_be_empty()
    button(page, "Zoom in").click()
    page.keyboard.press("y")
    expect(music).to_be_checked()
    expect(shown(page, "detail")).to_contain_text("corrected from")
    music.focus()
    page.keyboard.press("ArrowDown")
    music.focus()
    page.keyboard.press(key_of("child"))
    expect(page.get_by_role("radio", name=LABELS["child"].title)).to_be_checked()
    for key in ("Control+z", "z", "Shift+Z"):
        page.keyboard.press(key)
    expect(shown(page, "segment")).to_have_text(first)
    assert [row["label"] for row in rows_of(page, "Export")] == ["music", *(one.label for one in talk[1:])]
    button(page, "Next segment").click()
    page.keyboard.press("Space")
    expect(button(page, "Pause")).to_be_visible()


def test_a_correction_is_marked_on_the_timeline(page, talk):
    ink = "canvas => canvas.getContext('2d').getImageData(4, 50 * devicePixelRatio, 1, 1).data.join()"
    page.get_by_role("radio", name="Music").click()
    assert shown(page, "wave").evaluate(ink) == "27,36,35,255"
    button(page, "Undo").click()
    assert shown(page, "wave").evaluate(ink) != "27,36,35,255"


def test_corrections_count_as_saved_only_once_they_are_in_a_file(page, talk):
    choose_longest(page, talk, "male")
    page.keyboard.press(key_of("unsure"))
    export(page, "ina")
    expect(page.get_by_role("alert")).to_contain_text("cannot say “Unsure”")
    assert warns_on_leaving(page)
    export(page, "csv")
    expect(shown(page, "corrected")).to_have_text("· 1 correction, exported")
    assert not warns_on_leaving(page)

    page.evaluate(
        """() => {
            const send = fetch;
            window.fetch = (...request) => {
                document.querySelector("[data-part=choices] input").click();
                return send(...request);
            };
        }"""
    )
    assert b"unsure" in export(page, "csv")[1]
    expect(shown(page, "corrected")).to_have_text("· 1 correction, not exported yet")
    assert warns_on_leaving(page)


def test_results_and_corrections_outlast_the_visit_until_they_are_erased(page, talk, dialogue):
    choose_longest(page, talk, "male")
    page.keyboard.press(key_of("child"))
    before = export(page, "json")
    page.get_by_role("link", name="HTTP API").click()
    page.get_by_role("link", name="The page").click()
    expect(shown(page, "soundless")).to_be_visible()
    expect(shown(page, "kept")).to_contain_text("but no audio")
    assert export(page, "json") == before

    add(page, chosen("talk.wav", dialogue[:44] + dialogue[44:][::-1]), through="Play")
    expect(page.get_by_role("alert")).to_contain_text("not the file that was analysed")
    drop(page, chosen("talk.wav", dialogue))
    expect(shown(page, "soundless")).to_have_count(0)
    button(page, "Play").click()
    expect(shown(page, "clock")).to_have_text(re.compile("^0:0[1-9]"))
    assert len(stored(page, "recordings")) == 1
    button(page, "Erase them all").click()
    assert stored(page, "recordings") == []


@pytest.mark.parametrize("order", ["together", "timeline first", "sound first"])
def test_correcting_goes_on_from_an_export(page, talk, dialogue, order):
    male = choose_longest(page, talk, "male")
    page.keyboard.press(key_of("female"))
    saved, sound = chosen(*export(page, "json")), chosen("talk.wav", dialogue)
    button(page, "Erase them all").click()
    reload(page)
    for files in {
        "together": [[sound, saved]],
        "timeline first": [[saved], [sound]],
        "sound first": [[sound], [saved]],
    }[order]:
        drop(page, *files)
        expect(page.get_by_role("slider")).to_be_visible()
    expect(shown(page, "corrected")).to_have_text("· 1 correction, exported")
    expect(shown(page, "soundless")).to_have_count(0)
    assert len(stored(page, "recordings")) == 1
    assert export(page, "json")[1] == saved["buffer"]
    choose_longest(page, talk, "male")
    page.keyboard.press(key_of("male"))
    document = json.loads(export(page, "json")[1])
    assert "corrected_segments" not in document["settings"]
    assert male.female_probability in [one["female_probability"] for one in document["segments"]]


def test_it_steps_through_the_least_certain_segments_of_a_first_format_timeline(page):
    drop(
        page, chosen("notes.json", b"[1"), chosen("show.json", (ROOT / "tests/fixtures/timeline-v1.json").read_bytes())
    )
    expect(page.get_by_role("alert")).to_contain_text("notes.json: The body is not valid JSON")
    for start in (4, 1.5, 4):
        button(page, "Least certain").click()
        assert position(page) == start
    page.keyboard.press(key_of("male"))
    for _ in range(2):
        page.keyboard.press("u")
        assert position(page) == 1.5


def test_the_playhead_and_the_zoom_stay_when_switching_files(page, talk):
    click_at(page, 0.6)
    button(page, "Zoom in").click()
    place = position(page)
    add(page, chosen("b.wav", MALE_CLIP.read_bytes()))
    expect(shown(page, "totalName")).to_have_text("Total of 2 recordings")
    button(page, "b.wav").click()
    assert position(page) == 0
    button(page, "talk.wav").click()
    assert position(page) == place
    expect(button(page, "Zoom out")).to_be_enabled()


def test_two_fingers_zoom(page, talk):
    box = page.get_by_role("slider").bounding_box()
    spreads = [[box["x"] + box["width"] * (0.5 + side * half) for side in (-1, 1)] for half in (0.1, 0.2, 0.4)]
    if page.context.browser.browser_type.name == "chromium":
        touch = page.context.new_cdp_session(page)
        for kind, xs in zip(("Start", "Move", "Move", "End"), [*spreads, []], strict=True):
            points = [{"x": x, "y": box["y"] + 100, "id": finger} for finger, x in enumerate(xs)]
            touch.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
    else:
        for kind, xs in zip(("down", "move", "move", "up"), [*spreads, spreads[-1]], strict=True):
            for finger, x in enumerate(xs):
                event = {"clientX": x, "pointerId": finger + 5, "pointerType": "touch", "isPrimary": not finger}
                page.get_by_role("slider").dispatch_event(f"pointer{kind}", event)
    expect(button(page, "Zoom out")).to_be_enabled()
    click_at(page, 0.9)
    assert position(page) == pytest.approx(0.6 * talk.duration, abs=0.05)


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


def tone(hz, seconds):
    return 0.3 * np.sin(2 * np.pi * hz * np.arange(seconds * RATE) / RATE)


def pitch_played(page):
    """Press Play, and return the pitch of the first sound that comes out."""
    page.evaluate(
        """() => {
            const play = HTMLMediaElement.prototype.play;
            window.heard = undefined;
            new Promise((resolve) => {
                HTMLMediaElement.prototype.play = function () {
                    HTMLMediaElement.prototype.play = play;
                    const context = (this.context ??= new AudioContext());
                    const analyser = new AnalyserNode(context, { fftSize: 4096, smoothingTimeConstant: 0 });
                    this.source ??= context.createMediaElementSource(this);
                    this.source.connect(analyser).connect(context.destination);
                    const [levels, from] = [new Float32Array(2048), this.currentTime];
                    const timer = setInterval(() => {
                        analyser.getFloatFrequencyData(levels);
                        if (this.currentTime < from + 0.3 || Math.max(...levels) < -40) return;
                        clearInterval(timer);
                        resolve((levels.indexOf(Math.max(...levels)) * context.sampleRate) / 4096);
                    }, 20);
                    return play.call(this);
                };
            }).then((hz) => (window.heard = hz));
        }"""
    )
    button(page, "Play").click()
    wait_until(lambda: page.evaluate("window.heard"))
    hz = page.evaluate("heard")
    button(page, "Pause").click()
    return hz


def test_a_variable_rate_mp3_plays_the_sound_that_is_at_the_playhead(page):
    """Noise takes many more bytes than tones do, so a browser that goes by bytes lands far from the moment."""
    noise = np.random.default_rng(0).uniform(-0.3, 0.3, 280 * RATE)
    samples = np.concatenate([noise, *(tone(400 + 100 * step, 2) for step in range(10))]).astype(np.float32)
    with av.open(file := io.BytesIO(), "w", format="mp3") as container:
        packets = add_sound(container, samples, "libmp3lame", rate=RATE)
        container.streams[0].codec_context.options = {
            "flags": "+qscale",
            "global_quality": "472",
            "compression_level": "9",
        }
        container.mux(packets())
    add(page, chosen("show.mp3", file.getvalue()))
    for step in (6, 2, 4):
        click_at(page, (280 + 2 * step + 0.3) / 300)
        assert pitch_played(page) == pytest.approx(400 + 100 * step, abs=30)


def test_the_track_that_is_tallied_is_the_one_that_plays(page, female_samples, male_samples):
    with av.open(file := io.BytesIO(), "w", format="matroska") as container:
        sounds = [np.append(tone(500, 6), male_samples[:40_000]), np.append(tone(900, 6), female_samples[:40_000])]
        tracks = [add_sound(container, samples, "flac", rate=RATE) for samples in sounds]
        container.streams[1].disposition = av.stream.Disposition.default
        container.mux([packet for packets in tracks for packet in packets()])
    add(page, chosen("film.mkv", file.getvalue()))
    for track, hz in [(None, 900), ("0", 500)]:
        if track:
            page.get_by_role("radio", name=LABELS["child"].title).click()
            page.get_by_label("Audio track").select_option(track)
        expect(page.get_by_label("Audio track")).to_have_value(track or "1")
        expect(shown(page, "share")).to_have_text(
            share(voxtally.segment(file.getvalue(), track=int(track or 1)).female_share)
        )
        page.get_by_role("slider").press("Home")
        assert pitch_played(page) == pytest.approx(hz, abs=30)
    page.locator("#undo-bar").get_by_role("button", name="Undo").click()
    expect(page.get_by_label("Audio track")).to_have_value("1")
    expect(shown(page, "corrected")).to_contain_text("1 correction")
