import json
import zipfile

import pytest

from opscope import formats
from opscope.formats.pt2 import symbols
from opscope.ir import Call, ReadError, TensorType
from opscope.loading import find_models
from tests.formats import json_samples as samples
from tests.formats.json_samples import BATCH, archive, exported, graph, meta, program, pt2
from tests.support.mutation import assert_survives_mutation
from tests.support.reading import AS_SAVED, codes, document, names, node, read, refusal, saved, sources


def one_node(tmp_path, target, **arguments):
    main = graph("xm", [samples.node(target, "y", input="x", **arguments)], "y")
    return read(tmp_path, pt2(program(main)))


def test_parameters_are_weights_under_their_module_names(tmp_path):
    model = read(tmp_path, pt2(exported()))
    assert (names(model, "weight"), names(model, "input")) == (
        ["blocks.0.fc.weight", "head.weight"],
        ["x", "p"],
    )
    assert sources(model, node(model, "h")) == [("x", 0), ("blocks.0.fc.weight", 0)]
    assert node(model, "x").outputs[0].type == TensorType("float32", ("s0", 4))


def test_tied_parameters_count_once(tmp_path):
    payload = {"path_name": "weight_0", "tensor_meta": meta(4, 4)}
    tied = pt2(exported(), dict.fromkeys(["blocks.0.fc.weight", "head.weight"], payload))
    assert document(tmp_path, pt2(exported()))["totals"]["params"] == 32
    assert document(tmp_path, tied)["totals"]["params"] == 16


def test_each_call_of_a_module_is_a_scope(tmp_path):
    model = read(tmp_path, pt2(exported()))
    assert [node(model, name).path for name in "hiv"] == [
        ("blocks", "blocks.0", "fc"),
        ("blocks", "blocks.0", "fc@1"),
        (),
    ]
    assert model.scope_types["blocks", "blocks.0"] == "Block"


def test_a_slice_of_a_module_list_is_not_a_name(tmp_path):
    main = graph(
        "x", [samples.node("aten.relu.default", "y", "k,layers.slice(None, 2, None).0,my.Layer")], "y"
    )
    assert node(read(tmp_path, pt2(program(main))), "y").path == ("layers.0",)


def test_a_symbolic_size_is_an_edge_and_an_attribute(tmp_path):
    model = read(tmp_path, pt2(exported()))
    assert sources(model, node(model, "v")) == [("i", 0), ("n", 0)]
    assert node(model, "v").attributes == {"size": ["s0", -1]}


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        (f"Add(Mul(Integer(2), {BATCH}), Integer(-1))", "2 * s0 - 1"),
        (f"FloorDiv(Add({BATCH}, Integer(1)), Integer(2))", "(s0 + 1) // 2"),
        (f"Max(Integer(1), {BATCH})", "Max(1, s0)"),
        ("Integer(3)", 3),
        ("4*s1", "4 * s1"),
        ("Add(", None),
    ],
)
def test_sizes_read_as_one_would_write_them(written, shown):
    assert symbols.size({"as_expr": {"expr_str": written}}) == shown


def test_other_arguments_are_plain_values(tmp_path):
    arguments = {
        "dtype": {"as_scalar_type": 13},
        "device": {"as_device": {"type": "cuda", "index": 1}},
        "value": {"as_float": float("-inf")},
        "end": {"as_int": 2**63 - 1},
        "later": {"as_kind_to_come": [1]},
    }
    expected = {
        "dtype": "bfloat16",
        "device": "cuda:1",
        "value": "-Infinity",
        "end": str(2**63 - 1),
        "later": [1],
    }
    assert node(one_node(tmp_path, "aten.to.dtype", **arguments), "y").attributes == expected


def test_an_omitted_weight_keeps_its_slot(tmp_path):
    none = {"as_none": True}
    model = one_node(tmp_path, "aten.batch_norm.default", weight=none, bias=none, running_mean="m")
    assert sources(model, node(model, "y")) == [("x", 0), None, None, ("m", 0)]


