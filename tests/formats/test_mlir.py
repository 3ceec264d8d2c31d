"""MLIR's syntax, constants and bytecode, and what is worked out from them."""

import re

import pytest

import opscope
from opscope import loading
from opscope.ir import Limits, ReadError, TensorType
from tests.formats import mlir_samples as samples
from tests.formats.mlir_samples import NETWORK, OTHERS, function
from tests.formats.nets import save


@pytest.fixture
def path(tmp_path):
    return lambda content, name="model": save(content, tmp_path / name)


def by_op(model, op):
    return [node for node in model.nodes if node.op == op]


def counts(model):
    totals = model.summary()["totals"]
    return totals["params"], totals["macs"], totals["uncounted"]


def test_a_loop_counts_its_rounds_and_named_arguments_are_weights(path):
    model = opscope.load(path(NETWORK))
    assert counts(model) == (8 + 64 + 32, 2 * 4 * 8 + 3 * 2 * 8 * 8, 0)
    read = loading.read(path(NETWORK))
    ports = [(node.kind, node.name) for node in read.nodes if node.graph == read.main and node.kind != "op"]
    weights = [("weight", f"params.{name}") for name in ("bias", "cell", "up")]
    assert ports == [*weights, ("input", "x"), ("output", "y")]


def test_without_names_use_tells_the_weights(path):
    bare = re.sub(r' loc\((#loc\d|"[^"]*")\)|(?m:^#loc.*)', "", NETWORK)
    assert counts(opscope.load(path(bare)))[0] == 104


@pytest.mark.parametrize(
    ("layers", "inputs"),
    [
        (["%a, %b"], ["%a", "%b", "%c"]),  # only a product
        (["%a, %b", "%0, %c"], ["%a"]),
        (["%b, %c", "%a, %0"], ["%c"]),  # the kernels are on the left
        (["%a, %w", "%0, %w"], ["%a", "%b", "%c"]),  # the kernel is stored
    ],
)
def test_the_first_layer_has_its_kernel_where_the_others_do(path, layers, inputs):
    type = "tensor<4x4xf32>"
    lines = [f"%w = stablehlo.constant dense_resource<__elided__> : {type}"]
    lines += [f"%{at} = stablehlo.dot {pair} : ({type}, {type}) -> {type}" for at, pair in enumerate(layers)]
    model = loading.read(path(function("\n".join(lines), f"%a: {type}, %b: {type}, %c: {type}")))
    assert [node.name for node in model.nodes if node.kind == "input"] == inputs


def test_locations_give_scopes_without_what_jax_adds(path):
    model = loading.read(path(NETWORK))
    (product,), (inner,) = by_op(model, "stablehlo.dot_general"), by_op(model, "stablehlo.dot")
    assert (product.path, product.metadata) == (("net", "up"), {"Location": "net.py:12"})
    assert by_op(model, "stablehlo.add")[0].path == ("net", "up")
    assert inner.path == ("cell",)


@pytest.mark.parametrize(
    ("short", "generic"),
    [
        (
            """stablehlo.convolution(%a, %b) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f],
            window = {stride = [2], pad = [[0, 1]], rhs_dilate = [1]} {feature_group_count = 1 : i64}""",
            """"stablehlo.convolution"(%a, %b) <{padding = dense<[[0, 1]]> : tensor<1x2xi64>,
            dimension_numbers = #stablehlo.conv<[b, 0, f]x[0, i, o]->[b, 0, f]>,
            window_strides = array<i64: 2>}>""",
        ),
        (
            "stablehlo.dot_general %a, %b, batching_dims = [0] x [1], contracting_dims = [2] x [0]",
            """"stablehlo.dot_general"(%a, %b) {dot_dimension_numbers = #stablehlo.dot<
            lhs_batching_dimensions = [0], rhs_batching_dimensions = [1],
            lhs_contracting_dimensions = [2], rhs_contracting_dimensions = [0]>}""",
        ),
        (
            "mhlo.slice %a [0:1, 1:4:2]",
            """"mhlo.slice"(%a) {start_indices = dense<[0, 1]> : tensor<2xi64>,
            limit_indices = dense<[1, 4]> : tensor<2xi64>, strides = dense<[1, 2]> : tensor<2xi64>}""",
        ),
        (
            "stablehlo.reduce(%a init: %b) applies stablehlo.add across dimensions = [1]",
            """"stablehlo.reduce"(%a, %b) <{dimensions = array<i64: 1>}> ({
            ^bb0(%p: tensor<f32>, %q: tensor<f32>):
              %s = stablehlo.add %p, %q : tensor<f32>
              "stablehlo.return"(%s) : (tensor<f32>) -> ()
            })""",
        ),
    ],
)
def test_the_short_form_and_the_generic_one_give_one_operator(path, short, generic):
    body = f"%0 = {short} : (T, T) -> T\n%1 = {generic} : (T, T) -> T\nreturn"
    model = loading.read(path(function(body, "%a: T, %b: T").replace("T", "tensor<1x4x2xf32>")))
    first, second = ((n.op, n.inputs, n.attributes, n.outputs[0].type) for n in model.nodes if n.kind == "op")
    assert first == second and first[2] and "syntax" not in first[2]


