"""Builds the model from parsed MetaGraphDefs: their graphs, functions and signatures."""

from collections.abc import Iterator
from typing import Any

from opscope.formats.tensorflow import entry, pytorch, results, tensors
from opscope.formats.tensorflow.graphs import GraphBuilder, Library
from opscope.ir import Model, Node, ReadError, TensorType, Value, Weight
from opscope.parsing import unshown, values
from opscope.parsing.assembly import Assembly
from opscope.parsing.source import Source

_SPARE_OUTPUTS = 100_000
_RUN_ON_LOADING = ("saved_model_main_op", "legacy_init_op")  # collections of version 1


def build(meta_graphs: list[Any], form: str, source: Source) -> Model:
    if not any(meta.graph_def.node or meta.graph_def.library.function for meta in meta_graphs):
        raise ReadError("the TensorFlow model has no nodes, so it may be truncated")
    assembly = Assembly("tensorflow", source)
    model = assembly.model
    served = [meta for meta in meta_graphs if "serve" in meta.meta_info_def.tags]
    shown = (served or meta_graphs)[0]
    spare_outputs = (_SPARE_OUTPUTS + sum(meta.ByteSize() for meta in meta_graphs)) // len(meta_graphs)
    for meta in meta_graphs:
        main = _add_meta_graph(assembly, meta, spare_outputs, is_shown=meta is shown)
        if meta is shown:
            model.main = main
    model.metadata = {"Saved as": form} | _metadata(shown)
    pytorch.interpret(model)
    return assembly.finish()


def _add_meta_graph(assembly: Assembly, meta: Any, spare_outputs: int, *, is_shown: bool) -> int:
    """Return the graph that holds its network."""
    model, proto = assembly.model, meta.graph_def
    top = model.add_graph(", ".join(meta.meta_info_def.tags) or "main")
    functions = proto.library.function[:]
    graphs = [model.add_graph(function.signature.name, is_function=True) for function in functions]
    definitions = [*meta.meta_info_def.stripped_op_list.op, *(function.signature for function in functions)]
    library = Library(
        assembly,
        proto.versions.producer,
        {model.graphs[graph].name: graph for graph in graphs if model.graphs[graph].name},
        results.declared_results(definitions),
        spare_outputs,
    )
    builder = GraphBuilder(library, top)
    builder.add_operators(proto.node)
    outputs = {
        (output.key, output.value.name): None
        for signature in entry.signatures(meta)
        for output in sorted(signature.value.outputs, key=lambda output: output.key)
        if output.value.name
    }
    for name, reference in outputs:
        builder.add_output(name, reference)
    _note_signatures(builder, meta)
    _note_defaults(builder, meta)
    network = entry.find(meta) if is_shown else None
    main = library.functions.get(network.function, top) if network else top
    if not proto.node and graphs and main == top:
        main = graphs[0]
    for graph, function in zip(graphs, functions, strict=True):
        _add_function(GraphBuilder(library, graph), function, network if graph == main else None, builder)
    if library.modules:
        from opscope.formats.tensorflow.embedded import open_module  # few models need MLIR's parsers

        for index, module in library.modules:
            open_module(assembly, index, module)
    return main


def _note_signatures(builder: GraphBuilder, meta: Any) -> None:
    """What feeds or fetches each node from outside the graph."""
    keys: dict[Node, list[str]] = {}
    for key, reference in _outer_references(meta):
        if reference and (node := builder.node_named(reference)):
            port = reference.partition(":")[2].removeprefix("0")
            keys.setdefault(node, []).append(key + f" at {port}" * bool(port))
    tags = ", ".join(sorted(meta.meta_info_def.tags))  # by which a loader chooses the signatures
    for node, names in keys.items():
        unshown.setting(node, "signatures", ", ".join(sorted(names)) + f" ({tags})" * bool(tags))


def _note_defaults(builder: GraphBuilder, meta: Any) -> None:
    """What a signature feeds where its caller gives nothing."""
    for signature in meta.signature_def:
        fed = {end.key: end.value.name for end in signature.value.inputs}
        for default in signature.value.defaults:
            if node := builder.node_named(fed.get(default.key, "")):
                node.attributes[f"{signature.key}.default"] = tensors.tensor_value(default.value)


