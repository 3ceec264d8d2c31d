"""The SQLite file: named parts, and nodes in chunks so that a view decodes only its own.

Columns are MessagePack. The rest is JSON, which holds integers of any size. SQLite does not notice
damage inside a blob, so each has a checksum. Any damage raises `sqlite3.DatabaseError`.
"""

import sqlite3
import threading
import uuid
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np

from opscope.ir import Node

T = TypeVar("T")

_CHUNK = 32
_CACHED_CHUNKS = 1024
_CHUNK_QUERY = "SELECT checksum, data FROM chunks WHERE number = ?"
_STORED_INT = "<i4"
_NODES = msgspec.json.Decoder(list[Node])


class Store:
    """Reading is thread-safe."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._lock = threading.Lock()
        self._chunk = lru_cache(_CACHED_CHUNKS)(self._read_chunk)

    def create(self, nodes: list[Node]) -> None:
        # No journal and no sync: the file is a cache, and gets its name only when it is whole.
        self._connection.executescript("""
            PRAGMA page_size = 32768;
            PRAGMA journal_mode = OFF;
            PRAGMA synchronous = OFF;
            BEGIN;
            CREATE TABLE parts (name TEXT PRIMARY KEY, checksum INTEGER NOT NULL, data BLOB NOT NULL);
            CREATE TABLE chunks (number INTEGER PRIMARY KEY, checksum INTEGER NOT NULL, data BLOB NOT NULL);
        """)
        encode = msgspec.json.Encoder().encode
        chunks = (encode(nodes[first : first + _CHUNK]) for first in range(0, len(nodes), _CHUNK))
        rows = ((number, _checksum(number, data), data) for number, data in enumerate(chunks))
        self._connection.executemany("INSERT INTO chunks VALUES (?, ?, ?)", rows)
        self.put_json("chunks", -(-len(nodes) // _CHUNK))

    def put_json(self, name: str, value: object) -> None:
        self._put(name, msgspec.json.encode(value))

    def put_columns(self, name: str, value: object) -> None:
        self._put(
            name, msgspec.msgpack.encode(value, enc_hook=lambda array: array.astype(_STORED_INT).tobytes())
        )

    def json(self, name: str, type: type[T]) -> T:
        return msgspec.json.decode(self._get(name), type=type)

    def columns(self, name: str, type: type[T]) -> T:
        return msgspec.msgpack.decode(self._get(name), type=type, dec_hook=_unpack_ints)

    def node(self, index: int) -> Node:
        """Its inputs are copies of their producers' outputs. Callers must not change it."""
        return self._chunk(index // _CHUNK)[index % _CHUNK]

    def all_nodes(self) -> list[Node]:
        """New nodes, in which a tensor is one object again."""
        nodes = [node for number in range(self.json("chunks", int)) for node in self._read_chunk(number)]
        for node in nodes:
            node.inputs = [
                value if value is None or value.producer < 0 else nodes[value.producer].outputs[value.port]
                for value in node.inputs
            ]
        return nodes

    def check_whole(self) -> None:
        for number in range(self.json("chunks", int)):
            self._blob(_CHUNK_QUERY, number)
        if self._connection.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
            raise sqlite3.DatabaseError("the bundle's index is damaged")
        for (name,) in self._connection.execute("SELECT name FROM parts").fetchall():
            self._get(name)

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def _put(self, name: str, data: bytes) -> None:
        self._connection.execute("INSERT INTO parts VALUES (?, ?, ?)", (name, _checksum(name, data), data))

    def _get(self, name: str) -> bytes:
        return self._blob("SELECT checksum, data FROM parts WHERE name = ?", name)

    def _read_chunk(self, number: int) -> list[Node]:
        return _NODES.decode(self._blob(_CHUNK_QUERY, number))

    def _blob(self, query: str, key: str | int) -> bytes:
        with self._lock:
            try:
                checksum, data = self._connection.execute(query, (key,)).fetchone() or (None, None)
            except UnicodeDecodeError as error:  # SQLite's complaint quotes the damage
                raise sqlite3.DatabaseError("the bundle's schema is damaged") from error
        if not isinstance(data, bytes) or checksum != _checksum(key, data):
            raise sqlite3.DatabaseError(f"the bundle's part {key!r} is damaged")
        return data


def _checksum(key: str | int, data: bytes) -> int:
    return zlib.crc32(data, zlib.crc32(str(key).encode()))


@contextmanager
def new_store(target: Path, nodes: list[Node]) -> Iterator[Store]:
    """`target` appears whole or not at all."""
    unfinished = target.with_name(f"{target.name}.{uuid.uuid4().hex}.tmp")
    try:
        with closing(sqlite3.connect(unfinished)) as connection:
            store = Store(connection)
            store.create(nodes)
            yield store
            connection.commit()
        unfinished.replace(target)
    finally:
        unfinished.unlink(missing_ok=True)


def open_store(path: Path) -> Store:
    address = f"{path.resolve().as_uri()}?mode=ro&immutable=1"
    return Store(sqlite3.connect(address, uri=True, check_same_thread=False))


def check_whole(path: Path) -> None:
    with closing(open_store(path)) as store:
        store.check_whole()


def _unpack_ints(_type: type, data: bytes) -> Any:
    # In memory they are as wide as an index, or NumPy would convert them on every use.
    return np.frombuffer(data, _STORED_INT).astype(np.int64)
