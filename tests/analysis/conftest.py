import os
from pathlib import Path
from unittest import mock

import pytest

from tests.analysis import nets
from tests.cli.conftest import run  # noqa: F401  (a fixture)


def pytest_collection_modifyitems(items):
    for item in items:
        if "published" in getattr(item, "fixturenames", ()):
            item.add_marker(pytest.mark.timeout(900))  # the first run downloads the model


@pytest.fixture(scope="session")
def published():
    """The path of a model from Hugging Face. Once it is in the hub's cache, the hub is not asked again."""
    from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import LocalEntryNotFoundError

    from tests.bench.models import PUBLISHED

    def find(name):
        wanted = PUBLISHED[name][0], "onnx/model.onnx"
        if isinstance(cached := try_to_load_from_cache(*wanted), str):
            return Path(cached)
        try:
            with mock.patch.object(constants, "HF_HUB_OFFLINE", os.environ["TESTS_GIVEN_OFFLINE"] != "0"):
                return Path(hf_hub_download(*wanted))
        except LocalEntryNotFoundError as error:  # a model that the hub does not have raises another
            pytest.skip(f"the hub cannot be reached: {error.__cause__!r}")

    return find


@pytest.fixture
def analyse(tmp_path):
    """Analyses a graph in ONNX's textual syntax, with sizes for its symbols."""
    return lambda text, **dims: nets.analysed(nets.saved(nets.parsed(text), tmp_path), **dims)
