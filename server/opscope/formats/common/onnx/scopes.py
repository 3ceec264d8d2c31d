"""The module scopes that exporters leave in node names and metadata."""

import re

from opscope.parsing.assembly import Assembly

Path = tuple[str, ...]

_QUOTED = re.compile(r"""'((?:[^'\\]|\\.)*+)'?|"((?:[^"\\]|\\.)*+)"?""")
_NAME_SCOPES = "pkg.torch.onnx.name_scopes"
_CLASSES = "pkg.torch.onnx.class_hierarchy"
# What onnxruntime appends to the name of a node that it fuses: `/ln1/Mul/LayerNormFusion/`.
_FUSION = re.compile(r"(/[A-Z]\w*+)/[A-Z]\w*Fusion(?:_token_\d+|/_token_\d+)?(?:/|$)")


class Scopes:
    """Equal paths are one object, worked out once."""

    def __init__(self, assembly: Assembly) -> None:
        self._assembly = assembly
        self._deepest = 0
        self._by_prefix: dict[str, Path] = {}
        self._by_metadata: dict[str, Path] = {}

    def from_name(self, name: str) -> Path:
        """TorchScript's `/layer1/layer1.0/conv1/Conv`, and the names that other converters keep."""
        if ";" in name:  # a fused node that lists its parts
            name = name.partition(";")[0]
        if "Fusion" in name:
            name = _FUSION.sub(r"\1", name)
        prefix = name.rstrip("/").rpartition("/")[0]
        path = self._by_prefix.get(prefix)
        if path is None:
            path = self._by_prefix[prefix] = self._new_path(prefix)
        return path

    def _new_path(self, prefix: str) -> Path:
        """Siblings share the names of the scopes around them, which saves memory and comparing."""
        around, _, last = prefix.rpartition("/")
        outer = self._by_prefix.get(around)
        if outer is None:
            outer = self._by_prefix[around] = tuple(filter(None, around.split("/")))
        path = (*outer, last) if last else outer
        if len(path) > self._deepest:
            self._assembly.check_nesting(len(path))
            self._deepest = len(path)
        return path

    def from_metadata(self, metadata: dict[str, str]) -> Path:
        """The dynamo exporter's cumulative module paths, of which the last is the node itself."""
        listed = metadata.get(_NAME_SCOPES)
        key = listed.rpartition(",")[0] if listed else metadata.get("namespace", "").rpartition("/")[0]
        path = self._by_metadata.get(key)
        if path is None:
            if listed:
                modules, classes = _strings(key), _strings(metadata.get(_CLASSES, ""))
            else:
                pairs = [level.partition(": ") for level in key.split("/")]
                modules, classes = [pair[0] for pair in pairs], [pair[2] for pair in pairs]
            path = self._by_metadata[key] = self._module_path(modules, classes)
        return path

    def _module_path(self, modules: list[str], classes: list[str]) -> Path:
        path: Path = ()
        parent = ""
        for index, module in enumerate(modules):
            if not module or module == parent:
                continue
            path += (_relative(module, parent),)
            self._assembly.check_nesting(len(path))
            if index < len(classes) and classes[index]:
                self._assembly.model.scope_types[path] = classes[index].rpartition(".")[2]
            parent = module
        return path


def _strings(literal: str) -> list[str]:
    return [single or double for single, double in _QUOTED.findall(literal)]


def _relative(module: str, parent: str) -> str:
    """A numbered child keeps its container's name, `layer1.0`, as it does in TorchScript's names."""
    if not parent or not module.startswith(f"{parent}."):
        return module
    own = module[len(parent) + 1 :]
    if not own.partition(".")[0].isdigit():
        return own
    atoms = parent.split(".")
    named = max((index for index, atom in enumerate(atoms) if not atom.isdigit()), default=0)
    return ".".join([*atoms[named:], own])
