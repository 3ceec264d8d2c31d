"""Turns what goes wrong in one frame into findings: the first cause, and not its echoes."""

from collections.abc import Sequence
from typing import NamedTuple

from opscope.analysis.shapes.declarations import Known, contradiction
from opscope.ir import Finding, Node, Severity
from opscope.opsets.shapes import Tensor
from opscope.opsets.shapes.tensors import text

_MAX_NAME = 80


class Problem(NamedTuple):
    code: str
    message: str  # about one output, it follows that output's name
    port: int | None = None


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
    """An empty vector is no fault: it is how shapes of scalars and unused operands are written."""
    for port, known in enumerate(outputs):
        shape = known.tensor.shape
        if shape and 0 in shape and not known.tensor.container:
            operands = [tensor for tensor in inputs if tensor is not None]
            if any(0 in (tensor.shape or ()) for tensor in operands):
                return None
            if len(shape) > 1 or (
                operands and "int" not in (known.tensor.dtype or "int") and operands[0].values is None
            ):
                return Problem("zero-size", f"has no elements: its shape is {text(shape)}.", port)
    return None


class Causes:
    def __init__(self, findings: list[Finding]) -> None:
        self._findings = findings
        self._after_failure: set[int] = set()  # nodes, as are the next two
        self._misdeclared: set[int] = set()
        self._blamed: set[int] = set()
        self.active = False

    def note(self, index: int, node: Node, problem: Problem | None) -> None:
        """Once `active`, this must see every node."""
        sources = [value.producer for value in node.inputs if value is not None]
        after_failure = not self._after_failure.isdisjoint(sources)
        after_mismatch = not self._misdeclared.isdisjoint(sources)
        if after_failure:
            self._after_failure.add(index)
        if problem is None:
            # An output that agrees with its declaration ends a run of wrong ones.
            if after_mismatch and not any(_is_fully_declared(value.type.shape) for value in node.outputs):
                self._misdeclared.add(index)
            return
        self.active = True
        severity: Severity = "error"
        echo = (after_failure or after_mismatch) and not self._blamed.isdisjoint(sources)
        if problem.code == "zero-size":
            severity, echo = "warning", False
        elif problem.port is None:
            self._after_failure.add(index)
            self._blamed.update(sources)
        else:
            self._misdeclared.add(index)
            echo = echo or after_mismatch
        if not echo:
            message = problem.message
            if problem.port is not None:
                message = f"{_label(node.outputs[problem.port].name)} {message}"
            self._findings.append(Finding(problem.code, severity, message, index))


def _is_fully_declared(shape: tuple[object, ...] | None) -> bool:
    return shape is not None and all(isinstance(dim, int) for dim in shape)


def _label(name: str) -> str:
    if not name:
        return "An output"
    return f'"{name[:_MAX_NAME]}…"' if len(name) > _MAX_NAME else f'"{name}"'
