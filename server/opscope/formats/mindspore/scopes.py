"""MindSpore's scopes, whose parts are `attribute-Class`."""

from opscope.parsing import paths
from opscope.parsing.assembly import Assembly


class Scopes:
    def __init__(self, assembly: Assembly) -> None:
        self._assembly = assembly
        self._paths: dict[str, tuple[str, ...]] = {}

    def path(self, scope: str) -> tuple[str, ...]:
        if scope not in self._paths:
            self._paths[scope] = path = paths.split(self._assembly, scope)
            for depth, part in enumerate(path, 1):
                attribute, _, cell = part.rpartition("-")
                if attribute and cell.isidentifier():
                    self._assembly.model.scope_types[path[:depth]] = cell
        return self._paths[scope]
