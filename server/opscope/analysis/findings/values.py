"""What only the stored values show: NaN in a weight, and a long list of indices that leaves its axis."""

from collections import defaultdict
from collections.abc import Iterator
from math import prod
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from opscope import formats
from opscope.analysis.findings.wording import counted, label
from opscope.analysis.shapes import Shapes, causes
from opscope.ir import Finding, Model, Node, Value
from opscope.operators import names
from opscope.operators.shapes import Op
from opscope.structure.flow import Flow
from opscope.structure.liveness import needed

_Readers = dict[Value | None, list[tuple[Node, int]]]


class Nans(Struct, frozen=True):
    count: int
    first: tuple[int, ...]  # a position in the tensor
    shape: tuple[int, ...]


class Scan(Struct, frozen=True, omit_defaults=True):
    """What reading a model's values has found, by node. It does not depend on the symbols' sizes."""

    nans: dict[int, Nans] = {}
    extents: dict[int, tuple[int, int]] = {}  # the least and greatest of stored indices
    unread: int = 0  # tensors that the files hold, but that could not be read
    cause: str = ""  # why the first was not, or why none was


def find(flow: Flow, shapes: Shapes, scan: Scan) -> Iterator[Finding]:
    if scan.nans:
        yield from _nans(flow, scan)
    if scan.extents:
        yield from _indices(flow.model, shapes, scan)
    if scan.cause and scan.unread:
        message = f"{counted(scan.unread, 'weight')} could not be searched for NaN, such as {scan.cause}"
        yield Finding("unread-weights", "info", message)
    elif scan.cause:
        yield Finding("unread-weights", "warning", f"The weights were not searched for NaN: {scan.cause}")


def _nans(flow: Flow, scan: Scan) -> Iterator[Finding]:
    model, is_needed = flow.model, needed(flow)
    readers: _Readers = defaultdict(list)
    for index, node in enumerate(model.nodes):
        for slot, value in enumerate(node.inputs) if is_needed[index] else ():
            readers[value].append((node, slot))
    for index, nans in scan.nans.items():
        node, total = model.nodes[index], prod(nans.shape)
        use = _use(model, readers, node.outputs[0], is_scalar=not nans.shape)
        if model.provenance == "names" and (data := node.outputs[0].data) and data.purpose != "fixed":
            use = "computed"  # by a graph that the file does not hold
        if model.provenance == "names" and (data := node.outputs[0].data) and data.purpose != "fixed":
            use = "computed"  # no graph says otherwise
        message = f"{label(node)} is NaN."
        if nans.count < total:
            message = (
                f"{label(node)} has NaN in {nans.count:,} of {total:,} values, first at {list(nans.first)}."
            )
        elif total > 1:
            message = f"All {total:,} values of {label(node)} are NaN."
        if use == "computed":
            yield Finding("nan-weight", "error", message, index)
        elif use == "chosen" and nans.count < total:
            yield Finding("nan-weight", "warning", f"{message} A condition may leave them out.", index)


def _use(
    model: Model, readers: _Readers, start: Value, is_scalar: bool
) -> Literal["none", "chosen", "computed"]:
    """Models hold NaN on purpose too, to put in the place of results that are undefined."""
    format = formats.named(model.format)
    values, seen, is_chosen = [start], {start}, False
    for value in values:
        for node, slot in readers.get(value, ()):
            what = format.meaning(node)
            if what.reads_shape or names.takes_only_the_type(node.op, slot):
                continue
            if names.may_pass_over(node.op, slot) or (node.kind == "output" and node.graph != model.main):
                is_chosen = True
            elif (
                what.category in ("layout", "data")
                or what.steers
                or what.role == "plumbing"
                or (is_scalar and what.category == "arithmetic")
            ):
                values += [result for result in node.outputs if result not in seen]
                seen.update(node.outputs)
            elif is_scalar and node.calls:
                is_chosen = True
            else:
                return "computed"
    return "chosen" if is_chosen else "none"


def _indices(model: Model, shapes: Shapes, scan: Scan) -> Iterator[Finding]:
    """Checks their readers again, now that the least and greatest are known."""
    checks = formats.named(model.format).operators().checks()
    for index, node in enumerate(model.nodes):
        if not any(value and value.producer in scan.extents for value in node.inputs):
            continue
        inputs = [
            replace(shapes.of(value).tensor, extent=scan.extents.get(value.producer)) if value else None
            for value in node.inputs
        ]
        declared = [shapes.of(value).tensor for value in node.outputs]
        op = Op(node.op, node.domain, model.opsets.get(node.domain, 0), node.attributes, inputs, declared)
        if (problem := causes.refusal(checks, op)) and problem.code == "index-out-of-range":
            severity: Literal["error", "warning"] = "error" if node.graph == model.main else "warning"
            yield Finding(problem.code, severity, problem.message, index)
