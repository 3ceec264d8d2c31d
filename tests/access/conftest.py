import pytest

from tests.access.provider import running_provider
from tests.access.team import team_server


@pytest.fixture(scope="session")
def team(tmp_path_factory):
    """It believes `X-Forwarded-For`, so that a test can come from an address of its own."""
    with team_server(tmp_path_factory.mktemp("team"), "--trusted-proxies", "127.0.0.1") as team:
        yield team


@pytest.fixture(scope="session")
def provider():
    with running_provider() as provider:
        yield provider
