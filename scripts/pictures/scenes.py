"""One function for each page of the manual, which takes the steps that the page describes."""

from collections.abc import Callable
from urllib.parse import urljoin

import numpy as np
from playwright.sync_api import FloatRect, Page, expect

from scripts.pictures.studio import WIDTH, Studio, choose, click, drawn, fill, press, settle


def readme(studio: Studio) -> None:
    with studio.serving("hf://HuggingFaceTB/SmolLM2-135M-Instruct") as page:
        drawn(page)
        studio.take(page, "language-model")


def tutorial(studio: Studio) -> None:
    with studio.serving() as page:
        expect(page.get_by_role("heading", name="Examples")).to_be_visible()
        studio.take(page, "start-page")
    with studio.serving("llm.onnx") as page:
        drawn(page)
        studio.take(page, "tutorial-first-view")
        choose(page, "self_attn")
        press(page, "f")
        studio.take(page, "tutorial-attention")
        press(page, "Shift+F", "h")
        page.get_by_role("searchbox").fill("down_proj op:MatMul")
        settle(page)
        page.get_by_role("listbox").get_by_role("option").nth(2).click()
        settle(page)
        studio.take(page, "tutorial-search")
        page.get_by_role("searchbox").fill("")
        press(page, "Escape", "h")
        fill(page, {"batch": "1", "sequence": "16", "past": "0"})
        click(page, "Costs")
        studio.take(page, "tutorial-costs")


def what_is_it(studio: Studio) -> None:
    for name in ("residual-cnn", "u-net"):
        with studio.serving(f"{name}.onnx") as page:
            drawn(page)
            studio.take(page, name)


def fit(studio: Studio) -> None:
    with studio.serving("llm-8b.json") as page:
        drawn(page)
        fill(page, {"batch": "1", "sequence": "8192", "Device memory in GiB": "16"})
        studio.take(page, "fit-as-stored", _memory(page))
        page.get_by_label("Weights in").select_option("4 bits")
        studio.take(page, "fit-4-bits", _memory(page))


def quantization(studio: Studio) -> None:
    with studio.serving() as page:
        page.get_by_role("link", name="Before and after int8").click()
        drawn(page)
        studio.take(page, "quantization-changes")
        click(page, "Run both")
        fill(page, {"Relative tolerance": "0.05"})
        _run(page, "Run both")
        studio.take(page, "quantization-culprit")


def nan(studio: Studio) -> None:
    np.savez(studio.work / "padded.npz", input_ids=[[0, 0, 5, 9]], attention_mask=[[0, 0, 1, 1]])
    with studio.serving("llm.onnx") as page:
        drawn(page)
        click(page, "Run")
        with page.expect_file_chooser() as chooser:
            click(page, "Choose inputs…")
        chooser.value.set_files(studio.work / "padded.npz")
        _run(page, "Run")
        studio.take(page, "nan-softmax")


def hosting(studio: Studio) -> None:
    password = "only for a picture"
    with studio.serving("--auth", "--data-dir", "team") as page:
        server = urljoin(page.url, "/")
        fill(page, {"User name": "admin", "Password": password, "Repeat the password": password})
        click(page, "Create the administrator")
        click(page, "admin")
        page.get_by_role("menuitem", name="Settings").click()
        page.get_by_role("link", name="Users").click()
        click(page, "Add a user")
        fill(page, {"User name": "colleague", "Password": password})
        click(page, "Add")
        page.get_by_role("main").get_by_role("link", name="All models").click()
        click(page, "New project")
        fill(page, {"Name": "language"})
        click(page, "Create")
        click(page, "Members")
        fill(page, {"User name": "colleague"})
        page.get_by_label("Role", exact=True).select_option("Editor")
        click(page, "Add")
        studio.take(page, "team-members", page.get_by_role("dialog"))
        token = studio.command("token", "create", "admin", "--data-dir", "team")
        for words in (["llm.onnx"], ["llm-int8.onnx", "--name", "llm.onnx", "--tag", "int8"]):
            studio.command(
                "push", *words, "--project", "language", OPSCOPE_SERVER=server, OPSCOPE_TOKEN=token
            )
        page.reload()
        expect(page.get_by_role("table")).to_be_visible()
        tag = page.get_by_role("navigation", name="Projects and tags").get_by_text("int8").bounding_box()
        assert tag
        studio.take(page, "team-library", {"x": 0, "y": 0, "width": WIDTH, "height": tag["y"] + 44})


def _memory(page: Page) -> FloatRect:
    """The side panel, from the total to the plot."""
    details = page.get_by_role("region", name="Details")
    heading = details.get_by_role("heading", name="Memory")
    heading.evaluate("(element) => element.scrollIntoView()")
    details.evaluate("(element) => element.scrollBy(0, -12)")
    box = details.bounding_box()
    assert box
    return box


def _run(page: Page, label: str) -> None:
    click(page.get_by_role("complementary", name="Run"), label)
    expect(page.get_by_role("button", name="Run again")).to_be_visible()


SCENES: list[Callable[[Studio], None]] = [readme, tutorial, what_is_it, fit, quantization, nan, hosting]
