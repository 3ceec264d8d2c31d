"""The first view of today's models, as a window of 1440 by 900 would show it."""

import re
from xml.etree import ElementTree

import pytest

import opscope

CANVAS = (1080 - 52, 856)  # beside the panel and the tools, under the bar
MARGINS = 48  # which a figure has and the page does not
MODELS = "llama_kv gemma3 mixtral unet unet_ts detr swin convnext vit_qdq whisper qwen3_stripped smollm2_int4"


@pytest.mark.parametrize("name", MODELS.split())
def test_all_of_it_is_in_view_with_text_of_ten_pixels_and_shapes(corpus, name):
    root = ElementTree.fromstring(opscope.load(corpus.parent / "zoo" / "exports" / f"{name}.onnx").figure())
    width, height = (int(root.get(side)) - MARGINS for side in ("width", "height"))
    zoom = min(CANVAS[0] / width, CANVAS[1] / height)
    texts = root.findall(".//{*}text")
    assert zoom * min(float(text.get("font-size")) for text in texts) >= 10
    assert sum(bool(re.match(r"\w+×\w+×", text.text or "")) for text in texts) >= 8
    assert "model" not in [text.text for text in texts]
