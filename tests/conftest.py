from pathlib import Path

import pytest

CORPUS = Path(__file__).parents[2] / "shared" / "corpus"


@pytest.fixture(scope="session")
def corpus():
    """The folder of real model files, which lies beside the checkout and is not part of it."""
    if not (CORPUS / "manifest.jsonl").exists():
        pytest.skip("no corpus beside the checkout")
    return CORPUS