def test_lines_that_differ_only_inside_a_string_are_not_taken_for_each_other(path):
    lines = [f'%{at} = acme.print %a {{format = "%{letter}"}} : f32' for at, letter in enumerate("ds")]
    model = loading.read(path(function("\n".join([*lines, "return"]), "%a: f32")))
    assert [(len(n.inputs), n.attributes["format"]) for n in by_op(model, "acme.print")] == [
        (1, "%d"),
        (1, "%s"),
    ]


def test_other_dialects_keep_their_edges_types_and_attributes(path):
    model = loading.read(path(OTHERS))
    (layer,), (generic,), (loop,) = (by_op(model, op) for op in ("acme.layer", "linalg.generic", "scf.for"))
    assert (layer.attributes, layer.outputs[0].type) == (
        {"rate": 0.25, "fused": True},
        TensorType("float32", (None, 2)),
    )
    assert [value.name for value in generic.inputs] == ["%y", "%x", "%zero"]
    assert generic.attributes["indexing_maps"] == ["affine_map<(d0, d1) -> (d0, d1)>"] * 2
    assert generic.attributes["body"][1:] == ["%1 = arith.select %0, %arg0, %outer0 : float32", "return %1"]
    inner = [model.nodes[index] for index in model.graphs[loop.calls[0].graph].nodes]
    assert [node.name or node.op for node in inner] == ["%i", "%sum", "arith.addf", "result"]
    assert inner[2].inputs[1] is layer.outputs[0] and not model.findings
    assert counts(opscope.load(path(OTHERS)))[2] > 0


@pytest.mark.parametrize(
    ("written", "type", "values"),
    [
        ("[[1.5, -2.0], [0x40400000, 4.0e-01]]", "2x2xf32", [1.5, -2, 3, 0.4]),
        ('"0x0000803F000000C0"', "2xf32", [1, -2]),
        ('"0x803F"', "3xbf16", [1, 1, 1]),
        ("-7", "3xi8", [-7, -7, -7]),
        ('"0x0F01"', "2xi4", [-1, 1]),
        ('"0x05"', "3xi1", [1, 0, 1]),
        ('"0x010001"', "3xi1", [1, 0, 1]),
    ],
)
def test_each_encoding_of_a_constant_gives_its_values(path, written, type, values):
    body = f"%w = stablehlo.constant dense<{written}> : tensor<{type}>\nreturn %w : tensor<{type}>"
    assert opscope.load(path(function(body))).weight("%w")["first"] == pytest.approx(values)


def test_resources_and_quantized_types_give_values(path):
    model = opscope.load(path(OTHERS))
    assert model.weight("table")["first"] == [1, 2, -1.5]
    with loading.opened.open_model(path(OTHERS)) as opened:
        value = by_op(opened.model, "tfl.pseudo_qconst")[0].outputs[0]
        scaling = opened.scaling(value, opened.tensor(value))
    assert (scaling.scales.tolist(), scaling.zero_points.tolist()) == ([[0.5], [0.25]], [[1], [0]])


