import pytest

from tests.bundle.models import Opener


@pytest.fixture
def opened(tmp_path):
    """Writes a model's bundle and opens it."""
    with Opener(tmp_path) as opener:
        yield opener
