"""Servers, a browser and a camera for the manual's pictures."""

import contextlib
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from playwright.sync_api import Browser, FloatRect, Locator, Page, expect

WIDTH, HEIGHT = 1280, 720
_SHARPNESS = 1.5
_TWO_FRAMES = "() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"
_WITHOUT_TIPS = "localStorage.setItem('opscope.guide', '99')"


@dataclass
class Studio:
    browser: Browser
    work: Path  # holds the examples
    pictures: Path
    theme: Literal["light", "dark"]

    def command(self, *words: str, **variables: str) -> str:
        return subprocess.run(
            [sys.executable, "-m", "opscope", *words],
            cwd=self.work,
            env=self._environment() | variables,
            stdout=subprocess.PIPE,
            text=True,
            check=True,
        ).stdout.strip()

    @contextlib.contextmanager
    def serving(self, *words: str) -> Iterator[Page]:
        """A page at the last address that the server prints: with `--auth`, its set-up link."""
        command = [sys.executable, "-m", "opscope", "serve", "--no-browser", "--port", "0", *words]
        with subprocess.Popen(
            command, cwd=self.work, env=self._environment(), stdout=subprocess.PIPE, text=True
        ) as server:
            try:
                assert server.stdout
                lines = [server.stdout.readline() for _ in range(1 + ("--auth" in words))]
                if not (address := re.search(r"http://\S+", lines[-1])):
                    sys.exit(f"opscope serve {' '.join(words)} did not start")
                with self.browser.new_context(
                    viewport={"width": WIDTH, "height": HEIGHT},
                    device_scale_factor=_SHARPNESS,
                    color_scheme=self.theme,
                    reduced_motion="reduce",
                    locale="en-US",
                ) as context:
                    context.add_init_script(_WITHOUT_TIPS)
                    page = context.new_page()
                    page.goto(address[0])
                    yield page
            finally:
                server.terminate()

    def take(self, page: Page, name: str, part: Locator | FloatRect | None = None) -> None:
        page.mouse.move(0, 0)
        settle(page)
        clip = part.bounding_box() if isinstance(part, Locator) else part
        shrink = ["pngquant", "--nofs", "--speed", "1", "--strip", "-"]
        shrunk = subprocess.run(shrink, input=page.screenshot(clip=clip), stdout=subprocess.PIPE, check=True)
        (self.pictures / f"{name}.png").write_bytes(shrunk.stdout)
        print(f"{name}.png: {len(shrunk.stdout) // 1000} kB")

    def _environment(self) -> dict[str, str]:
        """The library of whoever takes the pictures stays out of them."""
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("OPSCOPE_")}
        return inherited | {"OPSCOPE_DATA_DIR": str(self.work / "data"), "OPSCOPE_LOG_LEVEL": "warning"}


def settle(page: Page) -> None:
    page.wait_for_timeout(500)  # for what the page starts after a pause in typing
    expect(page.locator("[aria-busy=true], body[data-analysis=pending]")).to_have_count(0)
    page.evaluate(_TWO_FRAMES)


def drawn(page: Page) -> None:
    page.wait_for_selector("body[data-state=ready]")
    settle(page)


def click(within: Page | Locator, name: str) -> None:
    within.get_by_role("button", name=name, exact=True).last.click()


def fill(page: Page, fields: dict[str, str]) -> None:
    for label, text in fields.items():
        field = page.get_by_label(label, exact=True).last
        field.fill(text)
        field.blur()
        settle(page)


def press(page: Page, *keys: str) -> None:
    for key in keys:
        page.locator(".graph").press(key)
        settle(page)


def choose(page: Page, row: str) -> None:
    """Selects a row of the side panel's tree."""
    page.get_by_role("treeitem", name=row).first.click()
    settle(page)
