"""Finds scopes for the operators that a quantizer wrote in place of others, without their scopes."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from opscope.ir.node_columns import listed
from opscope.structure.parts import Parts
from opscope.structure.recognition.wiring import Wiring
from opscope.structure.strays import Path, common_path

_FARTHEST = 64  # steps back to an operator with a scope, and words of a weight's name


class Replacements:
    def __init__(self, maker: Parts, wiring: Wiring) -> None:
        self._maker = maker
        self._wiring = wiring
        self._paths = maker.paths

    def place(self) -> None:
        flow, paths, wiring = self._maker.flow, self._paths, self._wiring
        typed = flow.typed(lambda meaning: meaning.scale_slots and meaning.category != "quantization")
        quantized = [index for index in listed(typed) if not flow.constants.folded[index]]
        if not quantized or not any(paths):
            return
        cores = sorted((index for index in quantized if not paths[index]), key=flow.rank.__getitem__)
        runs = {core: self._run(core) for core in cores}
        for core in cores:
            self._move(runs[core], self._by_weights(runs[core]))
        for core in reversed(cores):
            if not paths[core]:
                self._move(runs[core], self._by_wiring(core, runs[core][-1]))
        for source in dict.fromkeys(source for index in quantized for source in flow.feeders[index]):
            if not paths[source] and wiring.meanings[source].category == "quantization":
                paths[source] = common_path(map(paths.__getitem__, flow.readers[source]))

    def _move(self, run: list[int], path: Path) -> None:
        for index in run:
            self._paths[index] = path
            for source in self._maker.flow.feeders[index]:
                if not self._paths[source] and self._wiring.is_scale(source):
                    self._paths[source] = path

    def _run(self, core: int) -> list[int]:
        """With the unscoped operators that convert its result and add its bias."""
        run, readers = [core], self._maker.flow.readers
        while len(after := readers[run[-1]]) == 1 and not self._paths[after[0]]:
            if not (self._wiring.passes(after[0]) or self._is_bias(after[0], core)):
                break
            run.append(after[0])
        return run

    def _is_bias(self, index: int, core: int) -> bool:
        wiring = self._wiring
        return wiring.is_layer(core) and wiring.op(index) == "add" and wiring.source(index) == core

    def _by_weights(self, run: list[int]) -> Path:
        """The scope that its weights are named after, if some scope around that is still in the file."""
        for name in self._weight_names(run):
            words = name.split(".", _FARTHEST)[:-1]
            for length in range(len(words), 0, -1):
                if path := self._modules.get(".".join(words[:length])):
                    return (*path, ".".join(words[length:])) if words[length:] else path
        return ()

    def _weight_names(self, run: list[int]) -> Iterator[str]:
        """A weight that several operators read may be named after any of them."""
        flow = self._maker.flow
        for index in run:
            for value in self._wiring.constants(index):
                stored = flow.constants.stored.get(value, value)
                if stored.producer >= 0 and self._uses[stored.producer] == 1 and value.type.shape != ():
                    yield stored.name

    def _by_wiring(self, core: int, last: int) -> Path:
        """That of its bias, or of the heads it is split into, or else the innermost around its neighbours."""
        wiring, paths = self._wiring, self._paths
        readers, sources = wiring.readers[core], wiring.streams[core]
        if self._is_bias(last, core):
            readers = wiring.readers[last]
        if len(readers) == 1 and wiring.is_layer(core):
            is_branch = len(sources) == 1 and len(wiring.readers[sources[0]]) > 1
            if self._is_bias(readers[0], core) or (is_branch and wiring.op(readers[0]) == "reshape"):
                return paths[readers[0]]
        around = [*filter(None, map(self._path_behind, sources)), *map(paths.__getitem__, readers)]
        return common_path(around) if readers and len(around) > len(readers) else ()

    def _path_behind(self, index: int) -> Path:
        for _ in range(_FARTHEST):
            if self._paths[index] or not (sources := self._wiring.streams[index]):
                break
            index = max(sources, key=self._wiring.rank.__getitem__)
        return self._paths[index]

    @cached_property
    def _uses(self) -> list[int]:
        columns = self._maker.flow.columns
        counts: list[int] = np.bincount(columns.producer, minlength=len(self._paths)).tolist()
        return counts

    @cached_property
    def _modules(self) -> dict[str, Path]:
        """Each scope by the dotted name that begins those of its weights."""
        found: dict[str, Path] = {}
        for path in dict.fromkeys(self._paths):
            name = outer = ""
            for depth, own in enumerate(path, 1):
                # PyTorch names a container's children after it: layer1/layer1.0.
                name += own[len(outer) :] if own.startswith(f"{outer}.") else f".{own}"
                found.setdefault(name[1:], path[:depth])
                outer = own
        return found
