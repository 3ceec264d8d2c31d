"""A worker's job: where in a model's files each weight lies."""

import contextlib
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from opscope.ir import Limits, ReadError, node_id
from opscope.ir.stored import NoValues
from opscope.loading import intake
from opscope.loading.opened import OpenModel
from opscope.parsing.source import Origin
from opscope.parsing.weights.files import Files, Window
from opscope.pipeline.messages import LocateWeights, WeightSpans


class _Recorder(Files):
    """Notes what is asked for. What counts is how a weight is really read, not what its record says."""

    def __init__(self, origin: Origin, limits: Limits, scratch: contextlib.ExitStack) -> None:
        super().__init__(origin, limits, scratch)
        self.spans: list[tuple[str, int, int]] = []
        self._own = origin.path

    def span(self, file: IO[bytes], offset: int, length: int) -> Iterator[bytes]:
        if isinstance(window := getattr(file, "raw", None), Window):
            self.spans.append((str(self._own), window.start + offset, length))
        elif isinstance(file.name, str):  # an inflated member has none
            self.spans.append((file.name, offset, length))
        return super().span(file, offset, length)


def locate(job: LocateWeights, limits: Limits) -> WeightSpans:
    """What was unpacked or inflated has no place in the files, and is left out."""
    tempfile.tempdir = os.fsdecode(job.scratch)
    read: dict[str, list[tuple[str, int, int]]] = {}
    with contextlib.ExitStack() as scratch:
        kept = intake.KeptFiles(scratch)
        source = Path(os.fsdecode(job.source))
        try:
            model = intake.read(source, name=job.name, alone=job.alone, limits=limits, kept=kept)
        except NoValues:  # an upload's outline
            return {}
        files = _Recorder(kept.origins[model], limits, scratch)
        opened = OpenModel(model, files, job.name)
        for node in model.nodes:
            if node.outputs and (value := node.outputs[0]).data:
                files.spans = read[node_id(node)] = []
                with contextlib.suppress(ReadError):
                    tensor = opened.tensor(value)
                    next(tensor.chunks(), None)
                    opened.scaling(value, tensor)  # its scales are other tensors, perhaps large ones
    given = {Path(os.fsdecode(path)).resolve(): number for number, path in enumerate(job.files)}
    names = {name for spans in read.values() for name, _, _ in spans}
    numbers = {name: given[path] for name in names if (path := Path(name).resolve()) in given}
    placed = {
        node: [(numbers[name], at, size) for name, at, size in dict.fromkeys(spans) if name in numbers]
        for node, spans in read.items()
    }
    return {node: spans for node, spans in placed.items() if spans}
