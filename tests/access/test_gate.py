import asyncio
from types import SimpleNamespace

import pytest
from starlette.testclient import TestClient

from opscope.library.access.errors import TooMany
from opscope.settings import ServeSettings
from opscope.web.access.worker_shares import AT_ONCE, MOST_WAITING, Lanes
from opscope.web.app import Api, create_app
from opscope.web.context import Site


@pytest.mark.parametrize(("auth", "status"), [(True, 403), (False, 200)])
def test_a_route_without_a_rule_is_refused(auth, status):
    api = Api()
    api.get("/api/v1/forgotten")(lambda: "reached")
    app = create_app(Site(ServeSettings(auth=auth), SimpleNamespace(database=None), []), api)
    assert TestClient(app, "http://localhost").get("/api/v1/forgotten").status_code == status


def test_one_caller_fills_only_their_own_lane():
    async def scenario():
        lanes, running, finish = Lanes(), [], asyncio.Event()

        async def request(caller):
            async with lanes.turn(caller):
                running.append(caller)
                await finish.wait()

        callers = ["busy"] * (AT_ONCE + MOST_WAITING) + ["other"]
        tasks = [asyncio.create_task(request(caller)) for caller in callers]
        await asyncio.sleep(0)
        assert running == ["busy"] * AT_ONCE + ["other"]
        with pytest.raises(TooMany):
            await request("busy")
        tasks.pop(0).cancel()  # a client that leaves gives its place up
        finish.set()
        await asyncio.gather(*tasks)
        assert len(running) == len(callers)

    asyncio.run(scenario())