def test_branches_are_calls(tmp_path):
    model = read(tmp_path, pt2(exported()))
    assert node(model, "y").calls == (Call("then_branch", 1, 1, 0), Call("else_branch", 2, 1, 0))
    assert node(model, "b", "no").op == "torch.ops.aten.cos.default"


def test_an_unknown_operand_is_a_finding(tmp_path):
    assert codes(one_node(tmp_path, "aten.add.Tensor", other="lost")) == ["dangling-input"]


def test_the_older_archive_and_a_zip_around_one_open(tmp_path):
    older = archive({"serialized_exported_program.json": exported(), "version": b"8.2"}, zipfile.ZIP_DEFLATED)
    for content in (older, archive({"models/net.pt2": pt2(exported())})):
        assert names(read(tmp_path, content), "op") == ["n", "h", "i", "v", "y"]


@pytest.mark.parametrize("change", AS_SAVED)
def test_its_json_opens_alone_however_it_was_saved(change, tmp_path):
    model = read(tmp_path, AS_SAVED[change](json.dumps(exported(), indent=1)))
    assert (model.format, names(model, "op")) == ("pt2", ["n", "h", "i", "v", "y"])


def test_a_zip_of_a_project_with_a_weights_folder_is_not_taken_for_one(tmp_path):
    content = archive({"mine/data/weights/model.pt": b"\x80\x02}", "mine/net.pt2": pt2(exported())})
    assert read(tmp_path, content).metadata["File"] == "mine/net.pt2"


def test_weights_do_not_count_as_unpacked_members(tmp_path):
    members = {f"net/data/weights/weight_{number}": b"" for number in range(9)}
    content = archive(members | {"net/models/model.json": exported(), "net/archive_format": b"pt2"})
    assert read(tmp_path, content, max_archive_members=3).format == "pt2"


def test_a_large_archive_is_listed_from_its_start(tmp_path):
    path = saved(
        tmp_path, archive({"net/data/weights/weight_0": bytes(2**19), "net/models/model.json": exported()})
    )
    assert list(find_models(tmp_path)) == [path]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (pt2(exported())[:-40], ".pt2 file is damaged or cut short"),
        (pt2(b'{"graph_module": {'), "in net/models/model.json, the file is truncated"),
        (pt2({"graph_module": {"graph": {"nodes": 1}}}), "graph_module.graph.nodes"),
        (archive({"net/archive_format": b"pt2", "net/data/aotinductor/model/a.so": b""}), "AOTInductor"),
    ],
    ids=["cut", "json", "schema", "compiled"],
)
def test_a_refusal_names_the_cause(content, cause, tmp_path):
    with pytest.raises(ReadError, match=cause):
        read(tmp_path, content)


@pytest.mark.parametrize("limit", ["max_operators", "max_nesting", "max_text_bytes", "max_inflated_bytes"])
def test_limits_are_named(limit, tmp_path):
    assert limit in refusal(tmp_path, pt2(exported()), **{limit: 2}).cause


@pytest.mark.parametrize(
    "pack", [pt2, lambda found: json.dumps(found, indent=0).encode()], ids=["zip", "json"]
)
def test_damage_gives_a_model_or_a_read_error(pack, tmp_path):
    assert_survives_mutation(pack(exported()), "net.pt2", tmp_path)


@pytest.mark.parametrize(
    ("op", "short"),
    [
        ("torch.ops.aten.layer_norm.default", "layer_norm"),
        ("torch.ops.aten.add_.Tensor", "add_"),
        ("torch.ops.higher_order.cond", "cond"),
        ("torch.ops.custom.linear.default", "torch.ops.custom.linear.default"),
    ],
)
def test_only_pytorchs_own_operators_lose_their_namespace_in_a_box(op, short):
    assert formats.named("pt2").operators().short_name(op) == short
