"""A worker has no token and makes no request. It asks the server for the ranges that it lacks."""

from collections.abc import Callable, Iterator

from opscope.ir.original import Fetch
from opscope.pipeline.messages import MOST_NEEDED, Need

Ask = Callable[[Need], bytes]
_BLOCK = 2**20


def through_server(ask: Ask, model: int = 0) -> Fetch:
    """`model` is its position among those of the job."""

    def fetch(name: str, offset: int, length: int) -> Iterator[bytes]:
        end, step = offset + length, 4 * _BLOCK
        while offset < end:
            piece = ask(Need(model, name, offset, min(step, end - offset)))
            yield from (piece[start : start + _BLOCK] for start in range(0, len(piece), _BLOCK))
            offset, step = offset + step, min(2 * step, MOST_NEEDED)

    return fetch