def test_open_sizes_take_the_names_that_an_export_records_and_pass_through_tosa_and_stablehlo(path):
    body = """
    %n = stablehlo.get_dimension_size %x, dim = 0 : (tensor<?x8x8x3xf32>) -> tensor<i32>
    stablehlo.custom_call @shape_assertion(%n) {error_message = "args[0].shape = (n, 8, 8, 3)."}
      : (tensor<i32>) -> ()
    %w = "tosa.const"() {values = dense_resource<__elided__> : tensor<4x2x2x3xf32>}
      : () -> tensor<4x2x2x3xf32>
    %0 = tosa.conv2d %x, %w {pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>}
      : (tensor<?x8x8x3xf32>, tensor<4x2x2x3xf32>) -> tensor<?x4x4x4xf32>
    %1 = stablehlo.convolution(%0, %w) dim_numbers = [b, 0, 1, f]x[i, 0, 1, o]->[f, b, 0, 1],
      window = {pad = [[1, 1], [1, 1]], lhs_dilate = [2, 2]}
      : (tensor<?x4x4x4xf32>, tensor<4x2x2x3xf32>) -> tensor<3x?x8x8xf32>
    return %1 : tensor<3x?x8x8xf32>"""
    model = opscope.load(path(function(body, "%x: tensor<?x8x8x3xf32>")), dims={"n": 5})
    assert model.summary()["outputs"][0]["shape"] == [3, 5, 8, 8]
    assert counts(model) == (48, 2 * 5 * 4 * 4 * 48, 0)  # the inserted zeros cost nothing


def test_bytecode_gives_operators_scopes_and_values(path):
    model = opscope.load(path(samples.dense_layer()))
    assert counts(model) == (4, 24, 0)
    assert model.weight("%3")["first"] == [1, 2, 3, 4]
    (product,) = by_op(loading.read(path(samples.dense_layer())), "stablehlo.dot_general")
    assert product.attributes == {"lhs_contracting_dimensions": [1], "rhs_contracting_dimensions": [0]}
    assert product.path == ("dense",)


def embedding(module):
    """A TensorFlow graph that hands two tensors to a module."""
    given = "attr { key: 'dtype' value { type: DT_FLOAT } }"
    written = "".join(f"\\{byte:03o}" for byte in module)
    return f"""node {{ name: 'w' op: 'Placeholder' {given} }}
node {{ name: 'x' op: 'Placeholder' {given} }}
node {{ name: 'y' op: 'XlaCallModule' input: 'w' input: 'x'
  attr {{ key: 'module' value {{ s: '{written}' }} }} }}
"""


def test_a_module_inside_a_tensorflow_graph_is_opened_or_else_marked_as_uncounted(path):
    model = opscope.load(path(embedding(samples.dense_layer())))
    assert counts(model) == (4, 24, 0) and model.weight("%3")["first"] == [1, 2, 3, 4]
    damaged = opscope.load(path(embedding(samples.dense_layer()[:-9])))
    assert counts(damaged)[2] == 1
    assert "unopened-module" in [finding["code"] for finding in damaged.to_dict()["findings"]]


def test_an_export_with_open_sizes_is_one_graph(path):
    size, rows = "tensor<i32>", "tensor<?x4xf32>"
    wrapper = f"""%0 = stablehlo.get_dimension_size %arg0, dim = 0 : ({rows}) -> {size}
    %1 = call @_wrapped_jax_export_main(%0, %arg0) : ({size}, {rows}) -> {rows}
    return %1 : {rows}"""
    network = f"""%0 = stablehlo.reshape %arg0 : ({size}) -> tensor<1xi32>
    %1 = stablehlo.tanh %arg1 : {rows}
    return %1 : {rows}"""
    inner = function(network, f'%arg0: {size}, %arg1: {rows} loc("x")', "_wrapped_jax_export_main")
    model = loading.read(path(function(wrapper, f"%arg0: {rows}") + inner))
    wiring = [(node.name or node.op, [value.producer for value in node.inputs]) for node in model.nodes]
    steps = [("stablehlo.get_dimension_size", [0]), ("stablehlo.reshape", [1]), ("stablehlo.tanh", [0])]
    assert wiring == [("x", []), *steps, ("result", [3])]