def _outer_references(meta: Any) -> Iterator[tuple[str, str]]:
    """Those of signatures, of assets and of what a loader runs, each with what it stands for."""
    for signature in meta.signature_def:
        for end in (*signature.value.inputs, *signature.value.outputs):
            yield from _components(f"{signature.key}/{end.key}", end.value)
    for asset in meta.asset_file_def:
        yield f"assets/{asset.filename}", asset.tensor_info.name
    for collection in meta.collection_def:
        if collection.key in _RUN_ON_LOADING:
            yield from (("on loading", name) for name in collection.value.node_list.value)


def _components(key: str, info: Any) -> Iterator[tuple[str, str]]:
    """A sparse or ragged tensor is several of the graph's."""
    yield key, info.name
    for field, name in info.coo_sparse.ListFields():
        yield f"{key}.{field.name.removesuffix('_tensor_name')}", name
    for at, component in enumerate(info.composite_tensor.components):
        yield from _components(f"{key}[{at}]", component)


def _add_function(
    builder: GraphBuilder, function: Any, network: entry.Entry | None, top: GraphBuilder
) -> None:
    arguments = function.signature.input_arg[:]
    # Variables and constants that the network captures come after its inputs. There they are weights.
    captured = [
        at
        for at, argument in enumerate(arguments)
        if network and (at in network.variables or tensors.dtype(argument.type) == "resource")
    ]
    first_weight = min(captured, default=len(arguments))
    for at, (argument, type) in enumerate(zip(arguments, _argument_types(function), strict=True)):
        held = None
        if argument.handle_data:
            held = TensorType(
                tensors.dtype(argument.handle_data[0].dtype), tensors.shape(argument.handle_data[0].shape)
            )
        elif network and at in network.variables:
            held = top.variable_type(network.variables[at])
        if network and at >= first_weight:
            stored = top.captured(network.variables.get(at), held)
            value = Value(argument.name, held or (stored and stored.type) or type, _standing_for(stored))
            node = Node("weight", network.variables.get(at, argument.name), outputs=[value])
        else:
            node = Node(
                "input", argument.name, outputs=[Value(argument.name, results.handle(held) if held else type)]
            )
        builder.add_argument(argument.name, node, held)
    builder.add_operators(function.node_def)
    for effect in function.control_ret:
        if acting := builder.node_named(effect.value):
            unshown.setting(acting, "runs on every call", "yes")
    returned = {result.key: result.value for result in function.ret}
    for at, result in enumerate(function.signature.output_arg):
        name = network.outputs.get(at, result.name) if network else result.name
        builder.add_output(name, returned.get(result.name, result.name))


def _standing_for(stored: Value | None) -> Weight:
    """An argument is no further tensor, but the one that the top level passes."""
    if stored is None or stored.data is None:
        return Weight(purpose="variable")
    return Weight(purpose=stored.data.purpose, storage=stored.data.storage)


def _argument_types(function: Any) -> list[TensorType]:
    shapes = dict(
        enumerate(results.listed_shapes({item.key: item.value for item in function.attr}, "_input_shapes"))
    )
    for argument in function.arg_attr:
        for shape in results.listed_shapes({item.key: item.value for item in argument.value.attr})[:1]:
            shapes[argument.key] = shape
    arguments = function.signature.input_arg
    return [TensorType(tensors.dtype(argument.type), shapes.get(at)) for at, argument in enumerate(arguments)]


def _metadata(meta: Any) -> dict[str, str]:
    info = meta.meta_info_def
    known = {
        "Producer": info.tensorflow_version and f"TensorFlow {info.tensorflow_version}",
        "Graph version": str(meta.graph_def.versions.producer or ""),
        "Tags": ", ".join(info.tags),
    }
    for signature in entry.signatures(meta):
        sides = [_signature_side(side) for side in (signature.value.inputs, signature.value.outputs)]
        known[f"Signature {signature.key}"] = " → ".join(sides)
    return {values.text(label): values.text(text) for label, text in known.items() if text}


def _signature_side(entries: Any) -> str:
    types = {
        item.key: TensorType(tensors.dtype(item.value.dtype), tensors.shape(item.value.tensor_shape))
        for item in entries
    }
    return f"({', '.join(f'{name}: {values.type_text(types[name])}' for name in sorted(types))})"
