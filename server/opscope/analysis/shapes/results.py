"""The shapes of a whole model."""

import re
from functools import cached_property, reduce

from opscope.analysis.shapes.declarations import Declarations, Known, shown
from opscope.analysis.shapes.frames import Frame, Visit
from opscope.ir import Dim, Finding, Model, TensorType, Value, node_id
from opscope.opsets.shapes import UNKNOWN, Size, formulas
from opscope.opsets.shapes.sizes import at_least, is_known, written
from opscope.opsets.shapes.tensors import either

_NEVER, _MAYBE, _SURELY = range(3)  # whether a frame runs


class Shapes:
    def __init__(
        self,
        model: Model,
        roots: dict[int, Frame],
        declarations: Declarations,
        symbols: list[str],
        labels: dict[str, str],
    ) -> None:
        self._model = model
        self._roots = roots
        self._declarations = declarations
        self._labels = labels
        self.symbols = symbols  # that can be bound, whether they are or not
        self._runs = self._how_frames_run()
        self._frames: dict[int, list[Frame]] = {}  # by graph; those that never run only if no other does
        for frame, runs in sorted(self._runs.items(), key=lambda entry: -entry[1]):
            frames = self._frames.setdefault(frame.graph, [])
            if runs != _NEVER or not frames or self._runs[frames[0]] == _NEVER:
                frames.append(frame)

    @property
    def main(self) -> Frame:
        return self._roots[self._model.main]

    def of(self, value: Value) -> Known:
        """What holds in every call of the value's graph."""
        if value.producer < 0:
            return self._declarations.known(value)
        frames = self._frames[self._model.nodes[value.producer].graph]
        if len(frames) == 1:
            return frames[0].of(value)
        return reduce(_common, dict.fromkeys(frame.of(value) for frame in frames))

    def formula(self, size: Size) -> Dim:
        """A number, a formula in `symbols` and the file's other names, or None."""
        if is_known(size) or size is UNKNOWN:
            return written(size)
        text = re.sub(r"\?\d+\+?", lambda match: self._labels.get(match[0], "?"), str(size))
        return None if "?" in text else text if "'" in text else written(formulas.parse(text, {}))

    def called(self, frame: Frame, node: int, number: int = 0) -> Visit:
        """The frame of `model.nodes[node].calls[number]`, and how often it runs.

        A call that was not followed, such as a recursive one, gives its graph with unknown operands.
        """
        visit = frame.visits.get((node, number))
        return visit or Visit(self._roots[self._model.nodes[node].calls[number].graph], UNKNOWN)

    def frame_at(self, id: str) -> Frame | None:
        """The frame that holds a page id such as `o7/g3.o4`; None outside calls, where `of` answers."""
        *steps, last = id.split("/")
        frame: Frame | None = None
        while steps:
            caller = self._callers.get(steps.pop(0))
            if caller is None:
                return None
            node = self._model.nodes[caller]
            if steps and steps[0][:1] == "c" and steps[0][1:].isdecimal():
                number = int(steps.pop(0)[1:])
            else:
                graph = _graph_named_in(steps[0] if steps else last)
                number = next(
                    (at for at, call in enumerate(node.calls) if call.graph == graph), len(node.calls)
                )
            outer = [frame] if frame else self._frames[node.graph]
            if number >= len(node.calls) or len(outer) > 1 or outer[0].graph != node.graph:
                return None
            frame = self.called(outer[0], caller, number).frame
        return frame

    @cached_property
    def findings(self) -> list[Finding]:
        """One for each node and code. What fails in a branch that may never run is only a warning."""
        found: dict[tuple[int, str], Finding] = {}
        for frames in self._frames.values():
            for frame in frames:
                runs = self._runs[frame]
                for finding in frame.findings if runs != _NEVER else ():
                    if runs == _MAYBE:
                        finding = Finding(finding.code, "warning", finding.message, finding.node)
                    found.setdefault((finding.node or 0, finding.code), finding)
        return [found[key] for key in sorted(found)]

    @cached_property
    def _callers(self) -> dict[str, int]:
        return {node_id(node): index for index, node in enumerate(self._model.nodes) if node.calls}

    def _how_frames_run(self) -> dict[Frame, int]:
        runs: dict[Frame, int] = {}
        todo = [
            (frame, _SURELY if graph == self._model.main else _MAYBE) for graph, frame in self._roots.items()
        ]
        while todo:
            frame, level = todo.pop()
            if runs.get(frame, -1) < level:
                runs[frame] = level
                for inner, times in frame.visits.values():
                    todo.append((inner, min(level, _NEVER if times == 0 else _MAYBE + at_least(times, 1))))
        return runs


def _graph_named_in(id: str) -> int:
    """Of a node, scope or graph: `g3.o4`, `s2.g3.o4` and `g3` lie in graph 3, and `o4` in graph 0."""
    return next((int(part[1:]) for part in id.split(".") if part[:1] == "g" and part[1:].isdecimal()), 0)


def _common(a: Known, b: Known) -> Known:
    tensor = either(a.tensor, b.tensor)
    x, y = a.type, b.type
    if x == y:
        type = x
    elif x.container or y.container:
        type = shown(tensor)
    else:
        shape = None
        if x.shape is not None and y.shape is not None and len(x.shape) == len(y.shape):
            shape = tuple(m if m == n else None for m, n in zip(x.shape, y.shape, strict=True))
        type = TensorType(x.dtype if x.dtype == y.dtype else None, shape)
    return Known(type, a.inferred or b.inferred, tensor)
