"""Module scopes, from the `key,path,class;…` stack that each exported node carries."""

import re

from opscope.parsing.assembly import Assembly

Path = tuple[str, ...]

# A path can hold commas inside brackets, as in `layers.slice(None, 2, None).0`.
_TOP_LEVEL_COMMA = re.compile(r",(?![^()\[\]]{0,200}[)\]])")
_SLICE = re.compile(r"\.slice\([^()]*\)")
_CALL_NUMBER = re.compile(r"@\d+$")
_NO_MODULE = "_empty_nn_module_stack_from_metadata_hook"


class Scopes:
    """The scopes of one graph. A called graph leaves out those that its caller already lies in."""

    def __init__(self, assembly: Assembly, caller_stack: str) -> None:
        self._assembly = assembly
        self._outer = set(caller_stack.split(";"))
        self._paths: dict[str, Path] = {}

    def path(self, stack: str) -> Path:
        if stack not in self._paths:
            self._paths[stack] = self._parse(stack)
        return self._paths[stack]

    def _parse(self, stack: str) -> Path:
        path: Path = ()
        parent = parent_call = ""
        for entry in stack.split(";"):
            fields = _TOP_LEVEL_COMMA.split(entry)
            if len(fields) != 3 or fields[1] in ("", _NO_MODULE):
                continue
            key, module, kind = fields
            module = _CALL_NUMBER.sub("", _SLICE.sub("", module))
            # Each call of a module is a scope of its own, or the graph would seem to loop through it.
            call = found[0] if (found := _CALL_NUMBER.search(key)) else ""
            if entry not in self._outer and module != parent:
                path += (_relative(module, parent) + ("" if call == parent_call else call),)
                self._assembly.check_nesting(len(path))
                self._assembly.model.scope_types[path] = kind.rpartition(".")[2]
            parent, parent_call = module, call
        return path


def _relative(module: str, parent: str) -> str:
    """A numbered child keeps its container's name, `layer1.0`, since `0` alone says nothing."""
    if not module.startswith(f"{parent}."):
        return module
    own = module[len(parent) + 1 :]
    return f"{parent.rpartition('.')[2]}.{own}" if own.partition(".")[0].isdigit() else own
