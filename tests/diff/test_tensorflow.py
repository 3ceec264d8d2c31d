"""What decides a TensorFlow model's behaviour, and lies outside its nodes' inputs and plain attributes."""

import pytest

from tests.diff.nets import diff_of

NODES = """
    node { name: "a" op: "Placeholder" } node { name: "b" op: "Placeholder" }
    node { name: "y" op: "Sub" input: "a" input: "b" }
    node { name: "fill" op: "Mine" input: "a" } node { name: "idle" op: "NoOp" }
"""


def with_function(attribute='name: "f"', body=""):
    return f"""
    node {{ name: "x" op: "Placeholder" }}
    node {{ name: "y" op: "PartitionedCall" input: "x" attr {{ key: "f" value {{ func {{ {attribute} }} }} }} }}
    library {{ function {{
      signature {{ name: "f" input_arg {{ name: "a" type: DT_FLOAT }} output_arg {{ name: "b" type: DT_FLOAT }} }}
      node_def {{ name: "r" op: "LeakyRelu" input: "a" attr {{ key: "alpha" value {{ placeholder: "k" }} }} }}
      node_def {{ name: "guard" op: "CheckNumerics" input: "a" }}
      ret {{ key: "b" value: "r:activations:0" }} {body}
    }} }}"""  # noqa: E501


def saved(rest="", operand='name: "a:0"', result='name: "y:0"', key="serve", tag="serve", defaults=""):
    ends = f'inputs {{ key: "in" value {{ {operand} }} }} outputs {{ key: "out" value {{ {result} }} }}'
    return f"""saved_model_schema_version: 1
    meta_graphs {{ meta_info_def {{ tags: "{tag}" }} graph_def {{ {NODES} }}
      signature_def {{ key: "{key}" value {{ {ends} {defaults} }} }} {rest} }}"""


CASES = {
    "an effect that must happen": lambda n: with_function(body='control_ret { key: "g" value: "guard" }' * n),
    "a function's attribute": lambda n: with_function(f'name: "f" attr {{ key: "k" value {{ f: {n} }} }}'),
    "an operator as a function": lambda n: with_function(f'name: "{("Relu", "Tanh")[n]}"'),
    "what a signature feeds": lambda n: saved(operand=f'name: "{"ab"[n]}:0"'),
    "a signature's name": lambda n: saved(key=f"serve{n}"),
    "a default": lambda n: saved(
        defaults=f'defaults {{ key: "in" value {{ dtype: DT_INT32 tensor_shape {{ }} int_val: {n} }} }}'
    ),
    "a tag": lambda n: saved(tag=("serve", "train")[n]),
    "a sparse operand": lambda n: saved(
        operand=f'coo_sparse {{ values_tensor_name: "{"ab"[n]}:0" indices_tensor_name: "{"ba"[n]}:0" }}'
    ),
    "a ragged result": lambda n: saved(result=f'composite_tensor {{ components {{ name: "{"ay"[n]}:0" }} }}'),
    "which asset feeds a node": lambda n: saved(
        f'asset_file_def {{ tensor_info {{ name: "b:0" }} filename: "words{n}.txt" }}'
    ),
    "what runs on loading": lambda n: saved(
        'signature_def { key: "__saved_model_init_op" value { outputs { key: "__saved_model_init_op" '
        f'value {{ name: "{("idle", "fill")[n]}" }} }} }} }}'
    ),
    "what version 1 runs on loading": lambda n: saved(
        f'collection_def {{ key: "saved_model_main_op" value {{ node_list {{ value: "{("idle", "fill")[n]}" }} }} }}'  # noqa: E501
    ),
}  # fmt: skip


@pytest.mark.parametrize("make", CASES.values(), ids=CASES)
def test_it_is_compared(make, tmp_path):
    for name, variant in zip("abc", (0, 0, 1), strict=True):
        (tmp_path / name).write_text(make(variant), encoding="utf-8")
    assert [diff_of(tmp_path / "a", tmp_path / name)["verdict"] for name in "bc"] == ["same", "different"]


def test_assets_are_the_same_only_if_their_bytes_are(tmp_path):
    for name, words in zip("abc", ("one", "one", "two"), strict=True):
        (tmp_path / name / "assets").mkdir(parents=True)
        (tmp_path / name / "assets" / "words.txt").write_text(words, encoding="utf-8")
        (tmp_path / name / "saved_model.pbtxt").write_text(saved(), encoding="utf-8")
    assert [diff_of(tmp_path / "a", tmp_path / name)["verdict"] for name in "bc"] == ["same", "unknown"]
