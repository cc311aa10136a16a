"""Takes docs/report.png from a report: `python -m tests.insight.picture report.html`."""

import sys
from pathlib import Path

from tests.insight.browser import chromium
from tests.support import PROJECT

if __name__ == "__main__":
    with chromium() as browser:
        page = browser.new_page(
            viewport={"width": 1280, "height": 1100}, device_scale_factor=1.5, offline=True
        )
        page.goto(Path(sys.argv[1]).resolve().as_uri())
        rows = page.locator("summary")
        rows.nth(2).click()
        page.mouse.move(0, 0)
        page.locator(".detail").wait_for()
        page.set_viewport_size({"width": 1280, "height": round(rows.nth(5).bounding_box()["y"])})
        page.screenshot(path=PROJECT / "docs/report.png")
