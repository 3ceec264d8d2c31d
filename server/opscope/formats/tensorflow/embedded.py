"""Opens the StableHLO module that JAX leaves in an `XlaCallModule`."""

from opscope.formats.common.mlir import bytecode, text
from opscope.formats.common.mlir.graphs import Builder
from opscope.ir import Call, Model, Node, ReadError, Weight
from opscope.parsing import text as texts
from opscope.parsing.assembly import Assembly
from opscope.parsing.limits import PastLimit


def open_module(assembly: Assembly, index: int, module: bytes) -> None:
    """One that cannot be read leaves the operator opaque, so that its costs are marked as missing."""
    model = assembly.model
    try:
        if module.startswith(bytecode.SIGNATURE):
            document = bytecode.parse(module, assembly)
        else:
            document = text.parse(texts.decoded(module, "replace"), assembly)
        graph = Builder(assembly, document).build()
    except PastLimit:
        raise
    except ReadError as error:
        assembly.report("unopened-module", "info", f"Its module is not opened: {error.cause}.", index)
        return
    if graph is not None:
        _connect(model, model.nodes[index], graph)


def _connect(model: Model, call: Node, graph: int) -> None:
    """The runtime puts a platform's index and tokens before the operands, and tokens before the results."""
    counts = model.graphs[graph].counts
    inputs = [
        node for node in map(model.nodes.__getitem__, model.graphs[graph].nodes) if node.kind == "input"
    ]
    extra = max(len(inputs) - len(call.inputs), 0)
    for position, node in enumerate(inputs):
        if position < extra:
            node.kind, node.outputs[0].data = "weight", Weight("set when it runs", purpose="fixed")
        else:
            node.ordinal -= extra
    counts["input"], counts["weight"] = len(inputs) - extra, extra
    listed = call.attributes.get("Tout")
    tokens = counts.get("output", 0) - len(listed) if isinstance(listed, list) else 0
    call.calls = (Call("function", graph, 0, max(tokens, 0)),)
