"""A call of a kernel as a node. Its arguments are the operator's, then where its results go, then those."""

from opscope.formats.executorch.slots import DTYPES, Literal, Members, Tensor
from opscope.formats.executorch.state import State
from opscope.ir import Json, Node, Value
from opscope.operators.executorch import names
from opscope.parsing import unshown, values

_OPTIONAL = ("weight", "bias", "running_mean", "running_var", "zero_points", "weight_zero_points")


def add_kernel(state: State, number: int, name: str, overload: str, arguments: list[int]) -> None:
    arguments, results = _split(state, name, arguments)
    whole = f"{name}.{overload}" if overload else name
    node = Node("op", f"{name.rpartition('::')[2].strip('_')}_{number}", name)
    node.metadata = {"kernel": whole, "instruction": str(number)}
    unshown.setting(node, "overload", overload)
    sizes: list[Value | None] = []

    def literal(slot: int) -> Json:
        found = state[slot]
        if isinstance(found, Literal) and not state.is_written(slot):
            return found.value
        sizes.append(value := state.read(slot))
        return value.name

    labels = names.arguments(name)
    for position, slot in enumerate(arguments):
        label, found = labels[position] if position < len(labels) else f"arg{position}", state[slot]
        if isinstance(found, Tensor):
            node.inputs.append(state.read(slot))
        elif isinstance(found, Members) and found.are_tensors:
            node.inputs += [None if each < 0 else state.read(each) for each in state.members(slot)]
        elif isinstance(found, Members):
            node.attributes[label] = values.plain([literal(each) for each in state.members(slot)])
        elif (value := literal(slot)) is not None:
            is_dtype = label.endswith("dtype") and isinstance(value, int)
            node.attributes[label] = DTYPES.get(value, value) if is_dtype else value
        elif label in _OPTIONAL:
            node.inputs.append(None)
    node.inputs += sizes
    node.outputs = [state.write(slot, state.fresh(slot)) for slot in results]
    index = state.add(node)
    if not name:
        state.assembly.report_untyped(index)


def _split(state: State, name: str, arguments: list[int]) -> tuple[list[int], list[int]]:
    if name == names.COPY_INDEX or not arguments:  # it does not even list a result
        return arguments, arguments[:1]
    *given, last = arguments
    results = [slot for slot in state.members(last) if slot >= 0]
    unseen = {slot for slot in results if isinstance(state[slot], Tensor)}
    is_in_place = name.endswith("_") and not name.endswith("__")
    while len(given) > is_in_place and (outs := state.members(given[-1])) and unseen.issuperset(outs):
        unseen.difference_update(outs)
        given.pop()
    return given, results if name not in names.FILLS else given[names.FILLS[name] :][:1]
