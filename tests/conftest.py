import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# No made-up id may reach a real hub, from this process or one that it starts. The library has not read this
# yet. Only the hub on loopback and the download of a published model turn it off again.
os.environ.setdefault("TESTS_GIVEN_OFFLINE", os.environ.get("HF_HUB_OFFLINE", "0"))  # workers inherit it
os.environ["HF_HUB_OFFLINE"] = "1"

# Property tests are seeded, and a busy machine fails none of them.
settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")

CORPUS = Path(__file__).parents[2] / "shared" / "corpus"


@pytest.fixture(scope="session")
def corpus():
    """The folder of real model files, which lies beside the checkout and is not part of it."""
    if not (CORPUS / "manifest.jsonl").exists():
        pytest.skip("no corpus beside the checkout")
    return CORPUS
