"""The viewer as a test sees it: only what a user, a screen reader or a saved figure could tell."""

from pathlib import Path
from urllib.parse import parse_qs, urlsplit
from xml.etree import ElementTree

from playwright.sync_api import expect

AXE = Path(__file__).parents[2] / "frontend" / "node_modules" / "axe-core" / "axe.min.js"
TWO_FRAMES = "() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"
INK = """({ x, y, width, height }) => {
  const canvas = document.querySelector(".graph canvas");
  const corner = canvas.getBoundingClientRect();
  const { data } = canvas.getContext("2d").getImageData(x - corner.x, y - corner.y, width, height);
  return 255 - data.reduce((least, value) => Math.min(least, value), 255);
}"""


class Viewer:
    def __init__(self, page):
        self.page = page
        self.details = page.get_by_role("region", name="Details")
        self.title = self.details.locator(".page-head h2")
        self.name = self.details.locator(".page-head p")

    def open(self, url):
        self.page.goto(url)
        return self.drawn()

    def drawn(self):
        self.page.wait_for_selector("body[data-state=ready]:not([data-analysis=pending])")
        return self.settle()

    def settle(self):
        self.page.evaluate(TWO_FRAMES)
        expect(self.page.locator("[aria-busy=true]")).to_have_count(0)
        self.page.evaluate(TWO_FRAMES)
        return self

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.settle()

    def click(self, x, y, **options):
        self.page.mouse.click(x, y, **options)
        self.settle()

    def row(self, name):
        return self.page.get_by_role("treeitem", name=name).first

    def choose(self, name):
        """Selects a row of the tree, and gives the keys back to the graph."""
        self.row(name).click()
        self.page.locator(".graph").focus()
        self.settle()

    def switch(self, label):
        self.page.get_by_title("View", exact=True).click()
        self.page.get_by_role("menuitemcheckbox", name=label).click()
        self.settle().press("Escape")

    def search(self, text):
        self.page.get_by_role("searchbox").fill(text)
        return self.page.get_by_role("listbox").get_by_role("option")

    @property
    def boxes(self):
        return int(self.page.get_attribute("body", "data-boxes"))

    @property
    def address(self):
        return {key: values[0] for key, values in parse_qs(urlsplit(self.page.url).query, True).items()}

    @property
    def selected(self):
        """Where the selected box is on screen."""
        return self.page.locator(".cursor").bounding_box()

    def ink(self, box):
        """How dark the darkest pixel in a box is, from 0 to 255."""
        return self.page.evaluate(INK, box)

    def figure(self):
        with self.page.expect_download() as download:
            self.page.locator(".graph").press("x")
        return ElementTree.parse(download.value.path()).getroot()

    def texts(self):
        return [text.text for text in self.figure().findall(".//{*}text")]


def stop_time(page):
    """No frame is drawn and no timer runs, until `page.clock` is told to go on."""
    page.clock.install()
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 60)


def centre(box):
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def holds(box, x, y):
    return box["x"] <= x <= box["x"] + box["width"] and box["y"] <= y <= box["y"] + box["height"]


def serious_faults(page):
    page.evaluate(AXE.read_text())
    violations = page.evaluate("axe.run().then((result) => result.violations)")
    return [
        (each["id"], [node["html"] for node in each["nodes"]])
        for each in violations
        if each["impact"] in ("serious", "critical")
    ]
