"""Scopes from names with slashes."""

from opscope.parsing.assembly import Assembly


def split(assembly: Assembly, scope: str) -> tuple[str, ...]:
    path = tuple(filter(None, scope.split("/")))
    assembly.check_nesting(len(path))
    return path


def around(assembly: Assembly, name: str) -> tuple[str, ...]:
    """The scopes around the thing called `name`. Of names that a converter fused, the first counts."""
    return split(assembly, name.partition(";")[0].rpartition("/")[0])
