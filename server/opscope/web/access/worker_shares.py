"""Keeps one caller from filling the workers' queue, or the disk with uploads that wait for it."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Hashable
from dataclasses import dataclass, field

from opscope.library.access.errors import TooMany

AT_ONCE = 4
MOST_WAITING = 200


@dataclass
class _Lane:
    places: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(AT_ONCE))
    requests: int = 0


class Lanes:
    """Per replica, as the workers are."""

    def __init__(self) -> None:
        self._lanes: dict[Hashable, _Lane] = {}

    @contextlib.asynccontextmanager
    async def turn(self, key: Hashable) -> AsyncIterator[None]:
        lane = self._lanes.setdefault(key, _Lane())
        if lane.requests >= AT_ONCE + MOST_WAITING:
            raise TooMany(f"{MOST_WAITING} of your requests are already waiting for a worker.", 10)
        lane.requests += 1
        try:
            async with lane.places:
                yield
        finally:
            lane.requests -= 1
            if not lane.requests:
                del self._lanes[key]
