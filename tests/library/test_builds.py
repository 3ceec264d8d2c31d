import asyncio
from concurrent.futures import ThreadPoolExecutor

import msgspec
import pytest

from opscope.ir import ReadError
from opscope.library.builds import Builds
from opscope.library.errors import UnknownModel
from opscope.pipeline.messages import FirstView, Report, Summary

FIRST_VIEW = FirstView(msgspec.Raw(b"{}"), Summary("onnx", 1))


def run(coroutine):
    with ThreadPoolExecutor(1) as thread:  # this one may already have a loop, the browser tests'
        return thread.submit(asyncio.run, coroutine).result()


def outcomes(model_ids, fails):
    """What each gets who waits for the same content, and for which of them it was built."""
    built = []

    def maker(model_id):
        async def make(_):
            built.append(model_id)
            if fails:
                raise ReadError("it took too long", file=model_id)
            return "bundle"

        return make

    async def wait_together():
        builds = Builds()
        waits = [builds.wait("same bytes", model_id, maker(model_id)) for model_id in model_ids]
        return await asyncio.gather(*waits, return_exceptions=True)

    return run(wait_together()), built


def test_models_with_the_same_bytes_share_a_build():
    assert outcomes(["theirs", "ours"], fails=False) == (["bundle", "bundle"], ["theirs"])


def test_a_failure_is_told_only_to_the_model_that_it_names():
    errors, built = outcomes(["theirs", "theirs", "ours", "ours"], fails=True)
    assert [error.file for error in errors] == ["theirs", "theirs", "ours", "ours"]
    assert built == ["theirs", "ours"]


class Halted:
    """A build that hands over its first view, and then ends as it is told to."""

    def __init__(self):
        self.builds, self.end, self.count = Builds(), asyncio.Queue(), 0
        self.arguments = "bytes", "model", self.make

    async def make(self, on_report):
        self.count += 1
        on_report(Report("writing", first_view=FIRST_VIEW))
        if isinstance(outcome := await self.end.get(), Exception):
            raise outcome
        return outcome


def test_the_first_view_comes_early_and_the_rest_waits():
    async def steps():
        build = Halted()
        views = await asyncio.gather(*(build.builds.first_view(*build.arguments) for _ in range(2)))
        rest = asyncio.create_task(build.builds.wait(*build.arguments))
        assert await build.builds.first_view(*build.arguments) == FIRST_VIEW
        assert not rest.done()
        build.end.put_nowait("bundle")
        return views, await rest, build.count

    assert run(steps()) == ([FIRST_VIEW] * 2, "bundle", 1)


def test_a_failure_after_the_first_view_withdraws_it_and_is_told_to_the_next_request():
    async def steps():
        build = Halted()
        assert await build.builds.first_view(*build.arguments) == FIRST_VIEW
        build.end.put_nowait(ReadError("the process reading it was killed"))
        while build.builds.report("bytes"):
            await asyncio.sleep(0)
        assert await build.builds.first_view(*build.arguments) is None
        with pytest.raises(ReadError, match="killed"):
            await build.builds.wait(*build.arguments)
        build.end.put_nowait("bundle")
        return await build.builds.wait(*build.arguments), build.count

    assert run(steps()) == ("bundle", 2)


def test_a_model_that_is_removed_during_its_build_has_no_first_view():
    async def steps():
        builds = Builds()
        waiting = asyncio.create_task(builds.first_view("bytes", "model", lambda _: asyncio.Event().wait()))
        await asyncio.sleep(0)
        builds.cancel("bytes")
        with pytest.raises(UnknownModel):
            await waiting

    run(steps())
