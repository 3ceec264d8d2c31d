import itertools

import pytest

from tests.formats.nets import save


@pytest.fixture
def saved(tmp_path):
    """Writes a file or a folder under a new name."""
    numbers = itertools.count()
    return lambda content: save(content, tmp_path / f"model{next(numbers)}")
