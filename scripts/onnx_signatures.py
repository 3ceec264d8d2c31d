"""Writes the signatures of ONNX's operators, from the installed onnx and onnxruntime."""

import re
from pathlib import Path
from typing import Any

import msgspec
from onnx import TensorProto, checker, defs, helper
from onnxruntime.capi._pybind_state import get_all_operator_schema  # type: ignore[import-untyped,unused-ignore]

from opscope.operators.onnx.checks import signatures as onnx_signatures
from opscope.operators.onnx.checks.signatures import Signature, Slot
from opscope.operators.onnx.dtypes import DTYPES

TARGET = Path(onnx_signatures.__file__).with_suffix(".json")
# Experimental operators of the first sets, which onnx has forgotten and Caffe2 runs.
_FORGOTTEN = ("ATen", "ConstantFill")


def _dtypes(type_names: list[str]) -> tuple[str, ...]:
    found = set()
    for name in type_names:
        plain = re.fullmatch(r"tensor\((\w+)\)", name)
        found.add(DTYPES[TensorProto.DataType.Value(plain[1].upper())] if plain else "container")
    return tuple(sorted(found))


def _takes_any_attribute(schema: Any) -> bool:
    """A schema does not tell, but the checker does."""
    inputs, outputs = ["x"] * schema.min_input, ["y"] * max(schema.min_output, 1)
    node = helper.make_node(schema.name, inputs, outputs, domain=schema.domain, no_such_attribute=1)
    context = checker.C.CheckerContext()
    context.ir_version, context.opset_imports = 10, {schema.domain: schema.since_version}
    try:
        checker.check_node(node, context)
    except checker.ValidationError as error:
        return "Required attribute" in str(error)  # which is looked for after unknown ones
    return True


def _signature(schema: Any, sets: dict[tuple[str, ...], int]) -> Signature:
    variables = {each.type_param_str for each in schema.type_constraints}

    def slot(operand: Any) -> Slot:
        use = operand.option.name.lower() if operand.is_homogeneous else "mixed"
        variable = operand.type_str if operand.type_str in variables else ""
        return Slot(operand.name, use, variable, sets.setdefault(_dtypes(operand.types), len(sets)))  # type: ignore[arg-type]

    attributes = sorted(schema.attributes.items())
    return Signature(
        schema.since_version,
        "open" if _takes_any_attribute(schema) else "closed",
        list(map(slot, schema.inputs)),
        (schema.min_input, schema.max_input),
        (schema.min_output, schema.max_output),
        {name: attribute.type.name.lower() for name, attribute in attributes},
        [name for name, attribute in attributes if attribute.required],
    )


def text() -> str:
    standard = {(s.domain, s.name, s.since_version): s for s in defs.get_all_schemas_with_history()}
    newest = {domain: version for domain, _, version in sorted(standard, key=lambda key: key[2])}
    runtime = {
        (s.domain, s.name, s.since_version): s for s in get_all_operator_schema() if s.domain in newest
    }
    sets: dict[tuple[str, ...], int] = {}
    operators = {f":{name}": [Signature(1, "unchecked")] for name in _FORGOTTEN}
    for key in sorted(standard.keys() | runtime.keys()):
        domain, name, since = key
        if (runtime.get(key) or standard[key]).deprecated:
            signature = Signature(since, "removed")
        elif key in standard and not standard[key].deprecated:
            signature = _signature(standard[key], sets)
        else:
            signature = Signature(since, "unchecked")
        operators.setdefault(f"{domain}:{name}", []).append(signature)

    def line(value: object) -> str:
        return msgspec.json.encode(value, order="deterministic").decode()

    listed = ",\n".join(f"{line(name)}:{line(signatures)}" for name, signatures in operators.items())
    dtypes = ",\n".join(map(line, sets))
    return f'{{"newest":{line(newest)},\n"dtypes":[\n{dtypes}],\n"operators":{{\n{listed}}}}}\n'


if __name__ == "__main__":
    TARGET.write_text(text(), encoding="utf-8")
