"""Retake docs/images/page.png. Run it with .venv/bin/python; it needs `chromium` and the dev programmes."""

import io
import sys
from pathlib import Path

from PIL import Image
from playwright.sync_api import expect, sync_playwright

sys.path.append(str(Path(__file__).resolve().parent.parent / "tests"))

from support import ROOT, SHARED
from web_support import PATIENCE, launch_chromium, serving

PROGRAMMES = [SHARED / "data" / "dev" / "programmes" / f"programme-{number}.opus" for number in (1, 2)]

with serving() as address, sync_playwright() as playwright:
    page = launch_chromium(playwright).new_page(viewport={"width": 1040, "height": 1400}, device_scale_factor=1.5)
    page.goto(address)
    expect(page.get_by_role("tablist")).to_be_visible(timeout=PATIENCE * 1000)
    page.locator("#recordings [data-part=files]").set_input_files(PROGRAMMES)
    expect(page.get_by_text("Total of 2 recordings")).to_be_visible(timeout=PATIENCE * 1000)
    page.get_by_role("button", name=PROGRAMMES[0].name, exact=True).click()
    page.get_by_role("slider").click(position={"x": 295, "y": 100})
    page.get_by_role("button", name="Zoom in").click()
    page.get_by_role("button", name="Zoom in").click()
    page.get_by_role("heading", name="voxtally").click()  # Takes the pointer and the focus off the controls.
    picture = page.screenshot(
        clip={"x": 0, "y": 0, "width": 1040, "height": page.locator("footer").bounding_box()["y"]}
    )

Image.open(io.BytesIO(picture)).convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=1).save(
    ROOT / "docs" / "images" / "page.png", optimize=True
)
