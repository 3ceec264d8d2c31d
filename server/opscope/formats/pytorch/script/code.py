"""The classes and functions in an archive's `code/` folder."""

import ast
import warnings
from dataclasses import dataclass, field

from opscope.formats.pytorch.containers import Zip
from opscope.formats.pytorch.script.values import Unsupported
from opscope.parsing.assembly import quoted

_MOST_BYTES = 2**24  # of all that is parsed. A tree takes a hundred times the room of its text


@dataclass(eq=False)
class Class:
    name: str
    base: str = ""  # Module, NamedTuple, Enum or none
    methods: dict[str, ast.FunctionDef] = field(default_factory=dict)
    constants: dict[str, ast.expr] = field(default_factory=dict)  # and an enumeration's members
    fields: list[str] = field(default_factory=list)

    def listed(self, name: str) -> set[str]:
        """The names in `__parameters__` or `__buffers__`."""
        found = self.constants.get(name)
        items = found.elts if isinstance(found, ast.List) else []
        return {
            item.value for item in items if isinstance(item, ast.Constant) and isinstance(item.value, str)
        }


class Code:
    def __init__(self, archive: Zip) -> None:
        self._archive = archive
        self._files: dict[str, dict[str, Class | ast.FunctionDef]] = {}
        self._parsed_bytes = 0

    def find(self, qualified: str) -> Class | ast.FunctionDef | None:
        module, _, name = qualified.rpartition(".")
        file = f"code/{module.replace('.', '/')}.py"
        if file not in self._archive.names:
            return None
        if file not in self._files:
            self._files[file] = self._parse(file)
        return self._files[file].get(name)

    def _parse(self, file: str) -> dict[str, Class | ast.FunctionDef]:
        self._parsed_bytes += self._archive.size(file)
        if self._parsed_bytes > _MOST_BYTES:
            raise Unsupported(f"its code is longer than {_MOST_BYTES:,} bytes")
        try:
            with warnings.catch_warnings(action="ignore"):  # of bad escapes in text
                body = ast.parse(self._archive.member(file).decode(errors="replace")).body
        except (SyntaxError, ValueError, MemoryError):
            raise Unsupported(f"{quoted(file)} is not in a syntax that is read") from None
        return {
            item.name: item if isinstance(item, ast.FunctionDef) else _class(item)
            for item in body
            if isinstance(item, ast.FunctionDef | ast.ClassDef)
        }


def _class(tree: ast.ClassDef) -> Class:
    made = Class(tree.name, next((base.id for base in tree.bases if isinstance(base, ast.Name)), ""))
    for item in tree.body:
        match item:
            case ast.FunctionDef(name):
                made.methods[name] = item
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
                made.constants[name] = value
            case ast.AnnAssign(ast.Name(name)):
                made.fields.append(name)
    return made
