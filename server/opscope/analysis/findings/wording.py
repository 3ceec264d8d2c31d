"""Phrases that messages share."""

from opscope.ir import Node

_MAX_QUOTED = 200


def quoted(name: str) -> str:
    return f'"{name}"' if len(name) <= _MAX_QUOTED else f'"{name[:_MAX_QUOTED]}…"'


def label(node: Node) -> str:
    """Many operators have no name, but their results do."""
    return quoted(node.name or next((value.name for value in node.outputs if value.name), node.op))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"
