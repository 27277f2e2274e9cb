"""Photograph the page of the demo's night."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from support.bootstrap import ROOT, fail
from support.browser import chromium
from support.night_stand_in import CROWD, SLOW

DESK, PHONE = {"width": 1180, "height": 800}, {"width": 390, "height": 800}
# Each picture's size and theme, and the link in the inbox that leads to it.
PICTURES = {
    "inbox": ({**DESK, "height": 840}, "light", None),
    "run": ({**DESK, "height": 1000}, "dark", CROWD),
    "board": ({**DESK, "height": 600}, "light", "Board"),
    "spend": (DESK, "dark", "Spend"),
    "phone": (PHONE, "light", SLOW),
}
# The demo's HOME is a temporary folder, whose name would only distract.
_SHORTEN = "(spans, home) => spans.forEach((span) => (span.textContent = span.textContent.replaceAll(home, '~')))"


def photograph(url: str, home: Path) -> None:
    (ROOT / "docs/ui").mkdir(exist_ok=True)
    with chromium() as browser:
        for name, (size, theme, link) in PICTURES.items():
            page = browser.new_page(viewport=size, color_scheme=theme, reduced_motion="reduce")
            page.goto(url)
            if link:
                page.goto(url + page.get_by_role("link", name=link).first.get_attribute("href"))
            page.locator(".log span").evaluate_all(_SHORTEN, str(home))
            page.screenshot(path=ROOT / f"docs/ui/{name}.png")
            page.close()
            print(f"Wrote docs/ui/{name}.png")


@contextmanager
def demo_page(folder: Path) -> Iterator[str]:
    """The address of `tools/demo --ui`, which works in a new folder."""
    command = [sys.executable, "-I", ROOT / "tools/support/demo.py", "--ui", "--no-open", "--in", folder]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as demo:
        try:
            url = next((line.strip() for line in demo.stdout if line.startswith("http://")), None)
            yield url or fail("the demo ended before it served its page")
        finally:
            demo.terminate()
            demo.communicate()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary, demo_page(Path(temporary, "demo")) as address:
        photograph(address, Path(temporary, "demo").resolve())
