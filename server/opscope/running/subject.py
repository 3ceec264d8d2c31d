"""A model that is ready to run."""

import re
from collections.abc import Mapping, Sequence

from opscope import formats
from opscope.formats.programs import Data, Ran, Refused
from opscope.ir import Value, node_id
from opscope.loading.opened import OpenModel
from opscope.running.schema import RunRefusal
from opscope.running.wiring import Wiring

Values = dict[Value, Data]


class Subject:
    """Its format must have a runtime."""

    def __init__(self, opened: OpenModel) -> None:
        self.opened = opened
        self.model = model = opened.model
        format = formats.named(model.format)
        assert format.cutter and format.runtime
        self.cutter = format.cutter()(model, opened.files)
        self.runner = format.runtime.runner()(model, opened.files)
        self.wiring = wiring = Wiring(model, self.cutter.is_random)
        self.inputs = [model.nodes[index].outputs[0] for index in wiring.of_kind("input")]
        weights = (model.nodes[index].outputs[0] for index in wiring.of_kind("weight"))
        self.defaults = [value for value in weights if value.data and value.data.feedable]  # optional inputs
        self.outputs = [value for index in wiring.of_kind("output") for value in wiring.reads[index]]
        self.operators = [index for index in wiring.of_kind("op") if not wiring.stored[index]]

    def run(self, nodes: Sequence[int], known: Mapping[Value, Data], timed: bool = False) -> Ran:
        """All results of these operators. Each reads what is `known`, even if it is computed or stored."""
        wiring = self.wiring
        reads = dict.fromkeys(value for index in nodes for value in wiring.reads[index])
        feeds = {value: known[value] for value in reads if value in known}
        sources = (value.producer for value in reads if value not in feeds and value.producer >= 0)
        stored = [index for index in sources if wiring.stored[index]]
        wanted = [value for index in nodes for value in wiring.results(index)]
        return self.runner.run([*stored, *nodes], feeds, wanted, timed)

    def _named_in(self, refusal: Refused) -> int | None:
        """For a fault that only the whole model has, the one operator or result that the words name."""
        words = set(re.split(r"""[\s'"(),]+""", refusal.words.replace("Name:", " ")))
        nodes = self.model.nodes
        found = [index for index in self.operators if nodes[index].name and nodes[index].name in words] or [
            index
            for index in self.operators
            if any(value.name in words for value in self.wiring.results(index))
        ]
        return found[0] if len(found) == 1 and not refusal.of_any_part else None

    def describe(self, refusal: Refused) -> RunRefusal:
        if (index := self._named_in(refusal) if refusal.node is None else refusal.node) is None:
            return {"id": None, "name": None, "op": None, "message": refusal.words}
        node = self.model.nodes[index]
        return {"id": node_id(node), "name": node.name, "op": node.op, "message": refusal.words}
