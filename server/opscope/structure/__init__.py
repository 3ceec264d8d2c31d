"""Gives every model a small, meaningful tree of scopes."""

from opscope import opsets
from opscope.ir import Model
from opscope.opsets import Meaning
from opscope.structure.constants import Constants
from opscope.structure.declared import declared_tree
from opscope.structure.params import count_params
from opscope.structure.tree import Noise, Origin, Scope, Structure

__all__ = ["Noise", "Origin", "Scope", "Structure", "build"]

_NOT_OPERATORS = {
    "input": Meaning("data", "input"),
    "output": Meaning("data"),
    "weight": Meaning("data", "constant"),
}


def build(model: Model) -> Structure:
    by_op = {op: opsets.meaning(model.format, op) for op in {node.op for node in model.nodes}}
    meanings = [by_op[node.op] if node.kind == "op" else _NOT_OPERATORS[node.kind] for node in model.nodes]
    constants = Constants(model, meanings)
    noise = bytearray(
        meaning.role == "plumbing" and not folded
        for meaning, folded in zip(meanings, constants.folded, strict=True)
    )
    declared = [declared_tree(model, graph) for graph in model.graphs]
    return Structure(
        constants.folded, noise, count_params(model, meanings, constants, noise), declared, declared
    )
