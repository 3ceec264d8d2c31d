"""Times what a person does once a model is open. Clocks run in the page, from input to finished frame."""

import gzip
import random
import time
from statistics import median, quantiles

from playwright.sync_api import Page

from tests.bench import models, viewers
from tests.bench.targets import Target, ratio
from tests.bench.timing import measure, opened

TOGGLES = 20
QUERIES = [
    *("softmax", "gate_proj", "layers.37/moe/experts.90", "nothing like it", "op:Softmax", "op:MatMul attn"),
    *(
        "scope:layers.12 op:Add",
        "attr:perm",
        "dtype:float32",
        "shape:1,16,8",
        "MatMul > Add > Sigmoid",
        "Mul",
    ),
    *("weight", "experts.127", "norm", "router", "op:Gather", "Transpose > MatMul", "down_proj/Add", "e"),
]
# Resolves once `changed()` differs from what it was, and the frame that shows it has been produced.
STOPWATCH = """() => {
    const changed = () => %(expression)s;
    window.timed = new Promise((done) => addEventListener('%(event)s', ({timeStamp}) => {
        const before = changed();
        const observer = new MutationObserver(() => {
            if (changed() === before || changed() === null) return;
            observer.disconnect();
            const afterFrame = () => setTimeout(() => done(performance.now() - timeStamp));
            %(painted)s ? afterFrame() : requestAnimationFrame(afterFrame);
        });
        const everything = {subtree: true, attributes: true, childList: true, characterData: true};
        observer.observe(document.body, everything);
    }, {once: true, capture: true}));
}"""
NEW_PICTURE = STOPWATCH % {"event": "keydown", "expression": "document.body.dataset.boxes", "painted": "true"}
NEW_RESULTS = STOPWATCH % {
    "event": "input",
    "expression": "document.querySelector('.summary[role=status][aria-busy=false]')?.textContent || null",
    "painted": "false",
}
# One wheel event a frame: in from the whole picture to readable boxes, along it, and out again.
GESTURES = """async () => {
    const canvas = document.querySelector('.graph canvas');
    const {x, y, width, height} = canvas.getBoundingClientRect();
    const at = {clientX: x + width / 2, clientY: y + height / 2, bubbles: true, cancelable: true};
    const frames = [];
    const turn = async (count, wheel) => {
        for (let last = await new Promise(requestAnimationFrame); count--; ) {
            canvas.dispatchEvent(new WheelEvent('wheel', {...at, ...wheel}));
            const now = await new Promise(requestAnimationFrame);
            frames.push(now - last);
            last = now;
        }
    };
    const rest = () => new Promise((done) => setTimeout(done, 600));
    for (const zoom of [-6, 6]) {
        for (let stage = 0; stage < 5; stage++) {
            await turn(24, {ctrlKey: true, deltaY: zoom});
            await turn(40, {shiftKey: true, deltaY: stage % 2 ? 25 : -25});
            await rest();
        }
    }
    return frames;
}"""
# Model Explorer lays out in a worker, and draws what the worker answers.
EXPLORER_STOPWATCH = """() => {
    window.timed = new Promise((done) => addEventListener('dblclick', ({timeStamp}) => {
        window.onLayout = () => {
            window.drawnWith = null;
            const timer = setInterval(() => {
                if (!(%s)) return;
                clearInterval(timer);
                done(performance.now() - timeStamp);
            }, 5);
        };
    }, {once: true, capture: true}));
}"""


