import pytest

from tests.cli.conftest import run  # noqa: F401
from tests.run import nets


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    return nets.encoder(tmp_path_factory.mktemp("run") / "encoder.onnx")
