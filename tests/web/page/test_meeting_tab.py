"""The live tally, and all that can interrupt it."""

import re
from datetime import date

import pytest
from page_support import button, double_click, open_tab, reload, rows_of, second_tab, shown, stored
from playwright.sync_api import expect
from web_support import StandIn, serving, wait_until

import voxtally
from voxtally.results import SEGMENT_LABELS


def start(page, address=None):
    if address:
        page.goto(address)
    open_tab(page, "Meeting")
    button(page, "Start listening").click()
    wait_for_more(page)


def seconds_heard(page):
    minutes, seconds = page.locator("#meeting [data-part=time]").text_content().split(":")
    return 60 * int(minutes) + int(seconds)


def wait_for_more(page):
    before = seconds_heard(page)
    wait_until(lambda: seconds_heard(page) > before)


def pause(page):
    button(page, "Pause").click()
    expect(shown(page, "label")).to_have_text("Microphone off")
    return rows_of(page, "Download CSV")[0]


def test_a_meeting_is_tallied_across_a_pause_and_a_reload(page):
    start(page)
    expect(shown(page, "pitch")).to_have_text(re.compile(r"\d+ Hz"))
    expect(shown(page, "label")).to_have_text(re.compile("Sounds"))
    for label in ("female", "male"):
        expect(page.locator(f"#meeting [data-seconds={label}]")).to_have_text(re.compile("^[1-9]"))
    double_click(button(page, "Pause"))
    expect(shown(page, "label")).to_have_text("Microphone off")
    (before,) = rows_of(page, "Download CSV")
    expect(shown(page, "share")).to_have_text(re.compile(r"^[1-9]\d?%"))
    expect(button(page, "Carry on")).to_be_enabled()

    reload(page)
    assert rows_of(page, "Download CSV") == [before]
    button(page, "Carry on").click()
    wait_for_more(page)
    after = pause(page)
    gains = [float(after[f"{label}_seconds"]) - float(before[f"{label}_seconds"]) for label in SEGMENT_LABELS]
    assert min(gains) >= 0 < sum(gains)
    button(page, "Start over").click()
    expect(shown(page, "time")).to_have_text("0:00")
    assert stored(page, "meeting") == []
    button(page, "Undo").click()
    assert rows_of(page, "Download CSV") == [after]


def test_the_tally_is_saved_without_the_server_and_a_new_token_is_asked_for(blank):
    page, alert = blank, blank.get_by_role("alert")
    with serving(token="a-test-token") as address:
        page.goto(address)
        page.get_by_label("Token").fill("wrong")
        page.keyboard.press("Enter")
        expect(alert).to_contain_text("not this server's token")
        page.get_by_label("Token").fill("a-test-token")
        page.keyboard.press("Enter")
        start(page)
        open_tab(page, "Recordings")
    expect(alert).to_contain_text("Meeting: The server cannot be reached")
    open_tab(page, "Meeting")
    (row,) = rows_of(page, "Download CSV")
    expect(alert).to_contain_text("Meeting: The server cannot be reached")
    assert "⚠" in page.title()
    assert row["date"] == page.evaluate(
        "added => new Date(added).toLocaleString('sv')", stored(page, "meeting")[0]["added"]
    )
    assert date.fromisoformat(row["date"][:10])
    assert row["model"] == "default " + voxtally.load_model().info["version"]
    assert 0 < float(row["duration"]) == pytest.approx(sum(float(row[f"{one}_seconds"]) for one in SEGMENT_LABELS))

    with serving(token="another-token", port=int(address.rpartition(":")[2])):
        expect(page.get_by_label("Token")).to_be_visible()
        assert rows_of(page, "Download CSV") == [row]
        page.get_by_label("Token").fill("another-token")
        page.keyboard.press("Enter")
        expect(alert).to_have_text("")
        # The seconds without a server are counted too.
        wait_until(lambda: seconds_heard(page) > float(row["duration"]) + 3)
        pause(page)
    (stretch,) = stored(page, "meeting")
    assert sum(stretch["seconds"].values()) == pytest.approx(stretch["heard"], abs=0.01)


def test_a_suspended_server_is_warned_of_and_caught_up_with(blank):
    model = StandIn()
    with serving(model=model) as address:
        blank.add_init_script(
            """const Node = window.AudioWorkletNode;
            window.captured = 0;
            window.AudioWorkletNode = function (context, ...rest) {
                const node = new Node(context, ...rest);
                const count = ({ data }) => node.port.onmessage && (captured += data.length / context.sampleRate);
                node.port.addEventListener("message", count);
                return node;
            };"""
        )
        start(blank, address)
        model.go.clear()
        expect(blank.get_by_role("alert")).to_contain_text("The server is not answering")
        expect(shown(blank, "label")).to_have_text("Interrupted")
        model.go.set()
        expect(blank.get_by_role("alert")).to_have_text("")
        expect(shown(blank, "hint")).to_contain_text("Listening was interrupted")
        assert float(pause(blank)["duration"]) == pytest.approx(blank.evaluate("captured"), abs=0.01)


def test_suspended_sound_is_warned_of_and_resumed_and_the_screen_is_kept_awake(blank, address):
    blank.add_init_script(
        """const Context = AudioContext;
        window.AudioContext = function () { return (window.context = new Context()); };
        window.locks = 0;
        const request = async () => (locks++, { release: () => locks-- });
        Object.defineProperty(navigator, "wakeLock", { value: { request } });"""
    )
    start(blank, address)
    blank.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    assert blank.evaluate("locks") == 2
    blank.evaluate("() => { context.resume = async () => {}; context.suspend(); }")
    expect(blank.get_by_role("alert")).to_contain_text("nothing is heard")

    other = second_tab(blank)
    button(other, "Carry on").click()
    expect(other.get_by_role("alert")).to_contain_text("Another tab")
    other.close()

    blank.evaluate("() => { const now = Date.now; Date.now = () => now() + 60_000; delete context.resume; }")
    expect(blank.get_by_role("alert")).to_have_text("")
    wait_for_more(blank)
    assert float(pause(blank)["missed_seconds"]) >= 60
    expect(shown(blank, "missed")).to_contain_text("is missing from the tally")
    assert blank.evaluate("locks") == 0


def test_a_blocked_microphone_is_explained(page):
    if page.context.browser.browser_type.name != "chromium":
        pytest.skip("Firefox grants the microphone to the whole profile")
    page.context.clear_permissions()
    open_tab(page, "Meeting")
    button(page, "Start listening").click()
    expect(page.get_by_role("alert")).to_contain_text("microphone")
    expect(button(page, "Start listening")).to_be_enabled()
