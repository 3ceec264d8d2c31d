"""Refusals are plain sentences, and the page can say them in Chinese."""

import ast
import re
from pathlib import Path

import pytest

import opscope
from opscope.library import errors, hub_access  # noqa: F401 it has refusals of its own
from opscope.library.access import users
from opscope.web.assets import example_cards
from tests.support.uploads import chain_bytes, detail, stored

TEXTS = Path(__file__).parents[2] / "frontend" / "src" / "ui" / "text"


@pytest.mark.parametrize(
    ("body", "sentence"),
    [
        ({"tags": ["x" * 65]}, "Each of the tags can have at most 64 characters. Shorten it."),
        ({"add_tags": [str(tag) for tag in range(40)]}, "There can be at most 32 tags. Remove some."),
        ({"name": "  "}, "The name cannot be blank. Fill it in."),
        ({"name": "a\tb"}, "The name must be one line, without tabs."),
        ({"description": "x" * 4001}, "The description can have at most 4,000 characters. Shorten it."),
        ({"description": 1}, "The description is not valid: input should be a valid string."),
        ({"box": "o0", "text": "x" * 4001}, "The comment can have at most 4,000 characters. Shorten it."),
        ({"text": "Where?"}, "`box` is missing. Add it."),
    ],
)
def test_a_field_that_is_refused_is_named_in_a_sentence(client, body, sentence):
    model = stored(client, ("net.onnx", chain_bytes()))
    comments = f"{model.replace('/v1/', '/page/')}/comments"
    answer = client.post(comments, json=body) if "text" in body else client.patch(model, json=body)
    assert detail(answer, 422) == sentence


def codes():
    """Each refusal's code, with the names of its values."""
    kinds = {kind.__name__ for kind in errors.Refusal.__subclasses__()} | {"__init__"}
    package = Path(opscope.__file__).parent
    for path in [*package.glob("library/**/*.py"), *package.glob("web/**/*.py")]:
        for call in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(call, ast.Call) and ast.unparse(call.func).rpartition(".")[2] in kinds:
                last = len(call.args) > 1 and getattr(call.args[-1], "value", None)
                if isinstance(last, str) and re.fullmatch("[a-z-]+", last):
                    yield last, {keyword.arg for keyword in call.keywords}
    yield users.DISABLED[1], set()
    for refusal in (errors.AbsentWeights("net", why) for why in errors.ABSENCES):
        yield refusal.code, set(refusal.values)


def test_every_code_and_example_has_its_chinese():
    table = (TEXTS / "refusals.ts").read_text(encoding="utf-8")
    found = re.findall(r'^  "?([a-z-]+)"?: \((.*?)\) =>', table, re.MULTILINE)
    translated = {code: set(re.findall(r"\w+", values)) for code, values in found}
    assert {code for code, _ in codes()} == translated.keys()
    assert [code for code, values in codes() if values != translated[code]] == []
    library = (TEXTS / "library.ts").read_text(encoding="utf-8")
    assert [example.id for example in example_cards() if f'"{example.id}"' not in library] == []
