"""Gives stacks their width, and the stages that hold them their depth."""

from typing import NamedTuple

from opscope.structure.names import stem
from opscope.structure.parts import Parts
from opscope.structure.tree import Scope

_MOST_STAGES = 8
_MOST_OTHERS = 3  # boxes beside a stage's blocks, such as its downsampling


class _Stage(NamedTuple):
    depth: int
    stack: Scope


def note_stages(maker: Parts, root: Scope) -> None:
    """Where stacks of different widths follow one another, their second lines say so."""
    pending = [root]
    for scope in pending:
        inner = [child for child in scope.children if isinstance(child, Scope)]
        pending += [child for child in inner if child.origin != "repeat" and not child.block]
        stages = {child: stage for child in inner if (stage := _stage(child))}
        widths = [_width(maker, stage.stack) for stage in stages.values()] if len(stages) > 1 else []
        if len(set(widths) - {None}) < 2:
            continue
        for (child, stage), width in zip(stages.items(), widths, strict=True):
            words = [f"{stage.depth} blocks"] * (child.origin != "repeat") + [f"width {width}"] * bool(width)
            child.detail = ", ".join(words) or child.detail
        if len(stages) == len(inner) <= _MOST_STAGES and scope is not root:
            scope.detail = "depths " + ", ".join(str(stage.depth) for stage in stages.values())


def _stage(scope: Scope) -> _Stage | None:
    """A stack, or a scope that holds one with little else."""
    if scope.origin == "repeat":
        return None if scope.parallel else _Stage(len(scope.children), scope)
    inner = [child for child in scope.children if isinstance(child, Scope)]
    stacks = [child for child in inner if child.origin == "repeat" and not child.parallel]
    if len(stacks) != 1 or len(inner) > 1 + _MOST_OTHERS or scope.block:
        return None
    (stack,) = stacks
    first = stack.children[0]
    if isinstance(first, int) or first.origin != "declared":
        return None  # without names, a block that stands outside the stack could not be counted
    name = stem(first.name)
    # A first block that changes the width has other weights, and stands outside the stack.
    namesakes = sum(child.origin == "declared" and stem(child.name) == name for child in inner)
    return _Stage(len(stack.children) + namesakes, stack)


def _width(maker: Parts, stack: Scope) -> int | None:
    """The length of a bias or scale that a member applies to its result, or else to its input."""
    flow = maker.flow
    nodes: list[int] = []
    todo = stack.children[:1]
    for item in todo:
        if isinstance(item, Scope):
            todo += item.children
        elif maker.shown[item] and not flow.constants.folded[item] and item not in maker.static:
            nodes.append(item)
    nodes.sort(key=flow.rank.__getitem__)
    layers = [at for at, index in enumerate(nodes) if maker.layers[index]]
    for index in [*nodes[: layers[-1] - 1 : -1], *nodes[: layers[0]]] if len(layers) > 1 else ():
        for slot, value in enumerate(flow.model.nodes[index].inputs):
            if value and slot in flow.meanings[index].weight_slots and flow.constants.folded[value.producer]:
                shape = flow.constants.shape(flow.constants.stored.get(value, value)) or ()
                sizes = [size for size in shape if size != 1]
                is_vector = len(sizes) == 1 and (len(shape) == 1 or not maker.layers[index])
                if is_vector and isinstance(sizes[0], int):
                    return sizes[0]
    return None
