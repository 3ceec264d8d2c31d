"""The work of single operators, leaving aside the graphs that they call."""

import logging

from msgspec.structs import replace

from opscope.analysis.costs.cost import Cost
from opscope.analysis.costs.storage import tensor_bytes
from opscope.analysis.shapes import UNKNOWN, Frame, Shapes, Size, is_known
from opscope.ir import Node
from opscope.operators import costs
from opscope.structure import Stored
from opscope.structure.dependence import Depends
from opscope.structure.flow import Flow

_log = logging.getLogger(__name__)


class Operators:
    def __init__(self, flow: Flow, stored: Stored, shapes: Shapes, unknown: set[int]) -> None:
        self._flow = flow
        self._stored = stored
        self._shapes = shapes
        self._format = flow.format
        self._unknown = unknown
        self._dtype = flow.format.conventions.assumed_dtype
        self._alike: dict[tuple[int, int], Cost] = {}

    def work(self, frame: Frame, index: int) -> Cost:
        """MACs and activations."""
        flow = self._flow
        node = flow.model.nodes[index]
        # Operators of one type, attributes and operands share one object for their results.
        key = id(frame.outputs[index]), self._stored.depends[index]
        is_plain = len(node.outputs) == 1 and node.outputs[0].name and flow.meanings[index].role != "plumbing"
        is_plain = is_plain and not self._stored.unknown_weights[index]
        if is_plain and (cost := self._alike.get(key)):
            return cost
        if frame.settings:
            node = replace(node, attributes=node.attributes_in(frame.settings))
        site = costs.Site(node, lambda value: self._shapes.shape_in_symbols(frame.of(value).tensor))
        macs = self._macs(frame, index, site)
        is_counted = is_known(macs)
        written, is_sized = self._activation_bytes(frame, index)
        cost = Cost(0, 0, macs if is_counted else 0, written, int(not is_counted), int(not is_sized))
        if is_plain and not site.is_singular:
            self._alike[key] = cost
        return cost

    def _macs(self, frame: Frame, index: int, site: costs.Site) -> Size:
        """UNKNOWN, or a size that is not `is_known`, if they cannot be counted."""
        node = site.node
        if node.calls:
            return 0
        rule = self._format.operators(node.domain).macs_rule(node.op)
        if rule is None:
            return UNKNOWN if self._may_multiply(frame, index, site) else 0
        try:
            macs = rule(site)
        except costs.UncountableError:
            return UNKNOWN
        except Exception:  # a malformed operator must not cost the rest of the model its sums
            _log.debug("the cost rule of %r gave up", node.op, exc_info=True)
            return UNKNOWN
        return UNKNOWN if isinstance(macs, int) and macs < 0 else macs

    def _may_multiply(self, frame: Frame, index: int, site: costs.Site) -> bool:
        """Of an operator that has no rule."""
        stored, meaning = self._stored, self._flow.meanings[index]
        if meaning.opaque or (index in self._unknown and _reads_matrix(frame, site.node)):
            return True
        if meaning.category != "other" and index not in self._unknown:
            return False
        site.is_singular = True
        # Nothing says what it does, but it has weights: any, if it is unknown, or else a matrix.
        operands = (value for value in site.node.inputs if value and value.producer >= 0)
        held = (
            frame.of(value).tensor for value in operands if stored.depends[value.producer] != Depends.DATA
        )
        has_matrix = any(len(tensor.shape or ()) > 1 and "float" in (tensor.dtype or "") for tensor in held)
        has_weights = index in self._unknown and stored.params[index] > 0
        is_used = stored.depends[index] == Depends.DATA and not meaning.trains
        return bool(stored.unknown_weights[index]) or has_weights or (has_matrix and is_used)

    def _activation_bytes(self, frame: Frame, index: int) -> tuple[Size, bool]:
        """The bytes of the results whose size is known, and whether that is all of them."""
        flow = self._flow
        node = flow.model.nodes[index]
        role = flow.meanings[index].role
        is_new = role == "compute" or (role == "plumbing" and self._unpacks(frame, node))
        if node.calls or not is_new or self._stored.depends[index] == Depends.STORED:
            return 0, True
        found: Size = 0
        is_complete = True
        for value in node.outputs:
            tensor = frame.of(value).tensor
            if value.name and not tensor.container:
                size = tensor_bytes(tensor.dtype or self._dtype, self._shapes.shape_in_symbols(tensor))
                if is_known(size):
                    found += size
                else:
                    is_complete = False
        return found, is_complete

    def _unpacks(self, frame: Frame, node: Node) -> bool:
        """Where an operator returns a tuple, its members are counted as they are taken out."""
        first = node.inputs[0] if node.inputs else None
        if first is None or first.producer < 0 or not frame.of(first).tensor.container:
            return False
        maker = first.producer
        return self._flow.meanings[maker].role == "compute" and not self._flow.model.nodes[maker].calls


def _reads_matrix(frame: Frame, node: Node) -> bool:
    """An unknown operator on scalars, vectors and text alone is taken to do no multiply-accumulates."""
    tensors = (frame.of(value).tensor for value in node.inputs if value)
    return any(
        tensor.dtype != "string" and (tensor.shape is None or len(tensor.shape) > 1) for tensor in tensors
    )
