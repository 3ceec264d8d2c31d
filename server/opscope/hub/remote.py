"""A model on the hub, at one commit."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property

from opscope.hub.choice import choose
from opscope.hub.client import Client
from opscope.hub.ids import ModelId
from opscope.ir import Limits
from opscope.loading.detect import header_of
from opscope.loading.outlines import HEAD_BYTES

_REQUESTS_AT_ONCE = 8
_MOST_HEADS = 512  # that are held in memory
_MOST_BESIDE_HEADERS = 2**25  # bytes of one file; the index of a thousand experts has some millions


def pinned(id: ModelId, with_token: bool) -> ModelId:
    return id if id.is_pinned else id._replace(revision=Client(id, with_token).commit() or id.revision)


class Remote:
    """Making one lists the repository."""

    def __init__(self, id: ModelId, with_token: bool, limits: Limits) -> None:
        client = Client(id, with_token)
        choice = choose(id, client.files(limits))
        if not id.is_pinned and (commit := client.commit_of(max(choice.sizes, key=choice.sizes.__getitem__))):
            client = Client(id._replace(revision=commit), with_token)
            choice = choose(id, client.files(limits))  # it may have moved meanwhile
        self.client, self.id = client, client.id
        self.entry, self.sizes = choice

    @cached_property
    def has_outline(self) -> bool:
        """Whether the model opens without its weights. If not, its files are needed whole."""
        plain = [name for name, head in self._heads.items() if not header_of(name, head)]
        return len(plain) < len(self._heads) and all(
            self.sizes[name] <= _MOST_BESIDE_HEADERS for name in plain
        )

    def fetch(self, name: str, offset: int, length: int) -> Iterator[bytes]:
        if held := self._heads.get(name, b"")[offset : offset + length]:
            yield held
        yield from self.client.fetch(name, offset + len(held), length - len(held))

    @cached_property
    def _heads(self) -> dict[str, bytes]:
        """Most headers lie within these, so a hundred shards need not be waited for in turn."""

        def head(name: str) -> bytes:
            return b"".join(self.client.fetch(name, 0, min(self.sizes[name], HEAD_BYTES)))

        names = list(self.sizes)[:_MOST_HEADS]
        with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as threads:
            return dict(zip(names, threads.map(head, names), strict=True))
