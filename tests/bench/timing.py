"""Times one viewer, from asking for a model to seeing it drawn.

The viewer's server and a browser tab are started first. The clock runs from navigating to the model's
URL, or from choosing its file on the start page, to the first finished frame that shows the graph.
From the command, only the tab is there first, and it navigates once the server's port is open.
Memory is the sum of RSS over the server and browser processes, so shared pages count more than once.
"""

import http.client
import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import psutil
from playwright.sync_api import Error, Page, sync_playwright
from playwright.sync_api import TimeoutError as PageTimeout

from tests.bench.viewers import HOST, Installation, Viewer, ViewerFactory

SETTLE_SECONDS = 3  # every viewer gets the same pause to finish starting
BROWSER_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--no-proxy-server",
    f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {HOST}",  # nothing but loopback resolves
    "--enable-unsafe-swiftshader",  # software WebGL where there is no GPU
]
_ANY_DETAILS = "`/api/page/models/${document.body.dataset.model}/details?id=g0`"
# Reports through the console because Netron disables the `eval` that Playwright's waits need.
WATCHER = """{
    const timer = setInterval(() => {
        const error = (%(error)s);
        if (!error && !(%(drawn)s)) return;
        clearInterval(timer);
        requestAnimationFrame(() => requestAnimationFrame(() => console.log('outcome:' + (error || ''))));
    }, 20);
}"""
ANALYSIS_REQUEST = """() => {
    const entry = performance.getEntriesByType('resource').find(({name}) => name.includes('/analysis'));
    const [drawn] = performance.getEntriesByName('drawn');
    return {duration: entry.duration, delay: entry.startTime - drawn.startTime};
}"""


@contextmanager
def serving(viewer: Viewer, port: int) -> Iterator[psutil.Process]:
    server = psutil.Popen(viewer.command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        deadline = time.monotonic() + 60
        while True:
            with suppress(ConnectionError), socket.create_connection((HOST, port)):
                break
            if server.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"the server did not start: {viewer.command}")
            time.sleep(0.01)
        if not viewer.from_command:  # a port may be open before its server answers
            with closing(http.client.HTTPConnection(HOST, port, timeout=60)) as connection:
                connection.request("GET", "/robots.txt")
                connection.getresponse().read()
        with _linked(viewer.link, port):
            yield server
    finally:
        with suppress(psutil.Error):
            for process in [*server.children(recursive=True), server]:
                with suppress(psutil.Error):
                    process.kill()
        server.wait()


