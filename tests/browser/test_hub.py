"""From two ids on the start page to their comparison."""

import numpy as np
from playwright.sync_api import expect

from tests.browser.viewer import Viewer, serious_faults
from tests.formats import gguf_samples as samples
from tests.support.hub import running_hub
from tests.support.server import running_server


def test_a_base_model_and_its_tuned_copy_by_their_ids(page, tmp_path):
    keys, base = samples.llama(layers=4, vocabulary=1000)
    tuned = base | {name: each * np.float32(1.5) for name, each in base.items() if "embd" in name}
    with running_hub() as hub:
        hub.publish("team/base", {"model.gguf": samples.gguf(keys, base)})
        hub.publish("team/tuned", {"model.gguf": samples.gguf(keys, tuned)})
        with running_server(tmp_path / "data", "--workers", "1", env=hub.environment(tmp_path)) as url:

            def enter(id):
                page.goto(url)
                page.get_by_label("Hugging Face id").fill(id)
                page.keyboard.press("Enter")

            enter("team/absent")
            expect(page.get_by_role("alert")).to_contain_text("has no such model")
            ids = []
            for name in ("base", "tuned"):
                enter(f"team/{name}")
                page.wait_for_url("**/models/*")
                ids.append(page.url.partition("?")[0].rpartition("/")[2])

            viewer = Viewer(page).open(f"{url}/compare/{ids[0]}/{ids[1]}")
            switch = page.get_by_label("Colour by how far they moved")
            expect(switch).to_be_checked()
            expect(page.get_by_text("> 40%")).to_be_visible()
            assert {"50%", "0%"} <= set(viewer.texts()) and not serious_faults(page)
            switch.uncheck()
            page.wait_for_url("**color=edits*")
            assert "50%" not in viewer.texts()
