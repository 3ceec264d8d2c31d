import pytest

from tests.support.server import client_of, running_server


@pytest.fixture(scope="session")
def data_dir(tmp_path_factory):
    return tmp_path_factory.mktemp("data")


@pytest.fixture(scope="session")
def url(data_dir):
    """One server for the tests that leave it running."""
    limits = ["--max-file-bytes", "10MB", "--max-archive-members", "20", "--max-operators", "1000"]
    named = ("--no-auth", "--allowed-hosts", "models.example")
    with running_server(data_dir, "--workers", "1", *named, *limits) as url:
        yield url


@pytest.fixture(scope="session")
def client(url):
    with client_of(url) as client:
        yield client
