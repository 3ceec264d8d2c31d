"""An ordinary network link, as a proxy on loopback.

All connections share each direction's rate, and wait in one queue as at a router. A new connection takes a
round trip to open. Nothing is lost, and there is no slow start.
"""

import asyncio
import contextlib
import sys
import time

HOST = "127.0.0.1"
BYTES_PER_SECOND = 100e6 / 8
ROUND_TRIP_SECONDS = 0.02
_QUEUE_SECONDS = 0.02
_PIECE_BYTES = 2**15


class _Direction:
    def __init__(self) -> None:
        self._free_at = 0.0

    async def carry(self, source: asyncio.StreamReader, target: asyncio.StreamWriter) -> None:
        flying: asyncio.Queue[tuple[float, bytes]] = asyncio.Queue()
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(_deliver(flying, target))
            while True:
                piece = await source.read(_PIECE_BYTES)
                self._free_at = max(self._free_at, time.monotonic()) + len(piece) / BYTES_PER_SECOND
                flying.put_nowait((self._free_at + ROUND_TRIP_SECONDS / 2, piece))
                if not piece:
                    return
                await asyncio.sleep(self._free_at - time.monotonic() - _QUEUE_SECONDS)


async def _deliver(flying: asyncio.Queue[tuple[float, bytes]], target: asyncio.StreamWriter) -> None:
    while True:
        arrival, piece = await flying.get()
        await asyncio.sleep(arrival - time.monotonic())
        if not piece:
            return target.write_eof()
        target.write(piece)
        await target.drain()


async def serve(port: int, server_port: int) -> None:
    up, down = _Direction(), _Direction()

    async def connect(from_client: asyncio.StreamReader, to_client: asyncio.StreamWriter) -> None:
        with contextlib.closing(to_client), contextlib.suppress(OSError, ExceptionGroup):
            await asyncio.sleep(ROUND_TRIP_SECONDS)
            from_server, to_server = await asyncio.open_connection(HOST, server_port)
            with contextlib.closing(to_server):
                async with asyncio.TaskGroup() as tasks:
                    tasks.create_task(up.carry(from_client, to_server))
                    tasks.create_task(down.carry(from_server, to_client))

    async with await asyncio.start_server(connect, HOST, port) as server:
        print(server.sockets[0].getsockname()[1], flush=True)
        await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(serve(*map(int, sys.argv[1:])))
