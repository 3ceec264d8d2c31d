"""Finds the network in a TensorFlow 2 model, whose top level only calls a function that calls it."""

from dataclasses import dataclass, field
from typing import Any

_CALLS = ("StatefulPartitionedCall", "PartitionedCall")
_STORED = ("VarHandleOp", "Const")
_WRAPPING = ("Identity", "IdentityN", "NoOp")
_HOUSEKEEPING = ("_traced_save", "_traced_restore")


@dataclass
class Entry:
    function: str
    variables: dict[int, str] = field(default_factory=dict)  # the top-level node behind an argument
    outputs: dict[int, str] = field(default_factory=dict)  # the signature's name for a result


def signatures(meta: Any) -> list[Any]:
    """Those that a user can call, the default one first."""
    public = [entry for entry in meta.signature_def if not entry.key.startswith("__saved_model")]
    return sorted(public, key=lambda entry: (entry.key != "serving_default", entry.key))


def find(meta: Any) -> Entry | None:
    functions = {function.signature.name: function for function in meta.graph_def.library.function}
    if not functions:
        return None
    nodes = {node.name: node for node in meta.graph_def.node}
    served = signatures(meta)
    entry = _served(served[0].value, nodes) if served else _largest(functions, nodes)
    if entry is None or entry.function not in functions:
        return None
    seen = {entry.function}
    while (inner := _unwrap(entry, functions[entry.function])) and inner.function in functions:
        if inner.function in seen:
            break
        seen.add(inner.function)
        entry = inner
    return entry


def _node_name(reference: str) -> str:
    return reference.partition(":")[0]


def _port(reference: str) -> int:
    last = reference.rpartition(":")[2]
    return int(last) if ":" in reference and last.isdecimal() and len(last) < 10 else 0


def _callee(node: Any) -> str:
    names = [entry.value.func.name for entry in node.attr if entry.key == "f"] if node.op in _CALLS else []
    return names[0] if names else ""


def _served(signature: Any, nodes: dict[str, Any]) -> Entry | None:
    producers = {_node_name(output.value.name) for output in signature.outputs} - {""}
    call = nodes.get(producers.pop()) if len(producers) == 1 else None
    if call is None:
        return None
    stored = {name for name, node in nodes.items() if node.op in _STORED}
    return Entry(
        _callee(call),
        {slot: name for slot, name in enumerate(call.input) if name in stored},
        {_port(output.value.name): output.key for output in signature.outputs if output.value.name},
    )


def _largest(functions: dict[str, Any], nodes: dict[str, Any]) -> Entry | None:
    """With no signature, the top level only saves and restores, and nothing calls the network."""
    calls = [_callee(node) for node in nodes.values() if node.op in _CALLS]
    if not any(mark in name for name in calls for mark in _HOUSEKEEPING):
        return None
    candidates = [name for name in functions if not any(mark in name for mark in _HOUSEKEEPING)]
    # Keras keeps a copy of the whole network under this name, without the training branches.
    rank = {name: ("_wrapped_model" in name, len(functions[name].node_def), name) for name in candidates}
    return Entry(max(rank.values())[2]) if rank else None


def _unwrap(entry: Entry, function: Any) -> Entry | None:
    """The function that this one calls, if that is all it does."""
    working = [node for node in function.node_def if node.op not in _WRAPPING]
    if len(working) != 1:
        return None
    call = working[0]
    arguments = function.signature.input_arg
    variables = {
        argument.name: entry.variables[at] for at, argument in enumerate(arguments) if at in entry.variables
    }
    passed_on = {
        node.name: node.input[0] for node in function.node_def if node.op == "Identity" and node.input
    }
    returned = {result.key: passed_on.get(_node_name(result.value), result.value) for result in function.ret}
    outputs = {
        _port(reference): entry.outputs[at]
        for at, result in enumerate(function.signature.output_arg)
        if at in entry.outputs and _node_name(reference := returned.get(result.name, "")) == call.name
    }
    return Entry(
        _callee(call),
        {slot: variables[name] for slot, name in enumerate(call.input) if name in variables},
        outputs,
    )
