from contextlib import closing

import pytest
from argon2 import PasswordHasher

from opscope.library.access import users
from opscope.library.database import Database
from tests.access.provider import running_provider
from tests.access.team import PASSWORD, Team, team_server


class QuickTeam(Team):
    """A hash names its own cost, and these tests sign in a hundred times."""

    CHEAP = PasswordHasher(time_cost=1, memory_cost=8, parallelism=1).hash(PASSWORD)

    def add_account(self, name, admin):
        with closing(Database(self.data_dir)) as database, database.writing() as connection:
            users.add(connection, name, self.CHEAP, admin)


@pytest.fixture(scope="session")
def team(tmp_path_factory):
    """It believes `X-Forwarded-For`, so that a test can come from an address of its own."""
    with team_server(
        tmp_path_factory.mktemp("team"), "--trusted-proxies", "127.0.0.1", "--allow-run", kind=QuickTeam
    ) as team:
        yield team


@pytest.fixture(scope="session")
def provider():
    with running_provider() as provider:
        yield provider
