"""`opscope diff`."""

import json
import subprocess
import sys

import onnx
import pytest
from markdown_it import MarkdownIt

from tests.diff import nets
from tests.diff.nets import convnet, saved


@pytest.fixture
def pair(tmp_path):
    return saved(tmp_path, convnet(), nets.edited())


def test_equal_models_end_with_0(run, pair):
    status, output, _ = run("diff", pair[0], pair[0])
    assert (status, output.splitlines()[2:]) == (0, ["No difference."])


def test_text_has_each_edit_and_what_follows_from_it(run, pair):
    status, output, errors = run("diff", *pair)
    assert (status, errors) == (1, "")
    assert output.splitlines()[-1].startswith("Weights moved by ")
    assert output.splitlines()[2:-2] == [
        "1 added, 1 removed, 1 changed.",
        "",
        "+ Tanh added",
        "    Tanh /block.1/Tanh: added",
        "      so Relu /block.1/Relu: input X /block.1/first/Conv → /block.1/Tanh",
        "- Relu removed",
        "    Relu /block.2/Relu: removed",
        "      so Conv /block.2/second/Conv: input X /block.2/Relu → /block.2/first/Conv",
        "! Softmax: axis 1 → -1",
        "    Softmax /head/Softmax: attribute axis 1 → -1",
        "# Weight values changed",
        "    stem.weight: by up to 0.5",
    ]


def test_renames_alone_are_a_difference(run, tmp_path):
    status, output, _ = run("diff", *saved(tmp_path, convnet(), nets.unnamed(convnet())))
    assert (status, output.splitlines()[2]) == (1, "No structural change.")


def test_unread_weights_end_with_3_unless_structure_alone_is_asked_for(run, tmp_path):
    path = tmp_path / "a.onnx"
    onnx.save(convnet(), path, save_as_external_data=True, location="weights.bin")
    (tmp_path / "weights.bin").unlink()
    status, output, _ = run("diff", path, path)
    assert (status, output.splitlines()[2].partition(":")[0]) == (3, "Unknown")
    document = json.loads(run("diff", path, path, "--json")[1])
    assert (document["different"], document["uncompared"][0]["count"]) == (None, 6)
    status, output, _ = run("diff", path, path, "--structure-only")
    assert (status, "No difference" in output) == (0, False)


def test_structure_alone_leaves_out_names_and_weights_and_nothing_else(run, pair, tmp_path):
    assert run("diff", *pair, "--structure-only")[0] == 1
    retrained = nets.unnamed(nets.set_weight(convnet(), "stem.weight", lambda values: values + 1))
    assert run("diff", *saved(tmp_path, convnet(), retrained), "--structure-only")[0] == 0


def test_json_is_what_python_gives(run, pair):
    status, output, _ = run("diff", *pair, "--json")
    assert (status, json.loads(output)) == (1, nets.diff_of(*pair))


def test_macs_need_a_size_for_each_symbol(run, tmp_path):
    paths = saved(tmp_path, convnet(1, batch="n"), convnet(2, batch="n"))
    assert "needs --dim" in run("diff", *paths)[1]
    assert f"(+{3 * 2 * 8 * 8 * 9 * 16 * 16:,})" in run("diff", *paths, "--dim", "n=3")[1]


def test_names_stay_text(run, tmp_path):
    scope = "`|<img src=x>``` @someone\x1b[2J\n# title"
    after = nets.set_weight(convnet(), "head.weight", lambda old: old[:, :5])
    for node in after.graph.node:
        node.name = node.name.replace("head", scope)
    paths = saved(tmp_path, convnet(), after)
    assert "\x1b" not in run("diff", *paths)[1]
    tokens = MarkdownIt("commonmark").enable("table").parse(run("diff", *paths, "--markdown")[1])
    tokens += [child for token in tokens for child in token.children or ()]
    holders = {token.type for token in tokens if "someone" in token.content or "<img" in token.content}
    assert holders - {"inline"} == {"fence", "code_inline"}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["absent.onnx"], "absent.onnx"),
        (["junk.onnx"], "junk.onnx"),
        (["b.onnx", "--json", "--markdown"], "either --json or --markdown"),
        (["b.onnx", "--dim", "typo=1"], "--dim typo"),
    ],
)
def test_trouble_ends_with_2_and_one_line(run, pair, monkeypatch, arguments, cause):
    monkeypatch.chdir(pair[0].parent)
    pair[0].with_name("junk.onnx").write_bytes(b"\xff" * 100)
    status, output, errors = run("diff", "a.onnx", *arguments)
    assert (status, output, errors.count("\n")) == (2, "", 1)
    assert cause in errors


@pytest.mark.parametrize("module", ["opscope.web.app", "opscope.pipeline.jobs"])
def test_servers_and_workers_start_without_importing_the_matcher(module):
    code = f"import sys, {module}; print('opscope.analysis.diff' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
