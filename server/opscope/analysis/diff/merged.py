"""Both models as one: the second, with all that was removed from the first put back."""

from msgspec.structs import replace

from opscope import structure
from opscope.analysis import Analysis
from opscope.analysis.diff.pairs import NONE, Matching
from opscope.analysis.diff.replaced import inherited_paths, successors
from opscope.analysis.diff.report import Change, Group
from opscope.analysis.diff.side import CONTROL
from opscope.ir import Graph, Model, Value


class Merged:
    """The second model's nodes keep their indices and ids.

    An operand that a remaining node lost comes back as a control edge, which takes no slot.
    """

    def __init__(self, matching: Matching, analyses: tuple[Analysis, Analysis], groups: list[Group]) -> None:
        self._matching = matching
        a, b = matching.a.model, matching.b.model
        self.model = model = Model(b.format, main=b.main, opsets=b.opsets)
        lesser = b if a.provenance == "file" or b.provenance == "names" else a
        model.provenance, model.provenance_reason = lesser.provenance, lesser.provenance_reason
        model.scope_types = a.scope_types | b.scope_types
        model.graphs = [Graph(graph.id, graph.name) for graph in b.graphs]
        graphs = [
            matching.graphs[number] if number in matching.graphs else model.add_graph(graph.name)
            for number, graph in enumerate(a.graphs)
        ]
        self.of_a = matching.in_b[:]  # where each node of the first model is
        gone = [x for x, y in enumerate(matching.in_b) if y == NONE]
        for node in b.nodes:
            outputs = [_typed(value, analyses[1]) for value in node.outputs]
            model.add(node.graph, replace(node, outputs=outputs))
        for x in gone:
            node = a.nodes[x]
            outputs = [_typed(value, analyses[0]) for value in node.outputs]
            calls = tuple(replace(call, graph=graphs[call.graph]) for call in node.calls)
            self.of_a[x] = model.add(graphs[node.graph], replace(node, outputs=outputs, calls=calls))
        for node in model.nodes[: len(b.nodes)]:
            node.inputs = [self._operand(value, None) for value in node.inputs]
        for node in model.nodes[len(b.nodes) :]:
            node.inputs = [self._operand(value, self.of_a) for value in node.inputs]
            node.controls = tuple(self.of_a[source] for source in node.controls)
        # Edges of the nodes that remain, as reader and slot. Control inputs are numbered after operands.
        self.lost: list[tuple[int, int]] = []
        self.gained: list[tuple[int, int]] = []
        self._rewire()
        replaced = {self.of_a[x]: y for x, y in successors(matching, groups).items()}
        removed = structure.Removed(len(b.nodes), replaced)
        paths = inherited_paths(matching, groups)
        paths |= {x: b.nodes[y].path for x, y in replaced.items() if not model.nodes[x].path}
        self.structure = structure.build(model, paths, removed)
        for index in range(len(b.nodes), len(model.nodes)):  # or a scope would sum the weights of both
            self.structure.params[index] = self.structure.unknown_weights[index] = 0

    def place(self, change: Change) -> int:
        return self.of_a[change.a or 0] if change.b is None else change.b

    def _operand(self, value: Value | None, places: list[int] | None) -> Value | None:
        if value is None or value.producer < 0:
            return value
        outputs = self.model.nodes[places[value.producer] if places else value.producer].outputs
        return outputs[value.port] if value.port < len(outputs) else Value(value.name, value.type)

    def _rewire(self) -> None:
        matching, nodes = self._matching, self.model.nodes
        a, b = matching.a, matching.b
        for x, y in matching.pairs():
            if (before := matching.in_terms_of_b(a.reads[x])) == b.reads[y]:
                continue
            was, now = set(before), {source for _, source, _ in b.reads[y]}
            self.gained += [(y, edge[0]) for edge in b.reads[y] if edge[0] >= 0 and edge not in was]
            # Where an operator was put into an edge, the way round it would only add clutter.
            inserted = {slot for slot, source, _ in b.reads[y] if matching.in_a[source] == NONE}
            lost = {
                self.of_a[source]: None
                for slot, source, _ in a.reads[x]
                if slot >= CONTROL and not a.stored[source] and self.of_a[source] not in now
                if matching.in_b[source] == NONE or slot not in inserted
            }
            node = nodes[y]
            controls = enumerate(node.controls, len(node.inputs))
            self.gained += [(y, slot) for slot, source in controls if (CONTROL, source, 0) not in was]
            self.lost += [(y, slot) for slot, _ in enumerate(lost, len(node.inputs) + len(node.controls))]
            node.controls += tuple(lost)


def _typed(value: Value, analysed: Analysis) -> Value:
    known = analysed.shapes.of(value)
    return Value(value.name, known.type, value.data, inferred=known.inferred)
