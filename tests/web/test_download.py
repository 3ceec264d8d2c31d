"""What a worker writes is sent without being held whole."""

import asyncio
import contextlib
import tracemalloc
from types import SimpleNamespace

from opscope.web.routes import download

SIZE = 32 * 2**20


def test_a_large_answer_takes_little_memory_and_its_folder_lasts_until_it_is_sent(tmp_path):
    sent, at_removal = [], []

    @contextlib.asynccontextmanager
    async def folder():
        yield tmp_path
        at_removal.append(sum(sent))

    async def write(target):
        with target.open("wb") as file:
            file.truncate(SIZE)

    async def send(message):
        sent.append(len(message.get("body", b"")))

    async def answer():
        response = await download.written(SimpleNamespace(folder=folder), write)
        request = {"type": "http", "method": "GET", "headers": [], "asgi": {"spec_version": "2.4"}}
        await response(request, asyncio.Event().wait, send)

    tracemalloc.start()
    try:
        asyncio.run(answer())
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert at_removal == [SIZE]
    assert peak < SIZE / 4
