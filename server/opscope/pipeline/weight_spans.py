"""A worker's job: where in a model's files its large weights lie."""

import contextlib
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from opscope.ir import Limits, ReadError, node_id
from opscope.pipeline.messages import LocateWeights, WeightSpans
from opscope.readers import intake
from opscope.readers.weights import OpenModel
from opscope.readers.weights.files import Files

_LARGE_BYTES = 2**14  # far more than a reader looks into for a preview or a shape
_Span = tuple[Path, int, int]


class _Recorder(Files):
    """Notes what is asked for. What counts is how a weight is really read, not what its record says."""

    def __init__(self, origin: intake.Origin, limits: Limits) -> None:
        super().__init__(origin, limits)
        self.spans: list[_Span] = []
        self._own = origin.path

    def blocks(self, offset: int, length: int, location: str | None = None) -> Iterator[bytes]:
        if path := self._own if location is None else self.beside(location):
            self.spans.append((path, offset, length))
        return super().blocks(offset, length, location)


def locate(job: LocateWeights, limits: Limits) -> WeightSpans:
    """Weights inside archives are left out."""
    tempfile.tempdir = os.fsdecode(job.scratch)
    numbers = {Path(os.fsdecode(path)).resolve(): number for number, path in enumerate(job.files)}
    with contextlib.ExitStack() as scratch:
        keeper = intake.Keeper(scratch)
        source = Path(os.fsdecode(job.source))
        model = intake.read(source, name=job.name, alone=job.alone, limits=limits, keeper=keeper)
        files = _Recorder(keeper.origins[model], limits)
        opened = OpenModel(model, files, job.name)
        read: dict[str, list[_Span]] = {}
        for node in model.nodes:
            if node.outputs and (value := node.outputs[0]).data:
                files.spans = read[node_id(node)] = []
                with contextlib.suppress(ReadError):
                    tensor = opened.tensor(value)
                    opened.scaling(value, tensor)  # its scales are other tensors, perhaps large ones
                    next(tensor.chunks(), None)
    large = {
        node: [
            (numbers[path.resolve()], offset, length)
            for path, offset, length in dict.fromkeys(spans)
            if length >= _LARGE_BYTES and path.resolve() in numbers
        ]
        for node, spans in read.items()
    }
    return {node: spans for node, spans in large.items() if spans}