def test_a_transformer_layer_as_flax_writes_it_has_its_blocks(path):
    document = opscope.load(path(samples.transformer(1))).to_dict()
    items, blocks = list(document["graphs"][0]["children"]), {}
    for item in items:
        items += item.get("children", ())
        blocks[item.get("block")] = item.get("facts")
    assert blocks["norm"] == {"kind": "layer"}
    assert blocks["attention"].items() >= {"heads": 4, "head_size": 8, "width": 32}.items()
    assert blocks["feed-forward"] == {"gated": False, "width": 32, "hidden": 64, "activation": "relu"}


def test_bytecode_of_another_dialect_says_how_to_get_text(path):
    with pytest.raises(ReadError, match="print it as text"):
        loading.read(path(samples.dense_layer().replace(b"vhlo", b"tosa")))


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        ("%y", "%renamed", "same"),
        ("%s ", "%7 ", "same"),
        ("2.5e-01", "2.6e-01", "different"),
        ("ugt", "ult", "different"),
        ("(d0, d1)>", "(d1, d0)>", "different"),
        ("0.5:1", "0.5:2", "different"),
        ("0000C0BF", "0000C03F", "different"),
        ("0.0 : f32", "1.0 : f32", "different"),
        ("blob:", "other:", "unknown"),
    ],
)
def test_same_is_proved(path, old, new, verdict):
    found = opscope.diff(opscope.load(path(OTHERS, "a")), opscope.load(path(OTHERS.replace(old, new), "b")))
    assert found.to_dict()["verdict"] == verdict


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("%0, %1 : tensor<2x8xf32>", "%0, %1", "line 6: stablehlo.add does not state one type"),
        ("dims = [1] :", "dims = [1) :", "line 5: `)` does not close the `[` of line 5"),
        ('loc("x")', 'loc("x)', "line 3: this string has no closing"),
        ("    return %5", "    Page 2 of 3\n    return %5", "line 23: `Page` is out of place"),
        ("  }\n}\n", "  }\n", "line 2: the text ends before this `{` is closed"),
    ],
)
def test_damage_is_an_error_at_its_line(path, old, new, message):
    with pytest.raises(ReadError, match=re.escape(message)):
        loading.read(path(NETWORK.replace(old, new).partition("#loc2 =")[0]))


def test_pasted_text_opens(path):
    numbered = "".join(f"{at} {line}\n" for at, line in enumerate(NETWORK.splitlines(), 1))
    for pasted in (f"Here is the module:\n```mlir\n{NETWORK}```\nAny ideas?", f"net.mlir\n{numbered}Footer"):
        model = loading.read(path(pasted))
        assert (len(model.nodes), model.findings[0].code) == (
            len(loading.read(path(NETWORK)).nodes),
            "pasted-text",
        )
    assert not loading.read(path(f"// RUN: opt %s\n{OTHERS}// end\n")).findings


def test_xlas_own_text_says_what_to_save_instead(path):
    with pytest.raises(ReadError, match="save StableHLO instead"):
        loading.read(path("HloModule jit_f\n\nENTRY main.2 {\n  ROOT x.1 = f32[2]{0} parameter(0)\n}\n"))


def test_limits_are_named(path):
    with pytest.raises(ReadError, match="max_nesting"):
        loading.read(path(function("acme.scope { " * 70 + "acme.op" + " }" * 70)))
    with pytest.raises(ReadError, match="max_operators"):
        loading.read(path(NETWORK), limits=Limits(max_operators=5))


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [("replicas = 1", "replicas = 2", "different"), ("fast", "exact", "different"), ("@m ", "@n ", "same")],
)
def test_a_comparison_sees_the_attributes_of_modules_and_functions(path, old, new, verdict):
    text = """module @m attributes {mhlo.num_replicas = 1 : i32} {
      func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> attributes {math = "fast"} {
        %0 = stablehlo.tanh %x : tensor<2xf32>
        return %0 : tensor<2xf32>
      }
    }"""
    a, b = opscope.load(path(text, "a")), opscope.load(path(text.replace(old, new), "b"))
    assert opscope.diff(a, b).verdict == verdict
