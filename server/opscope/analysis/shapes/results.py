"""The shapes of a whole model."""

import re
from collections.abc import Iterable
from functools import cached_property, reduce

from opscope import formats
from opscope.analysis.shapes.declarations import Declarations, Known, shown
from opscope.analysis.shapes.frames import Frame
from opscope.analysis.shapes.given import Given
from opscope.ir import Finding, Model, TensorType, Value
from opscope.operators.shapes import Shape, Size, Tensor, formulas
from opscope.operators.shapes.sizes import at_least, is_known
from opscope.operators.shapes.tensors import either

_NAMELESS = re.compile(r"\?\d+\+?")
_NEVER, _MAYBE, _SURELY = range(3)  # whether a frame runs


class Shapes:
    def __init__(
        self,
        model: Model,
        roots: dict[int, Frame],
        declarations: Declarations,
        symbols: list[str],
        labels: dict[str, str],
        run_time_sizes: dict[str, Size],
        given: Given,
    ) -> None:
        self.given = given
        self._model = model
        self._roots = roots
        self._declarations = declarations
        self._labels = labels
        self._run_time_sizes = run_time_sizes
        self._in_symbols: dict[Size, Size] = {}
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

    def first_frame(self, graph: int) -> Frame:
        return self._frames[graph][0]

    def in_symbols(self, size: Size) -> Size:
        """With the inputs' unnamed sizes under the names that bind them, such as `batch`."""
        if is_known(size) or not self._labels:
            return size
        if size not in self._in_symbols:
            text = _NAMELESS.sub(lambda match: self._labels.get(match[0], "?"), str(size))
            self._in_symbols[size] = size if "?" in text or "'" in text else formulas.parse(text, {})
        return self._in_symbols[size]

    def shape_in_symbols(self, tensor: Tensor) -> Shape | None:
        shape = tensor.shape
        return tuple(map(self.in_symbols, shape)) if shape and self._labels else shape

    def run_time_symbols(self, nodes: Iterable[int]) -> list[str]:
        """Names for sizes that the data decides: those bound, and the first that these nodes' operands lack.

        Later ones often follow from the first.
        """
        operands = (value for index in nodes for value in self._model.nodes[index].inputs if value)
        sizes = {size for value in operands for size in self.of(value).tensor.shape or ()}
        lacking = {name for size in sizes for name in _NAMELESS.findall(str(size))}
        known = self._run_time_sizes.items()
        bound = [name for name, size in known if isinstance(size, int)]
        return bound + [name for name, size in known if str(size) in lacking][:1]

    @cached_property
    def findings(self) -> list[Finding]:
        """One for each node and code. What fails in a branch that may never run is only a warning."""
        found: dict[tuple[int, str], Finding] = {}
        for frames in self._frames.values():
            for frame in frames:
                runs = self._runs[frame]
                for finding in frame.findings:
                    if (
                        runs != _SURELY
                        and finding.code not in formats.named(self._model.format).conventions.load_faults
                    ):
                        if runs == _NEVER:
                            continue
                        finding = Finding(finding.code, "warning", finding.message, finding.node)
                    found.setdefault((finding.node or 0, finding.code), finding)
        return [found[key] for key in sorted(found)]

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
