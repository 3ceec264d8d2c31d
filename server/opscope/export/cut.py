"""Chooses the nodes of a scope or a path, with their weights and borders, for a format's cutter."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from zipfile import ZipFile

from opscope import formats, structure
from opscope.analysis import shapes
from opscope.export import parts
from opscope.export.request import ExportError, Selection
from opscope.formats.programs import Cutter, Piece
from opscope.ir import Model, Value, node_id
from opscope.loading.opened import OpenModel
from opscope.parsing.assembly import quoted
from opscope.running.wiring import Wiring


def write(
    opened: OpenModel, selection: Selection, dims: Mapping[str, int], target: Path, to: str | None = None
) -> list[Path]:
    """Raises ExportError or ReadError. `to` is the format that was asked for."""
    cutter = cutter_of(opened, to)
    piece = choose(Wiring(opened.model, cutter.is_random), selection, dims)
    check_target(opened, target)
    return cutter.write(piece, target)


def write_as_one(opened: OpenModel, selection: Selection, dims: Mapping[str, int], target: Path) -> str:
    """For a download: the model, or a zip if it takes several files. Returns the extension."""
    (folder := target.with_name("parts")).mkdir()
    files = write(opened, selection, dims, folder / f"model.{opened.model.format}")
    if len(files) > 1:
        zip_up(files, folder, target)
        return "zip"
    files[0].rename(target)
    return opened.model.format


def zip_up(files: Iterable[Path], folder: Path, target: Path) -> None:
    with ZipFile(target, "w") as archive:
        for file in files:
            archive.write(file, file.relative_to(folder))
            file.unlink()


def check_target(opened: OpenModel, target: Path) -> None:
    own = [opened.files.path(), *filter(None, map(opened.files.beside, opened.model.named_files))]
    if target.exists() and any(map(target.samefile, own)):
        raise ExportError(f"{quoted(target.name)} is part of the model itself; choose another file")


def cutter_of(opened: OpenModel, to: str | None = None) -> Cutter:
    format = formats.named(opened.model.format)
    if format.cutter is None or to not in (None, format.name):
        able = " or ".join(each.title for each in formats.built_in() if each.cutter)
        raise ExportError(f"only {able} models can be cut, and this is {format.title}; nothing is converted")
    return format.cutter()(opened.model, opened.files)


def choose(wiring: Wiring, selection: Selection, dims: Mapping[str, int], is_run: bool = False) -> Piece:
    """With `is_run`, a run will tell the types that cannot be inferred."""
    model = wiring.model
    chosen, way = _path(wiring, selection) if selection.between else _scope(model, selection)
    operators = {index for index in chosen if model.nodes[index].kind == "op"}
    computing = {index for index in operators if not wiring.static[index]} or operators
    outputs = _outputs(wiring, chosen, computing, selection)
    if not outputs:
        raise ExportError("there is no operator in it")
    starts = sorted(
        computing | {value.producer for value in outputs if model.nodes[value.producer].kind != "input"}
    )
    nodes = wiring.ordered(starts, lambda index: index in computing or wiring.static[index])
    inputs = wiring.inputs_of(nodes)
    if missing := [value for value in inputs if value.producer < 0]:
        raise ExportError(f"nothing produces {quoted(missing[0].name)}, which it reads")
    if selection.is_whole:
        inputs = [model.nodes[index].outputs[0] for index in wiring.of_kind("input")]
    inferred = shapes.infer(model, dims)
    types = {
        value: value.type if value.type.container else inferred.of(value).type
        for value in (*inputs, *outputs)
    }
    untyped = [value for value in inputs if not (types[value].dtype or types[value].container)]
    if untyped and not is_run:
        raise ExportError(f"the type of its input {quoted(untyped[0].name)} is unknown; cut a larger part")
    inputs.sort(key=lambda value: (value.producer, value.port))
    callers = _callers(model, model.nodes[chosen[0]].graph, way)
    taken, given = ({value: types[value] for value in each} for each in (inputs, outputs))
    return Piece(nodes, taken, given, callers)


def _outputs(wiring: Wiring, chosen: list[int], computing: set[int], selection: Selection) -> list[Value]:
    """What is read outside. Of a path, the results of its end; of a dead end, those that nothing reads."""
    nodes = wiring.model.nodes
    if selection.is_whole:
        return list(
            dict.fromkeys(value for index in wiring.of_kind("output") for value in wiring.reads[index])
        )
    graph = nodes[chosen[0]].graph
    results = [value for index in sorted(computing) for value in wiring.results(index)]
    leaving = [
        value
        for value in results
        if any(reader not in computing and nodes[reader].graph == graph for reader in wiring.readers[value])
    ]
    if selection.between and chosen[-1] in computing:
        leaving = list(dict.fromkeys([*wiring.results(chosen[-1]), *leaving]))
    return leaving or [value for value in results if not wiring.readers[value]]


def _scope(model: Model, selection: Selection) -> tuple[list[int], str]:
    wanted = selection.scope or ""
    # A call is cut whole, so that the part's borders are tensors of the graph that it stands in.
    if found := [at for at, node in enumerate(model.nodes) if node_id(node) == wanted.rpartition("/")[2]]:
        return found, wanted
    trees = structure.build(model)
    try:
        part = parts.find(model, trees.full if selection.tree == "full" else trees.declared, selection.scope)
    except parts.NoSuchScope:  # the full tree dissolves some of the file's own scopes
        try:
            part = parts.find(model, trees.declared, selection.scope)
        except parts.NoSuchScope:
            if len(found := _nodes_called(model, wanted)) == 1:
                return found, wanted
            raise
    return part.nodes(), part.id


def _path(wiring: Wiring, selection: Selection) -> tuple[list[int], str]:
    assert selection.between
    model = wiring.model
    first, second = (_end(model, name, selection) for name in selection.between)
    for starts, ends in ((first, second), (second, first)):
        if model.nodes[starts[0]].graph == model.nodes[ends[0]].graph and (
            found := wiring.between(starts, ends)
        ):
            return list(dict.fromkeys([*starts, *ends, *found])) if len(
                starts + ends
            ) > 2 else found, selection.between[0]
    raise ExportError("no path leads from {} to {}".format(*map(quoted, selection.between)))


def _end(model: Model, name: str, selection: Selection) -> list[int]:
    """A node, or all those of a scope."""
    found = _nodes_called(model, name)
    if len(found) > 1:
        ids = ", ".join(node_id(model.nodes[index]) for index in found[:8])
        raise ExportError(f"several nodes are called {quoted(name)}; give one's id: {ids}")
    try:
        return found or _scope(model, Selection(name, tree=selection.tree))[0]
    except parts.NoSuchScope:
        raise ExportError(f"no node, tensor or scope has the name or id {quoted(name)}") from None


def _nodes_called(model: Model, name: str) -> list[int]:
    """By its id, its name, or the name of a result."""
    nodes, own_id = list(enumerate(model.nodes)), name.rpartition("/")[2]
    return (
        [index for index, node in nodes if name and node.name == name and node.kind != "output"]
        or [index for index, node in nodes if node_id(node) == own_id]
        or [index for index, node in nodes if name and any(value.name == name for value in node.outputs)]
    )


def _callers(model: Model, graph: int, way: str) -> list[int]:
    """Those that the id names on its way into the graph, and otherwise the first."""
    found: list[int] = []
    named = way.split("/")
    while graph != model.main:
        callers = [
            at for at, node in enumerate(model.nodes) if any(call.graph == graph for call in node.calls)
        ]
        callers.sort(key=lambda index: node_id(model.nodes[index]) not in named)
        if not callers or callers[0] in found:
            break
        found.append(callers[0])
        graph = model.nodes[callers[0]].graph
    return found
