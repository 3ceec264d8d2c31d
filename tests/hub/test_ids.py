import pytest

from opscope import ReadError
from opscope.hub import ids
from opscope.hub.ids import ModelId


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("hf://a/b", ModelId("a/b")),
        (" a/b.c-1/ ", ModelId("a/b.c-1")),
        ("hf:/a/b@v1/onnx/model v2.onnx", ModelId("a/b", "v1", "onnx/model v2.onnx")),
        ("hf://a/b@refs/pr/3/m.gguf", ModelId("a/b", "refs/pr/3", "m.gguf")),
        ("hf://a/b@feature%2Fx", ModelId("a/b", "feature/x")),
        ("https://huggingface.co/a/b?library=true", ModelId("a/b")),
        ("hf.co/a/b/blob/dev/q4/m%201.gguf", ModelId("a/b", "dev", "q4/m 1.gguf")),
    ],
)
def test_an_id_as_people_type_it(text, expected):
    assert ids.typed(text) == expected == ids.parse(str(expected))


@pytest.mark.parametrize(
    "text",
    [
        "hf://gpt2",
        "hf://../b",
        "hf://a/b/../c",
        "hf://a/b@..",
        "hf://a/b@%2E%2E%2Fx",
        "hf://a/b?x",
        "hf://a--b/c",
        "hf://datasets/a/b",
        "https://hub.example/a/b",
    ],
)
def test_what_could_lead_elsewhere_is_no_id(text):
    with pytest.raises(ReadError, match=r"OWNER/NAME|only models"):
        ids.typed(text)
