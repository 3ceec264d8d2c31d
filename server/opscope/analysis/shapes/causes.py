"""Turns what goes wrong in one frame into findings: the first cause, and not its echoes."""

from collections.abc import Sequence
from typing import NamedTuple

from opscope.analysis.shapes.declarations import Known, contradiction
from opscope.ir import Finding, Node, Severity
from opscope.opsets.shapes import UNKNOWN, Tensor
from opscope.opsets.shapes.tensors import text

_MAX_NAME = 80


class Problem(NamedTuple):
    code: str
    message: str  # about one output, it follows that output's name
    port: int | None = None


class Outcome(NamedTuple):
    """What one node gives."""

    outputs: tuple[Known, ...]
    problem: Problem | None
    has_unknown_sizes: bool


def mismatch(declared: Sequence[Known], found: Sequence[Tensor]) -> Problem | None:
    """What is amiss with the results of an operator that can run."""
    for port, (said, tensor) in enumerate(zip(declared, found, strict=True)):
        code = contradiction(said.tensor, tensor)
        if code == "dtype-mismatch":
            return Problem(
                code, f"is declared as {said.tensor.dtype}, but its operator gives {tensor.dtype}.", port
            )
        if code:
            shapes = text(said.tensor.dims), text(tensor.dims)
            return Problem(code, f"is declared as {shapes[0]}, but its operator gives {shapes[1]}.", port)
    return None


def emptiness(inputs: Sequence[Tensor | None], outputs: Sequence[Known]) -> Problem | None:
    """An empty vector is no fault: it stands for a scalar's shape, or an unused operand or result."""
    for port, known in enumerate(outputs):
        shape = known.tensor.shape
        if shape and 0 in shape and not known.tensor.container:
            operands = [tensor for tensor in inputs if tensor is not None]
            if any(0 in (tensor.shape or ()) for tensor in operands):
                return None
            is_data = operands and "int" not in (known.tensor.dtype or "int") and operands[0].values is None
            if len(shape) > 1 or (is_data and port == 0):
                return Problem("zero-size", f"has no elements: its shape is {text(shape)}.", port)
    return None


class Causes:
    """After a wrong declaration two readings go on: what the operators give, and what the file says.

    A later problem is a cause of its own only if it arises in both.
    """

    def __init__(self, findings: list[Finding]) -> None:
        self._findings = findings
        self._as_declared: dict[int, tuple[Tensor, ...]] = {}  # by node, where the readings differ
        self._after_fault: set[int] = set()
        self._blamed: dict[int, Problem] = {}  # the sources of nodes that failed
        self.active = False

    def operands_as_declared(
        self, node: Node, operands: Sequence[Tensor | None]
    ) -> list[Tensor | None] | None:
        """None if the two readings agree on them."""
        differing = self._as_declared
        if not any(value and value.producer in differing for value in node.inputs):
            return None
        return [
            differing[value.producer][value.port] if value and value.producer in differing else operand
            for value, operand in zip(node.inputs, operands, strict=True)
        ]

    def note(self, index: int, node: Node, outcome: Outcome, otherwise: Outcome | None) -> None:
        """`otherwise` is the outcome on `operands_as_declared`. Once `active`, this must see every node."""
        sources = [value.producer for value in node.inputs if value is not None and value.producer >= 0]
        if is_after_fault := not self._after_fault.isdisjoint(sources):
            self._after_fault.add(index)
        second = otherwise or outcome
        if otherwise or second.problem:
            tensors = tuple(map(_as_shown, second.outputs))
            if tensors != tuple(known.tensor for known in outcome.outputs):
                self._as_declared[index] = tensors
        problem = outcome.problem
        if problem is None:
            return
        is_echo = second.problem is None
        severity: Severity = "warning" if problem.code == "zero-size" else "error"
        if severity == "error":
            # One wrong tensor fails each of its readers alike, and those further on in any way.
            earlier = [self._blamed[source] for source in sources if source in self._blamed]
            is_echo |= problem in earlier or (is_after_fault and bool(earlier))
            self.active = True
            self._after_fault.add(index)
            self._blamed.update(dict.fromkeys(sources, problem))
        if not is_echo:
            message = problem.message
            if problem.port is not None:
                message = f"{_label(node.outputs[problem.port].name)} {message}"
            self._findings.append(Finding(problem.code, severity, message, index))


def _as_shown(known: Known) -> Tensor:
    """The tensor with the declared dtype and numbers, where they contradict it."""
    tensor, dims = known.tensor, known.type.shape
    if tensor.container:
        return tensor
    shape = tensor.shape
    if dims is not None and shape is not None:
        others = shape if len(shape) == len(dims) else (UNKNOWN,) * len(dims)
        shape = tuple(dim if isinstance(dim, int) else size for dim, size in zip(dims, others, strict=True))
    shown = Tensor(known.type.dtype, shape)
    return shown if contradiction(shown, tensor) else tensor


def _label(name: str) -> str:
    if not name:
        return "An output"
    return f'"{name[:_MAX_NAME]}…"' if len(name) > _MAX_NAME else f'"{name}"'
