import logging

import numpy as np
import odd_files
import pytest
from playwright.sync_api import expect, sync_playwright
from web_support import PATIENCE, client_of, launch_chromium, serving


@pytest.fixture(autouse=True)
def no_server_errors(caplog):
    yield
    assert [record.getMessage() for record in caplog.get_records("call") if record.levelno >= logging.ERROR] == []


@pytest.fixture(scope="module")
def address():
    with serving() as address:
        yield address


@pytest.fixture(scope="module")
def client(address):
    with client_of(address) as client:
        yield client


@pytest.fixture(scope="session")
def dialogue(female_samples, male_samples):
    """A WAV file of a female voice, then a male one."""
    return odd_files.wav(np.concatenate([female_samples, male_samples]))


# For a module, not the session: Playwright runs an event loop in this thread, which other tests must not find.
@pytest.fixture(scope="module")
def browser(dialogue, tmp_path_factory):
    """Its microphone plays the dialogue."""
    microphone = tmp_path_factory.mktemp("microphone") / "dialogue.wav"
    microphone.write_bytes(dialogue)
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        yield launch_chromium(playwright, microphone)


@pytest.fixture
def page(browser, address):
    """The open page. It must throw no error, break no security policy, and fetch nothing from elsewhere."""
    with browser.new_context(permissions=["microphone"], viewport={"width": 1000, "height": 1000}) as context:
        context.set_default_timeout(PATIENCE * 1000)
        page, faults, fetched = context.new_page(), [], []
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        page.on("request", lambda request: fetched.append(request.url.removeprefix("blob:")))
        page.goto(address)
        expect(page.get_by_role("tablist")).to_be_visible()
        yield page
    assert faults == []
    assert [url for url in fetched if not url.startswith("http://127.0.0.1:")] == []
