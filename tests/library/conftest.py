import secrets

import pytest

from tests.access.team import ok, team_server
from tests.library.places import Place
from tests.support import backends


@pytest.fixture(scope="session")
def postgresql():
    with backends.postgresql() as server:
        yield server


@pytest.fixture(scope="session")
def s3():
    with backends.s3_server() as server:
        yield server


@pytest.fixture(scope="session")
def new_place(request, tmp_path_factory):
    def make(kind):
        if kind == "folder":
            return Place(tmp_path_factory.mktemp("data"), {}, None)
        database, storage = request.getfixturevalue("postgresql"), request.getfixturevalue("s3")
        return Place(
            tmp_path_factory.mktemp("replica"), backends.hosted_variables(database, storage), storage
        )

    return make


@pytest.fixture(scope="session", params=["folder", "hosted"])
def kind(request):
    """SQLite and a folder, or PostgreSQL and S3."""
    return request.param


@pytest.fixture
def place(new_place, kind, monkeypatch):
    """An empty library, which this process can open too."""
    place = new_place(kind)
    place.enter(monkeypatch)
    return place


@pytest.fixture(scope="session")
def team(new_place, kind):
    """One server with accounts, for the tests that leave it running. Each works in a project of its own."""
    place = new_place(kind)
    with team_server(place.folder, env=place.variables) as team:
        team.place = place
        yield team


@pytest.fixture
def new_project(team):
    return lambda: ok(team.root.post("/api/v1/projects", json={"name": secrets.token_hex(4)}), 201)["id"]


@pytest.fixture
def project(new_project):
    return new_project()