@contextmanager
def _linked(link: int, port: int) -> Iterator[None]:
    if not link:
        yield
        return
    command = [sys.executable, str(Path(__file__).with_name("link.py")), str(link), str(port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as proxy:
        try:
            proxy.stdout.readline()
            yield
        finally:
            proxy.kill()


@contextmanager
def tab(viewer: Viewer) -> Iterator[tuple[Page, list[psutil.Process]]]:
    """A new browser's only tab, and that browser's main process."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=BROWSER_FLAGS)
        page = browser.new_page(viewport={"width": 1600, "height": 1000})
        page.add_init_script(viewer.setup)
        page.add_init_script(WATCHER % {"error": viewer.error, "drawn": viewer.drawn})
        info = browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
        if viewer.upload:
            page.goto(viewer.url)
        time.sleep(SETTLE_SECONDS)
        yield page, [psutil.Process(process["id"]) for process in info if process["type"] == "browser"]


def memory_mb(roots: list[psutil.Process], heap: bool = False) -> int:
    """With `heap`, without the pages that belong to files, such as libraries and a mapped model."""
    total = 0
    for root in roots:
        with suppress(psutil.Error):
            for process in [root, *root.children(recursive=True)]:
                with suppress(psutil.Error):
                    memory = process.memory_info()
                    total += memory.rss - heap * memory.shared
    return total // 10**6


@contextmanager
def sampling(measure: Callable[[], int], interval: float | None) -> Iterator[list[int]]:
    samples, done = [measure()], threading.Event()

    def sample() -> None:
        while not done.wait(interval):
            samples.append(measure())

    threading.Thread(target=sample, daemon=True).start()
    try:
        yield samples
    finally:
        done.set()
        samples.append(measure())


def show(viewer: Viewer, page: Page, timeout: float, start: float | None = None) -> dict[str, Any]:
    """Ask for the model and wait until it is drawn, refused or out of time."""
    page.set_default_timeout(timeout * 1000)
    start = start or time.perf_counter()
    try:
        with page.expect_console_message(lambda m: m.text.startswith("outcome:")) as seen:
            if viewer.upload:
                page.locator("input[type=file]").first.set_input_files(viewer.upload)
            else:
                page.goto(viewer.url, wait_until="commit")
        if message := " ".join(seen.value.text.removeprefix("outcome:").split()):
            return {"status": "error", "message": message}
    except PageTimeout:
        return {"status": "timeout"}
    except Error as error:
        return {"status": "crash", "message": error.message.splitlines()[0]}
    return {"status": "drawn", "seconds": round(time.perf_counter() - start, 3)}


@contextmanager
def prepared(factory: ViewerFactory, model: Path, opscope: str) -> Iterator[tuple[Viewer, int]]:
    """A viewer with an empty data folder, and its port."""
    with socket.create_server((HOST, 0)) as probe:
        port = probe.getsockname()[1]
    with TemporaryDirectory(prefix="opscope-bench-") as cold:
        yield factory(model.absolute(), port, Installation(opscope, Path(cold))), port


@contextmanager
def opened(factory: ViewerFactory, model: Path, opscope: str, timeout: float) -> Iterator[Page]:
    """A tab that shows the model, with nothing more to come."""
    with prepared(factory, model, opscope) as (viewer, port), serving(viewer, port), tab(viewer) as (page, _):
        if (result := show(viewer, page, timeout))["status"] != "drawn":
            raise RuntimeError(f"{model.name} was not drawn: {result}")
        if viewer.analysed:
            page.wait_for_function(f"() => {viewer.analysed}")
        time.sleep(SETTLE_SECONDS)
        yield page


@contextmanager
def _both(
    viewer: Viewer, port: int
) -> Iterator[tuple[psutil.Process, Page, list[psutil.Process], float | None]]:
    """The server, the tab, its browser, and when the clock started if it has."""
    if viewer.from_command:
        with tab(viewer) as (page, browser):
            start = time.perf_counter()
            with serving(viewer, port) as server:
                yield server, page, browser, start
    else:
        with serving(viewer, port) as server, tab(viewer) as (page, browser):
            yield server, page, browser, None


def measure(
    factory: ViewerFactory, model: Path, opscope: str, timeout: float, screenshot: Path | None
) -> dict[str, Any]:
    load = round(os.getloadavg()[0], 2)
    with prepared(factory, model, opscope) as (viewer, port):
        if viewer.warm:
            with serving(viewer, port), tab(viewer) as (page, _):
                if show(viewer, page, timeout)["status"] == "drawn":  # which is before its bundle is stored
                    page.evaluate(f"async () => (await fetch({_ANY_DETAILS})).status")
        with _both(viewer, port) as (server, page, browser, start):
            # Sampling takes a part of the cores that a start needs, so those runs are measured at their ends.
            interval = None if viewer.from_command else 0.1
            with (
                sampling(lambda: memory_mb([server, *browser]), interval) as samples,
                sampling(lambda: memory_mb([server], heap=True), interval) as heaps,
            ):
                result = show(viewer, page, timeout, start)
            if viewer.analysed and result["status"] == "drawn":
                result |= _analysis(viewer, page)
            if screenshot and result["status"] in ("drawn", "error"):
                page.screenshot(path=screenshot)
    return result | {"peak_rss_mb": max(samples), "server_heap_mb": max(heaps), "load": load}


def _analysis(viewer: Viewer, page: Page) -> dict[str, float]:
    """How long the server takes over it, and how long after the first view it is asked."""
    try:
        page.wait_for_function(f"() => {viewer.analysed}", polling=100)
    except PageTimeout:
        return {}
    entry = page.evaluate(ANALYSIS_REQUEST)
    return {
        "analysis_seconds": round(entry["duration"] / 1000, 3),
        "analysis_delay_ms": round(entry["delay"]),
    }
