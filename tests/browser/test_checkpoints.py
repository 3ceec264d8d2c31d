"""A derived graph in the page, and whether it fits."""

import json

from playwright.sync_api import expect

from tests.bench.checkpoints import LLAMA3_70B
from tests.browser.viewer import Viewer


def test_a_configuration_is_marked_as_derived_and_says_whether_it_fits(page, upload):
    Viewer(page).open(upload("config.json", json.dumps(LLAMA3_70B).encode()))
    expect(page.locator("header .provenance")).to_have_text("Derived graph")
    memory = page.get_by_role("region", name="Memory")
    for symbol, size in (("batch", "1"), ("sequence", "8192")):
        memory.get_by_label(symbol).fill(size)
        memory.get_by_label(symbol).press("Enter")
    expect(memory).to_contain_text("2.5 GiB")  # the cache
    memory.get_by_label("Device memory").fill("48")
    expect(memory.get_by_role("status")).to_contain_text("Does not fit")
    memory.get_by_label("Weights in").select_option("4")
    expect(memory.get_by_role("status")).to_contain_text("Fits, with")
