"""Reads a `.prototxt` with the `.caffemodel` beside it, or a `.caffemodel` alone."""

from pathlib import Path

from msgspec.structs import replace

from opscope.formats.caffe import binary, graph, records, text
from opscope.formats.caffe.binary import Blob
from opscope.formats.caffe.recognition import DEPLOYED
from opscope.ir import Model, ReadError, model_files
from opscope.operators.caffe.set import OPERATORS
from opscope.parsing import partial
from opscope.parsing.assembly import quoted
from opscope.parsing.layers import Layers, stem_of
from opscope.parsing.source import Source

_SUFFIX = ".caffemodel"


def read_binary(source: Source) -> Model:
    layers = Layers("caffe", source, OPERATORS, follows_shapes=True)
    message = binary.parse(source.data)
    layers.assembly.expect_operators(len(message.layer) + len(message.layers))
    net = binary.fields_of(message)
    graph.build(layers, net, records.layers_of(net), None)
    return layers.finish()


def read_text(source: Source) -> Model:
    layers = Layers("caffe", source, OPERATORS, follows_shapes=True)
    net = text.parse(source.text or "", layers.assembly)
    if not (listed := records.layers_of(net)):
        raise ReadError("its layers lie inside another message; save the net by itself")
    name = _weight_file(source)
    path = layers.weight_file(name)
    trained = None
    try:
        trained = _blobs_in(path, name) if path else None
    except ReadError as error:
        layers.assembly.report("unreadable-weights", "error", f"{quoted(name)} is not read: {error.cause}.")
    graph.build(layers, net, listed, trained)
    return layers.finish()


def _weight_file(source: Source) -> str:
    """That of the same name. For `NAME_deploy` it may be NAME's, and for `deploy` the only one there is."""
    stem, given = stem_of(source), source.path
    names = [stem + _SUFFIX, stem.removesuffix(f"_{DEPLOYED}") + _SUFFIX]
    if given and stem == DEPLOYED:
        others = [path.name for path in given.parent.glob(f"[!.]*{_SUFFIX}")]
        names += others if len(others) == 1 else []
    return next((name for name in names if given and model_files.beside(given, name)), names[0])


def _blobs_in(path: Path, name: str) -> dict[str, list[Blob]]:
    if not path.stat().st_size:
        raise ReadError("it is empty")
    with partial.mapped(path) as data:
        listed = records.layers_of(binary.fields_of(binary.parse(data)))
    if not listed:
        raise ReadError("it holds no layers")
    found: dict[str, list[Blob]] = {}
    for layer in listed:
        blobs = [blob._replace(data=replace(blob.data, file=name)) for blob in layer.blobs]
        found[layer.name] = blobs or found.get(layer.name, [])
    return found
