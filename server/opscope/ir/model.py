"""Models, graphs and nodes.

Nodes refer to each other by index, so the structures hold no cycles, need no collector, and
serialise as they are.
"""

from collections.abc import Mapping
from typing import Any, Literal

from msgspec import Struct

from opscope.ir.tensors import Value

Json = Any  # strict JSON: NaN, infinities and integers past 2^53 are strings
Kind = Literal["op", "input", "output", "weight"]
Severity = Literal["error", "warning", "info"]
# The file holds the graph; it was derived from a configuration; or there are only names, and no edges.
Provenance = Literal["file", "derived", "names"]

_ID_LETTERS: dict[Kind, str] = {"op": "o", "input": "i", "output": "r", "weight": "w"}


class Call(Struct, frozen=True, gc=False, array_like=True):
    """An operator's use of a branch, loop body or function."""

    role: str  # such as "then_branch"
    graph: int  # an index into Model.graphs
    # The graph's input i receives the operand `first_operand + i`, and the operator's output j is
    # the graph's output `first_result + j`. None where they are not connected.
    first_operand: int | None = 0
    first_result: int | None = 0


class Node(Struct, eq=False, gc=False, array_like=True):
    """An operator, a graph input or weight (one output), or a graph output (one input)."""

    kind: Kind
    name: str
    op: str = ""
    inputs: list[Value | None] = []  # None is an omitted operand; a value may be an outer graph's
    outputs: list[Value] = []
    attributes: dict[str, Json] = {}
    path: tuple[str, ...] = ()  # the scopes that the file declares, outermost first
    controls: tuple[int, ...] = ()  # nodes that must run first
    calls: tuple[Call, ...] = ()
    domain: str = ""
    metadata: dict[str, str] | None = None  # shown, never compared: device, doc string
    graph: int = 0
    ordinal: int = 0  # position among its graph's nodes of the same kind

    def attributes_in(self, call: Mapping[str, Json]) -> dict[str, Json]:
        """In a function's body, `@name` stands for an attribute of the call, or for none if that is None."""
        given = {
            name: call[value[1:]]
            for name, value in self.attributes.items()
            if isinstance(value, str) and value[:1] == "@" and value[1:] in call
        }
        if not given:
            return self.attributes
        return {name: value for name, value in (self.attributes | given).items() if value is not None}

    # Compared, never shown: what decides its behaviour and `attributes` leave out or abridge, by name.
    unshown: dict[str, Value] | None = None


class Graph(Struct, eq=False):
    id: str  # "g0", "g1", … by position in the file, whichever graph is the main one
    name: str
    nodes: list[int] = []
    counts: dict[Kind, int] = {}
    is_function: bool = False  # it runs only if it is called
    defaults: dict[str, Json] = {}  # of a function's attributes; None for one that is then left out


class Finding(Struct, frozen=True):
    code: str
    severity: Severity
    message: str
    node: int | None = None


class Model(Struct, eq=False):
    format: str
    graphs: list[Graph] = []
    nodes: list[Node] = []  # of all graphs
    main: int = 0  # the graph to show first
    findings: list[Finding] = []
    metadata: dict[str, str] = {}  # producer, versions and the like, as label and text
    opsets: dict[str, int] = {}  # operator set version by domain
    scope_types: dict[tuple[str, ...], str] = {}  # the class of a declared scope, if the file has it
    # Other files that it names, from the folder that was given or that holds it. The size of each as it was
    # read, or None if it was absent or not the model's.
    named_files: dict[str, int | None] = {}
    provenance: Provenance = "file"
    provenance_reason: str = ""  # a sentence: what the graph was derived from, or why there is none
    saved_as: str = ""  # what people call the file, if that is not its format's title
    # The format's own record of the file, for its cutter and runner. Set only under `Source.for_values`.
    record: Any = None
    # Gives bytes by a `Weight`'s file, offset and length, while the files are there. It is never stored.
    stored_bytes: Any = None

    def add_graph(self, name: str, is_function: bool = False) -> int:
        self.graphs.append(Graph(f"g{len(self.graphs)}", name, is_function=is_function))
        return len(self.graphs) - 1

    def add(self, graph: int, node: Node) -> int:
        """Append a node, make it the producer of its outputs, and return its index.

        Ids come from this order, so readers add a graph's operators as the file lists them.
        """
        index = len(self.nodes)
        owner = self.graphs[graph]
        node.graph = graph
        node.ordinal = ordinal = owner.counts.get(node.kind, 0)
        owner.counts[node.kind] = ordinal + 1
        for port, value in enumerate(node.outputs):
            value.producer = index
            value.port = port
        owner.nodes.append(index)
        self.nodes.append(node)
        return index

    def extend(self, graph: int, nodes: list[Node]) -> None:
        """Append many nodes of one kind, which were made with all that `add` would set."""
        if nodes:
            owner = self.graphs[graph]
            owner.counts[nodes[-1].kind] = nodes[-1].ordinal + 1
            owner.nodes += range(len(self.nodes), len(self.nodes) + len(nodes))
            self.nodes += nodes


def node_id(node: Node) -> str:
    """The id that links and stored data use: `o12` in the file's first graph, else `g3.o12`."""
    local = f"{_ID_LETTERS[node.kind]}{node.ordinal}"
    return f"g{node.graph}.{local}" if node.graph else local
