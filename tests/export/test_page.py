"""An exported page works out its answers from columns. They must be the server's."""

import json
import subprocess
from pathlib import Path
from random import Random

import msgspec
import pytest
import quickjs

import opscope
from opscope import analysis, bundle, structure
from opscope.export import embedded, parts
from opscope.static_folder import STATIC
from tests.bench import synthetic
from tests.bundle.models import Sketch, random_model
from tests.export.exporting import saved

FRONTEND = Path(__file__).parents[2] / "frontend"
ASK = """
var answers;
function ask(data, questions) {
  const source = page.embeddedSource(Promise.resolve(JSON.parse(data)), () => ({absent: "absent"}));
  const asked = JSON.parse(questions).map(([method, ...given]) => source[method](...given).catch(String));
  Promise.all(asked).then((all) => { answers = JSON.stringify(all); });
}
"""


@pytest.fixture(scope="module")
def script():
    command = ["node_modules/.bin/rolldown", "src/source/embedded.ts", "--format", "iife", "--name", "page"]
    return subprocess.check_output([*command, "--log-level", "silent"], cwd=FRONTEND, text=True) + ASK


class Page:
    def __init__(self, script, folder, model, scope=None, hide=None, dims=None):
        built = structure.build(model)
        opened = bundle.in_memory(model, built)
        opened.write_overlay(analysis.run(model, built, dims), folder / "overlay")
        overlay = opened.overlay(folder / "overlay")
        self.script, self.model = script, model
        self.server = opened.projection("full", hide).analysed(overlay)
        self.part = parts.find(model, built.full, scope)
        self.data = embedded.collect(opened, self.server, overlay.summary, model, self.part)

    def ask(self, questions):
        context = quickjs.Context()
        context.eval(self.script)
        context.get("ask")(msgspec.json.encode(self.data).decode(), json.dumps(questions))
        while context.execute_pending_job():
            pass
        return json.loads(context.get("answers"))

    def check(self):
        """Opens everything, and asks for the details of each box, row and node of the part."""
        views, todo = [], [self.part.id]
        for id in todo:
            views += self.server.scopes([id])
            todo += [box["id"] for box in views[-1]["boxes"] if box["openable"]]
        assert self.ask([["scopes", todo]])[0] == plain(views)

        ids = [box["id"] for view in views for box in view["boxes"]]
        ids += [opscope.ir.node_id(self.model.nodes[node]) for node in self.part.nodes()]
        for id, found in zip(ids, self.ask([["details", {"id": id}] for id in ids]), strict=True):
            expected = plain(self.server.details(id))
            found.pop("documentation", None)
            # A page shows what is hidden, or lies outside the part, as the nearest box around it.
            if expected["hidden_by"] or found["drawn_as"] != expected["drawn_as"]:
                assert expected["drawn_as"] not in [box["id"] for view in views for box in view["boxes"]]
                expected |= {
                    "hidden_by": None,
                    "drawn_as": found["drawn_as"],
                    "ancestors": found["ancestors"],
                }
            assert found == expected


def plain(value):
    return json.loads(msgspec.json.encode(value))


@pytest.mark.parametrize("seed", range(20))
def test_random_graphs_with_calls_cycles_and_findings(script, tmp_path, seed):
    Page(script, tmp_path, random_model(Random(seed)), hide=["plumbing", "shape"] * (seed % 2)).check()


@pytest.mark.parametrize("path", sorted((STATIC / "examples").glob("*.onnx")), ids=lambda path: path.name)
def test_the_examples(script, tmp_path, path):
    Page(script, tmp_path, opscope.load(path)._model).check()


def test_long_lists_of_operands_and_readers_are_cut_alike(script, tmp_path):
    sketch = Sketch()
    sketch.input("x")
    names = [f"many/step{number}" for number in range(210)]
    for name in names:
        sketch.op(name, "Relu", "x")
    sketch.op("end/sum", "Sum", " ".join(names))
    sketch.op("end/act", "Tanh", "end/sum")
    sketch.output("y", "end/act")
    Page(script, tmp_path, sketch.model).check()


def test_a_scope_holds_only_itself_and_the_way_to_it(script, tmp_path):
    model = opscope.load(saved(synthetic.transformer(3), tmp_path))._model
    page = Page(script, tmp_path, model, scope="layers.1/attn")
    page.check()
    text = msgspec.json.encode(page.data)
    assert b"layers.1/attn/Softmax" in text
    assert b"layers.2/attn/Softmax" not in text


def test_a_scope_does_not_describe_the_rest_of_the_model(script, tmp_path):
    model = opscope.load(STATIC / "examples/transformer.onnx")._model
    dims = {"batch": 1, "tokens": 8}
    (tmp_path / "whole").mkdir()
    whole = Page(script, tmp_path / "whole", model, dims=dims).data
    part = Page(script, tmp_path, model, scope="layers.1/attention", dims=dims).data
    assert whole["overview"]["architecture"]
    assert not part["overview"]["architecture"]
    assert part["analysis"]["totals"] == whole["analysis"]["totals"]
    assert whole["analysis"]["memory"]["curve"]
    assert part["analysis"]["memory"]["curve"] == part["analysis"]["memory"]["peak_tensors"] == []
    assert b"hidden width" in msgspec.json.encode(whole)
    assert b"hidden width" not in msgspec.json.encode(part)
    assert b"heads" in msgspec.json.encode(part)


def test_more_layers_add_no_answers_to_write_out(script, tmp_path):
    def written(layers):
        model = opscope.load(saved(synthetic.transformer(layers), tmp_path))._model
        page = Page(script, tmp_path, model)
        page.check()
        return [len(page.data[name]) for name in ("forms", "entries", "scopes")]

    assert written(4) == written(8)
