from pathlib import Path

import pytest

from tests.analysis import nets
from tests.cli.conftest import run  # noqa: F401  (a fixture)

BENCH = Path(__file__).parents[2] / ".bench"


@pytest.fixture(scope="session")
def published():
    """The path of a model that `make bench` has downloaded."""

    def find(name):
        if not (BENCH / f"{name}.onnx").exists():
            pytest.skip(f"make bench has not downloaded {name}")
        return BENCH / f"{name}.onnx"

    return find


@pytest.fixture
def analyse(tmp_path):
    """Analyses a graph in ONNX's textual syntax, with sizes for its symbols."""
    return lambda text, **dims: nets.analysed(nets.saved(nets.parsed(text), tmp_path), **dims)
