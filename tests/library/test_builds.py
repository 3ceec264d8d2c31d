import asyncio
from concurrent.futures import ThreadPoolExecutor

from opscope.ir import ReadError
from opscope.library.builds import Builds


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

    with ThreadPoolExecutor(1) as thread:  # this one may already have a loop, the browser tests'
        return thread.submit(asyncio.run, wait_together()).result(), built


def test_models_with_the_same_bytes_share_a_build():
    assert outcomes(["theirs", "ours"], fails=False) == (["bundle", "bundle"], ["theirs"])


def test_a_failure_is_told_only_to_the_model_that_it_names():
    errors, built = outcomes(["theirs", "theirs", "ours", "ours"], fails=True)
    assert [error.file for error in errors] == ["theirs", "theirs", "ours", "ours"]
    assert built == ["theirs", "ours"]
