"""Regions that are not drawn as graphs: those that only say what is done to single elements."""

import json
import re
from typing import NamedTuple

from opscope.formats.common.mlir import literals
from opscope.formats.common.mlir.document import Block, Operation, Type
from opscope.ir import Json
from opscope.parsing import values

_TERMINATOR = re.compile(r"(?:.*\.)?(?:return|yield|fetch|output|condition|terminator)", re.IGNORECASE)
_CONTROL = re.compile(r"while|loop|if|case|for|parallel|scope|launch", re.IGNORECASE)
_MOST_OPERATIONS = 64


class Folded(NamedTuple):
    attributes: dict[str, Json]
    captured: list[str]  # the outer values that the regions read


def is_terminator(operation: Operation) -> bool:
    return (
        not operation.results and not operation.regions and bool(_TERMINATOR.fullmatch(operation.traits.name))
    )


def fold(operation: Operation) -> Folded | None:
    """`applies` names a body of one operation, as in StableHLO's short form. Any other is listed."""
    if not all(map(_is_scalar, operation.regions)) or _CONTROL.match(
        operation.traits.name.rpartition(".")[2]
    ):
        return None
    attributes: dict[str, Json] = {}
    captured: dict[str, str] = {}
    for number, (block,) in enumerate(operation.regions):
        if len(operation.regions) == 1 and (applied := _applied(block)):
            attributes["applies"] = applied
        else:
            attributes[f"body{number or ''}"] = _lines(block, captured)
    return Folded(attributes, list(captured))


def _is_scalar(region: list[Block]) -> bool:
    if len(region) != 1 or not region[0].arguments or not 0 < len(region[0].operations) <= _MOST_OPERATIONS:
        return False
    types: list[Type] = [argument.type for argument in region[0].arguments]
    for each in region[0].operations:
        if each.regions or each.traits.symbols or len(each.traits.types) != len(each.results):
            return False
        types += each.traits.types
    return all(type.tensor.shape == () for type in types)


def _applied(block: Block) -> str | None:
    names, (*steps, last) = [argument.name for argument in block.arguments], block.operations
    if len(names) != 2 or len(steps) > 1 or not is_terminator(last):
        return None
    if not steps:
        return "replace" if last.operands == names[1:] else None
    is_plain = (
        steps[0].operands == names and last.operands == steps[0].results and not steps[0].traits.attributes
    )
    return steps[0].traits.name.rpartition(".")[2] if is_plain else None


def _lines(block: Block, captured: dict[str, str]) -> list[Json]:
    """With names that depend on position alone, so that equal bodies give equal lines."""
    names = {argument.name: f"%arg{at}" for at, argument in enumerate(block.arguments)}
    lines: list[Json] = []
    for each in block.operations:
        traits = each.traits
        operands = [
            names.get(name) or captured.setdefault(name, f"%outer{len(captured)}") for name in each.operands
        ]
        for name in each.results:
            names[name] = f"%{len(names) - len(block.arguments)}"
        words = [
            ", ".join(names[name] for name in each.results) + " =" if each.results else "",
            "return" if is_terminator(each) else traits.name,
            ", ".join(operands),
            str(literals.as_attribute(traits.value)) if traits.value else "",
            json.dumps(traits.attributes, ensure_ascii=False).replace('"', "") if traits.attributes else "",
            *(f": {type.tensor.dtype} {type.more}".strip() for type in traits.types),
        ]
        lines.append(values.text(" ".join(filter(None, words))))
    return lines
