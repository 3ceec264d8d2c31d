"""From GGUF's keys and tensors to a derived graph, or else to the tree of names."""

from typing import cast

from msgspec.structs import replace

from opscope.checkpoints import Description, Entry, NotDerivable, described_model, names_model
from opscope.checkpoints.families import FAMILIES
from opscope.formats.gguf import metadata, parts, published
from opscope.formats.gguf.architectures import ARCHITECTURES, Architecture
from opscope.formats.gguf.keys import Keys
from opscope.formats.gguf.settings import Settings
from opscope.ir import Finding, Model, ReadError, TensorType
from opscope.parsing.assembly import quoted
from opscope.parsing.source import Source

_FORMAT = "gguf"
_RUNS_IN = "float16"  # no file says so, but it is the cache's type unless whoever runs the model changes it
# Matrices of one row, which some converters store as vectors.
_ROWS = ("token_types.weight", "ffn_gate_inp_shexp.weight", "cls.output.weight")


def read(source: Source) -> Model:
    whole = parts.joined(source)
    if not whole.tensors:
        raise ReadError("this GGUF file holds keys, such as a vocabulary, and no tensor")
    entries = whole.tensors
    try:
        name, architecture = _architecture(whole)
        entries = [_as_matrix(entry) for entry in entries]
        keys = Keys(name, whole.header.settings, {entry.name: entry.type.shape or () for entry in entries})
        settings = architecture.settings(keys)
        entries = [_translated(entry, architecture, settings) for entry in entries]
        keys.check_all_asked()
    except NotDerivable as cause:
        model = names_model(_FORMAT, entries, f"No graph is derived, because {cause}.", source.limits)
    else:
        family, conversions = settings.pop("model_type"), frozenset(architecture.conversions)
        classes = (
            name
            for name in FAMILIES[family].classes
            if architecture.head and name.endswith(architecture.head)
        )
        description = Description(family, settings, entries, next(classes, ""), _RUNS_IN, conversions)
        model = described_model(_FORMAT, description, source.limits)
    model.metadata |= metadata.described(whole)
    model.named_files = whole.other_files
    if unknown := [entry.name for entry in entries if entry.type.dtype is None]:
        model.findings.append(_unknown_types(model, unknown))
    return model


def _architecture(whole: parts.Whole) -> tuple[str, Architecture]:
    name, kind = (whole.header.settings.get(f"general.{key}") for key in ("architecture", "type"))
    if kind in ("adapter", "imatrix", "mmproj"):
        raise NotDerivable(f"the file is of the type {quoted(str(kind))}, and only goes with a model")
    if not isinstance(name, str):
        raise NotDerivable("the file names no architecture")
    if name not in ARCHITECTURES:
        raise NotDerivable(f"the architecture {quoted(name)} is not known")
    return name, ARCHITECTURES[name]


def _as_matrix(entry: Entry) -> Entry:
    shape = entry.type.shape or ()
    if len(shape) == 1 and entry.name.endswith(_ROWS):
        return replace(entry, type=TensorType(entry.type.dtype, (1, *shape)))
    return entry


def _translated(entry: Entry, architecture: Architecture, settings: Settings) -> Entry:
    if entry.name.startswith("rope_"):  # tables of frequencies, which other formats give as settings
        return replace(entry, weight=replace(entry.weight, purpose="fixed"))
    if (name := architecture.translated(entry.name)) is None:
        return entry
    if settings.get("feed_forward_proj") == "gated-gelu":
        name = name.replace(".wi.", ".wi_1.")
    source = published.source_of(name, cast("tuple[int, ...]", entry.type.shape), architecture, settings)
    return replace(entry, known_as=name.replace(".*.", "."), weight=replace(entry.weight, published=source))


def _unknown_types(model: Model, names: list[str]) -> Finding:
    others = f" and {len(names) - 1:,} more tensors have" if names[1:] else " has"
    message = (
        f"{quoted(names[0])}{others} a type that is newer than Opscope, or comes from a fork of GGML. "
        "Its bytes are counted up to the next tensor, and its values are not read."
    )
    node = next((index for index, node in enumerate(model.nodes) if node.name == names[0]), None)
    return Finding("unknown-dtype", "warning", message, node)
