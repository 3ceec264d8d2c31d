import asyncio
import os
from concurrent.futures import ThreadPoolExecutor

from opscope.library.cache import BundleCache, builder
from tests.access.team import ok
from tests.library.places import add, api, page
from tests.support.server import wait_until
from tests.support.uploads import chain_bytes


def fill(cache, folder, contents):
    """Each is of 100 bytes, and was used long ago, in this order."""

    async def keep(content, used):
        (folder / "built").write_bytes(bytes(100))
        os.utime(cache.keep(content, folder / "built"), (used, used))

    for used, content in enumerate(contents, 1):
        asyncio.run(keep(content, used))


def kept(folder):
    return sorted(path.name.partition(".")[0] for path in (folder / "bundles").iterdir())


def test_what_was_used_longest_ago_goes_first(tmp_path):
    fill(BundleCache(tmp_path / "bundles", budget=10**6), tmp_path, "abcde")
    cache = BundleCache(tmp_path / "bundles", budget=350)
    cache.find("a")
    cache.trim()
    assert kept(tmp_path) == ["a", "d", "e"]


def test_what_is_held_goes_only_afterwards(tmp_path):
    async def scenario():
        with cache.holding("a"):
            cache.trim()
            assert kept(tmp_path) == ["a", "c", "d"]

    fill(BundleCache(tmp_path / "bundles", budget=10**6), tmp_path, "abcd")
    cache = BundleCache(tmp_path / "bundles", budget=1)
    asyncio.run(scenario())
    assert kept(tmp_path) == ["c", "d"]


def test_discarding_takes_analyses_and_comparisons_too(tmp_path):
    cache = BundleCache(tmp_path / "bundles", budget=10**6)
    fill(cache, tmp_path, ["aaaa", "aaaa.dims", "aaaa.bbbb", "bbbb.aaaa", "bbbb"])
    cache.discard("aaaa")
    assert kept(tmp_path) == ["bbbb"]


def test_with_no_room_at_all_every_reader_is_still_answered(place):
    def look(model):
        ok(client.get(page(model, "/overview?analysed=true")))
        ok(client.get(api(model, f"/diff/{models[0]['id']}")))
        return ok(client.get(api(model, "/summary")))["totals"]["ops"]

    with place.serving("--max-cache-bytes", "1") as client, ThreadPoolExecutor(4) as threads:
        models = [add(client, chain_bytes(size)) for size in (2, 3, 4, 5)]
        assert list(threads.map(look, models * 2)) == [2, 3, 4, 5] * 2
        wait_until(lambda: len(kept(place.folder)) <= 2)


def test_damage_inside_a_bundle_is_mended_wherever_it_is_met(place):
    def damage():
        """In a way that still decodes. In a bucket too, or the replica would just fetch it again."""
        for path in (place.folder / "bundles").glob("*.sqlite"):
            content = path.read_bytes().replace(b'"Relu"', b'"Tanh"').replace(b'"macs"', bytes(6))
            (place.folder / "damaged").write_bytes(content)
            (place.folder / "damaged").replace(path)
            if place.s3 and path.name.count(".") == builder().count(".") + 2:
                key = place.key("derived") + path.name.replace(".", "/", 1)
                place.s3.client().put_object(Bucket="opscope", Key=key, Body=content)

    with place.serving() as client, ThreadPoolExecutor(3) as threads:
        model = add(client, chain_bytes(40))
        for address in (
            api(model, "/graph"),
            api(model, f"/diff/{model['id']}"),
            page(model, "/details?id=o35"),
            page(model, "/analysis"),
        ):
            before = ok(client.get(address))
            damage()
            assert list(map(ok, threads.map(client.get, [address] * 3))) == [before] * 3
