"""Notes on a file read in place, which is exported again or renamed."""

import contextlib
import secrets
import shutil

import pytest
from onnx import TensorProto, helper
from sqlalchemy import update

from opscope.library import schema
from tests.access.team import ok
from tests.library.places import MODELS, page
from tests.library.test_notes import comment
from tests.support.server import wait_until


@pytest.fixture(scope="module")
def served(new_place, tmp_path_factory):
    place, folder = new_place("folder"), tmp_path_factory.mktemp("models")
    with place.serving(folder) as client:
        client.place, client.folder = place, folder
        yield client


@pytest.fixture
def path(served):
    return served.folder / f"{secrets.token_hex(4)}.onnx"


def export(path, ops, naming=""):
    nodes = [
        helper.make_node(op, [f"t{at}"], [f"t{at + 1}"], name=naming.format(at))
        for at, op in enumerate(ops.split())
    ]
    ends = [helper.make_tensor_value_info(f"t{at}", TensorProto.FLOAT, [4]) for at in (0, len(nodes))]
    path.write_bytes(helper.make_model(helper.make_graph(nodes, "g", ends[:1], ends[1:])).SerializeToString())


def opened(client, path):
    (model,) = wait_until(lambda: ok(client.get(MODELS, params={"q": path.name}))["items"])
    ok(client.get(page(model, "/overview")))
    return model


def places(client, path):
    found = ok(client.get(page(opened(client, path), "/comments")))
    return [(note["on"]["id"], note["on"].get("op") or note["on"]["name"], note["lost"]) for note in found]


@pytest.mark.parametrize("naming", ["", "n{}"])
def test_a_comment_follows_its_operator_or_says_that_it_is_lost(served, path, naming):
    export(path, "Relu Sigmoid Tanh", naming)
    comment(served, opened(served, path), "o1")
    export(path, "Abs Relu Sigmoid Tanh", naming)
    assert places(served, path) == [("o2", "Sigmoid", False)]
    export(path, "Relu Softmax Tanh", naming)
    assert places(served, path) == [("", "Sigmoid", True)]
    export(path, "Sigmoid Tanh", naming)
    assert places(served, path) == [("o0", "Sigmoid", False)]


def test_a_page_of_an_earlier_export_comments_on_no_other_operator(served, path):
    export(path, "Relu Sigmoid Tanh")
    comments = page(opened(served, path), "/comments")
    body = {"box": "o1", "text": "Why?", "expected": {"name": "", "op": "Sigmoid"}}
    ok(served.post(comments, json=body), 201)
    export(path, "Abs Relu Sigmoid Tanh")
    opened(served, path)  # in another tab
    assert ok(served.post(comments, json=body), 409)["code"] == "file-changed"


def test_a_comment_follows_its_scope(served, path):
    export(path, "Relu Sigmoid Tanh", "block/n{}")
    model = opened(served, path)
    comment(served, model, ok(served.get(page(model, "/details?id=o0")))["ancestors"][-1]["id"])
    for ops in ("Abs Relu Sigmoid Tanh", "Sigmoid Tanh"):
        export(path, ops, "block/n{}")
        assert places(served, path) == [("s1.o0", "block", False)]
    export(path, "Relu Sigmoid Tanh", "other/n{}")
    assert places(served, path) == [("", "block", True)]


@pytest.mark.parametrize(("seen_first", "expected"), [(True, "o2"), (False, "")])
def test_a_comment_of_format_0003_lands_on_no_other_operator(served, path, seen_first, expected):
    export(path, "Relu Sigmoid Tanh")
    made = comment(served, opened(served, path), "o1")
    with contextlib.closing(served.place.database()) as database, database.writing() as connection:
        pin = '{"id":"o1","kind":"op","name":"","op":"Sigmoid"}'
        connection.execute(update(schema.comments).where(schema.comments.c.id == made["id"]).values(pin=pin))
    if seen_first:
        assert places(served, path) == [("o1", "Sigmoid", False)]
    export(path, "Abs Relu Sigmoid Tanh")
    assert places(served, path) == [(expected, "Sigmoid", not expected)]


def test_notes_follow_a_renamed_file_and_not_a_copy(served, path):
    export(path, "Relu Sigmoid Tanh")
    model = opened(served, path)
    comment(served, model, "o1")
    ok(served.post(page(model, "/views"), json={"name": "Kept", "query": ""}), 201)
    twin = shutil.copy2(path, served.folder / "twin.onnx")
    copy = shutil.copyfile(path, served.folder / "copy.onnx")
    assert places(served, twin) == []
    (served.folder / "inner").mkdir()
    renamed = path.rename(served.folder / "inner" / "renamed.onnx")
    assert places(served, copy) == []
    assert places(served, renamed) == [("o1", "Sigmoid", False)]
    assert len(ok(served.get(page(opened(served, renamed), "/views")))) == 1
    renamed.rename(path)
    assert places(served, path) == [("o1", "Sigmoid", False)]
