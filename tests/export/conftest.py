import pytest

from tests.cli.conftest import run  # noqa: F401
from tests.export import exporting


@pytest.fixture
def net(tmp_path):
    return exporting.saved(exporting.blocks(), tmp_path)
