"""A bundle that is still in memory. It answers as a `Store` does, so a view need not wait for the file."""

from pathlib import Path
from typing import Any, TypeVar

from opscope.bundle.storage.store import new_store
from opscope.ir import Node

T = TypeVar("T")


class Draft:
    """It holds what it is given, not copies, so nobody may change that."""

    def __init__(self, nodes: list[Node]) -> None:
        self._nodes = nodes
        self._json: dict[str, Any] = {}
        self._columns: dict[str, Any] = {}

    def put_json(self, name: str, value: object) -> None:
        self._json[name] = value

    def put_columns(self, name: str, value: object) -> None:
        self._columns[name] = value

    def json(self, name: str, type: type[T]) -> T:
        found: T = self._json[name]
        return found

    def columns(self, name: str, type: type[T]) -> T:
        found: T = self._columns[name]
        return found

    def node(self, index: int) -> Node:
        return self._nodes[index]

    def all_nodes(self) -> list[Node]:
        return self._nodes

    def save(self, target: Path) -> None:
        """`target` appears whole or not at all."""
        with new_store(target, self._nodes) as store:
            for name, value in self._json.items():
                store.put_json(name, value)
            for name, value in self._columns.items():
                store.put_columns(name, value)

    def close(self) -> None:
        """There is no file to close."""
