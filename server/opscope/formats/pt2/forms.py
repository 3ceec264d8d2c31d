"""Finds the exported programs in a .pt2 archive, or in a JSON file taken out of one."""

import re
from collections.abc import Container
from typing import Any

import msgspec

from opscope.formats.pt2 import graphs, masks, schema
from opscope.formats.pt2.recognition import OLD_PROGRAM
from opscope.ir import Model, ReadError
from opscope.parsing import jsontext, unshown, values, zipped
from opscope.parsing.assembly import Assembly
from opscope.parsing.source import Source

_PROGRAM = re.compile(r"([^/]+/)?models/([^/]+)\.json")


def read_archive(source: Source) -> Model:
    members = zipped.Members(source, ".pt2")
    assembly = Assembly("pt2", source)
    if OLD_PROGRAM in members.names:
        _add(assembly, "main", members.json(OLD_PROGRAM), {})
    # A model on the meta device has all its weights in one file, which holds nothing.
    empty = {name.rpartition("/")[2] for name in members.names if not members.size(name)}
    for found in filter(None, map(_PROGRAM.fullmatch, members.names)):
        first = len(assembly.model.nodes)
        listing = f"{found[1] or ''}data/weights/{found[2]}_weights_config.json"
        _add(
            assembly,
            found[2],
            members.json(found[0]),
            members.json(listing) if listing in members.names else {},
            empty,
        )
        masks.note_reaches(assembly.model.nodes[first:], members, source.data, found[1] or "", found[2])
    if not assembly.model.graphs:
        raise ReadError(
            "this .pt2 file holds no exported graph, as when it is a compiled AOTInductor package; "
            "save the program with torch.export.save"
        )
    return assembly.finish()


def read_json(source: Source) -> Model:
    assembly = Assembly("pt2", source)
    _add(assembly, "main", jsontext.parse(source.text or "", "exported program"), {})
    return assembly.finish()


def _add(assembly: Assembly, name: str, document: Any, listing: Any, empty: Container[str] = ()) -> None:
    first = len(assembly.model.nodes)
    try:
        program = msgspec.convert(document, schema.Program)
        listed = msgspec.convert(listing, schema.Payloads).config.items()
        payloads = {weight: payload for weight, payload in listed if payload.path_name not in empty}
        graphs.add_program(assembly, name, program.graph_module, payloads)
    except msgspec.ValidationError as error:
        raise ReadError(
            f"the exported program is damaged, or of a version that is not read: {error}"
        ) from None
    for node in assembly.model.nodes[first:]:
        if node.kind == "input":
            symbols = re.findall(r"\w+", str(node.outputs[0].type.shape))
            if ranges := [
                _bounds(s, program.range_constraints[s]) for s in symbols if s in program.range_constraints
            ]:
                unshown.setting(node, "allowed sizes", ", ".join(ranges))
    version = program.schema_version
    numbers = version.values() if isinstance(version, dict) else [version]
    metadata = {
        "Producer": f"PyTorch {program.torch_version}".strip(),
        "Schema version": ".".join(map(str, numbers)),
        "Dynamic sizes": ", ".join(_bounds(*item) for item in program.range_constraints.items()),
    }
    assembly.model.opsets |= {domain: n for domain, n in program.opset_version.items() if 0 <= n < 2**31}
    for label, text in metadata.items():
        if text:
            assembly.model.metadata.setdefault(label, values.text(text))


def _bounds(symbol: str, bounds: schema.Range) -> str:
    least = "" if bounds.min_val is None else f"{bounds.min_val} ≤ "
    return least + symbol + ("" if bounds.max_val is None else f" ≤ {bounds.max_val}")
