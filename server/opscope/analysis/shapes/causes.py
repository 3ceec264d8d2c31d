"""Turns what goes wrong in one frame into findings: the first cause, and not its echoes."""

import logging
from collections.abc import Sequence
from typing import NamedTuple

from opscope.analysis.shapes.declarations import Known, contradiction
from opscope.ir import Finding, Node, Severity
from opscope.operators.checks import Check
from opscope.operators.shapes import Impossible, Op, Tensor
from opscope.operators.shapes.tensors import text

_MAX_NAME = 80

# What a fault leaves in doubt further on, and what a later one must find in doubt to be its echo.
_DTYPES, _SHAPES, _DECLARED, _FAULTY = 1, 2, 4, 8
_OF_DTYPES = ("dtype-mismatch", "mixed-dtypes", "unsupported-dtype")
_OF_THE_NODE = ("invalid-attribute", "operand-count", "unknown-operator")

_log = logging.getLogger(__name__)


class Problem(NamedTuple):
    code: str
    message: str  # about one output, it follows that output's name
    port: int | None = None
    severity: Severity = "error"


class Outcome(NamedTuple):
    """What one node gives."""

    outputs: tuple[Known, ...]
    problem: Problem | None
    has_unknown_sizes: bool


def refusal(checks: Sequence[Check], op: Op) -> Problem | None:
    """Why a runtime refuses an operator, whatever its shape rule makes of it."""
    try:
        for check in checks:
            check(op)
    except Impossible as impossible:
        return Problem(impossible.code, impossible.message)
    except Exception:  # a malformed operator must not cost the rest of the model its checks
        _log.debug("a check of %r gave up", op.type, exc_info=True)
    return None


def mismatch(declared: Sequence[Known], found: Sequence[Tensor]) -> Problem | None:
    """What is amiss with the results of an operator that can run. Runtimes pass over a stale shape."""
    stale = None
    for port, (said, tensor) in enumerate(zip(declared, found, strict=True)):
        code = contradiction(said.tensor, tensor)
        if code == "dtype-mismatch":
            message = f"is declared as {said.tensor.dtype}, but its operator gives {tensor.dtype}."
            return Problem("dtype-mismatch", message, port)
        if code and not stale:
            message = f"is declared as {text(said.tensor.dims)}, but its operator gives {text(tensor.dims)}."
            stale = Problem("shape-mismatch", message, port, "warning")
    return stale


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
                return Problem("zero-size", f"has no elements: its shape is {text(shape)}.", port, "warning")
    return None


class Causes:
    """A problem is an echo if an earlier one has left in doubt what it is about."""

    def __init__(self, findings: list[Finding]) -> None:
        self._findings = findings
        self._doubts: dict[int, int] = {}  # by node
        self._blamed: dict[int, Problem] = {}  # the sources of nodes that failed
        self.active = False

    def note(self, index: int, node: Node, problem: Problem | None) -> None:
        """Once `active`, this must see every node."""
        doubts = 0
        for value in node.inputs:
            if value is not None:
                doubts |= self._doubts.get(value.producer, 0)
        if problem is not None:
            is_echo = bool(doubts & _subject(problem))
            if problem.severity == "error" and problem.code not in _OF_THE_NODE:
                # One wrong tensor fails each of its readers alike, and those further on in any way.
                sources = [value.producer for value in node.inputs if value and value.producer >= 0]
                earlier = [self._blamed[source] for source in sources if source in self._blamed]
                is_echo |= problem in earlier or bool(doubts & _FAULTY and earlier)
                self._blamed.update(dict.fromkeys(sources, problem))
            doubts |= _doubts_after(problem)
            if not is_echo:
                self._report(index, node, problem)
        if doubts:
            self._doubts[index] = doubts
            self.active = True

    def _report(self, index: int, node: Node, problem: Problem) -> None:
        message = problem.message
        if problem.port is not None:
            message = f"{_label(node.outputs[problem.port].name)} {message}"
        self._findings.append(Finding(problem.code, problem.severity, message, index))


def _subject(problem: Problem) -> int:
    if problem.code in _OF_THE_NODE:
        return 0
    if problem.code in _OF_DTYPES:
        return _DTYPES
    return _DECLARED if _is_stale(problem) else _SHAPES


def _doubts_after(problem: Problem) -> int:
    """An operator that cannot run on its shapes gives none, so it leaves none in doubt."""
    if problem.severity != "error":
        return _DECLARED * _is_stale(problem)
    if problem.code in _OF_THE_NODE:
        return _FAULTY | _DTYPES | _SHAPES | _DECLARED
    return _FAULTY | (_DTYPES if problem.code in _OF_DTYPES else 0)


def _is_stale(problem: Problem) -> bool:
    return problem.code == "shape-mismatch" and problem.port is not None


def _label(name: str) -> str:
    if not name:
        return "An output"
    return f'"{name[:_MAX_NAME]}…"' if len(name) > _MAX_NAME else f'"{name}"'