def run(opscope: str, runs: int, timeout: float) -> list[Target]:
    small, medium, large = map(models.obtain, ("scoped-1k", "scoped-10k", "scoped-100k"))
    with opened(viewers.opscope, large, opscope, timeout) as page:
        weight = _page_weight(page)
        opens, closes = _toggle_scopes(page)
        searches = [_search(page, query) for query in QUERIES]
    ours, theirs, netron, unrolls, frames = [], [], [], [], []
    for _ in range(runs):
        with opened(viewers.opscope, small, opscope, timeout) as page:
            ours.append(_open_layers(page))
        with opened(viewers.model_explorer, small, opscope, timeout) as page:
            theirs.append(_open_in_explorer(page))
        netron.append(measure(viewers.netron, small, opscope, timeout, None).get("seconds"))
        with opened(viewers.opscope, medium, opscope, timeout) as page:
            unrolls.append(_press(page, "R") / 1000)
            page.keyboard.press("0")
            time.sleep(1)
            frames += page.evaluate(GESTURES)
    sooner = ratio(median(theirs), median(ours))
    unrolled = ratio(median(unrolls), all(netron) and median(netron))
    return [
        Target("Open a scope of scoped-100k: 95th percentile", _slow(opens), "≤", 100, " ms"),
        Target("Close one: 95th percentile", _slow(closes), "≤", 100, " ms"),
        Target("Search scoped-100k: 95th percentile", _slow(searches), "≤", 100, " ms"),
        Target("Show the 30 layers of scoped-1k: Model Explorer ÷ Opscope", sooner, "≥", 20),
        Target("Open all of scoped-10k ÷ Netron's first view of scoped-1k", unrolled, "≤", 1),
        Target("Pan and zoom there: median frame", median(frames), "≤", 17, " ms"),
        Target("Pan and zoom there: 95th percentile", _slow(frames), "≤", 33, " ms"),
        Target("The viewer's page, scripts, styles and fonts, gzipped", weight / 1000, "≤", 200, " KB"),
    ]


def _slow(samples: list[float]) -> float:
    return quantiles(samples, n=20, method="inclusive")[-1]


def _timed(page: Page) -> float:
    milliseconds = page.evaluate(
        "() => Promise.race([timed, new Promise((_, fail) => setTimeout(fail, 6e4))])"
    )
    time.sleep(0.5)  # for the animation to end
    return milliseconds


def _press(page: Page, key: str) -> float:
    page.locator(".graph").focus()
    page.evaluate(NEW_PICTURE)
    page.keyboard.press(key)
    return _timed(page)


def _toggle_scopes(page: Page) -> tuple[list[float], list[float]]:
    """Opens and closes scopes that it has not opened yet. Some stay open, to reach deeper ones."""
    _open_layers(page)
    choices, opens, closes, seen = random.Random(0), [], [], set()
    while len(opens) < TOGGLES:
        closed = page.locator("[role=treeitem][aria-expanded=false]")
        names = closed.evaluate_all("(rows) => rows.map((row) => row.id + row.title)")
        # A scope of one operator opens to as many boxes as before, which the stopwatch would miss.
        counts = [text.split()[-1] for text in closed.all_inner_texts()]
        number = choices.choice(
            [at for at, name in enumerate(names) if name not in seen and counts[at] != "1"]
        )
        seen.add(names[number])
        closed.nth(number).click()
        time.sleep(0.5)
        opens.append(_press(page, "Enter"))
        closes.append(_press(page, "Enter"))
        if choices.random() < 0.5:
            _press(page, "Enter")
    return opens, closes


def _search(page: Page, query: str) -> float:
    page.get_by_role("searchbox").fill("")
    time.sleep(0.5)  # from clicking the box to typing
    page.evaluate(NEW_RESULTS)
    page.get_by_role("searchbox").fill(query)
    return _timed(page)


def _open_layers(page: Page) -> float:
    """From one closed stack to its layers, each a box: what Model Explorer's first opening shows."""
    page.locator("[role=treeitem]", has_text="layers").first.click()
    time.sleep(0.5)
    _press(page, "O")
    return _press(page, "r")


def _open_in_explorer(page: Page) -> float:
    canvas = page.locator("webgl-renderer canvas").first
    canvas.click()  # its one closed box lies in the middle
    time.sleep(2)
    page.evaluate(EXPLORER_STOPWATCH % viewers.EXPLORER_DRAWN)
    canvas.dblclick()
    return _timed(page)


def _page_weight(page: Page) -> int:
    loaded = page.evaluate("() => performance.getEntriesByType('resource').map(({name}) => name)")
    urls = [page.url, *(url for url in loaded if "/api/" not in url)]
    return sum(len(gzip.compress(page.request.get(url).body())) for url in urls)
