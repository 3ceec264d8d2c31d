"""Operator documentation, from the onnx package."""

from inspect import cleandoc
from typing import Any

from opscope.operators.operator_set import Documentation


def documentation(op: str, domain: str = "", version: int | None = None) -> Documentation | None:
    """The operator as of operator set `version`, or its latest form; None if onnx does not know it."""
    from onnx import defs  # takes a second, so only when someone asks

    domain = "" if domain == "ai.onnx" else domain
    newest = 2**31 - 1
    try:
        schema = defs.get_schema(op, version if version and 0 < version < newest else newest, domain)
    except defs.SchemaError:
        return None
    return Documentation(
        title=f"{schema.name} ({domain or 'ai.onnx'} {schema.since_version})",
        text=cleandoc(schema.doc or ""),
        inputs=[_operand(operand) for operand in schema.inputs],
        outputs=[_operand(operand) for operand in schema.outputs],
        attributes=[(name, cleandoc(item.description)) for name, item in sorted(schema.attributes.items())],
    )


def _operand(operand: Any) -> tuple[str, str]:
    option = operand.option.name.lower()
    return operand.name if option == "single" else f"{operand.name} ({option})", cleandoc(operand.description)
