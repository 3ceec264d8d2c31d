"""What a server leaves until after the first view."""

import subprocess
import sys
from types import SimpleNamespace

import pytest
from starlette.testclient import TestClient

from opscope.settings import ServeSettings
from opscope.web.app import Api, create_app
from opscope.web.context import Site

FIRST_START = """
import pathlib, sys
import opscope.cli.serve, opscope.web.server
opscope.library.database.Database(pathlib.Path(sys.argv[1]))
opscope.web.app.Api(lazy=True)
print(*sys.modules)
"""


def client_of(api, auth=False):
    site = Site(ServeSettings(auth=auth), SimpleNamespace(database=None), [])
    return TestClient(create_app(site, api), "http://localhost")


def test_a_first_start_imports_only_what_a_page_needs(tmp_path):
    loaded = set(subprocess.check_output([sys.executable, "-c", FIRST_START, tmp_path], text=True).split())
    assert "opscope.web.pages" in loaded
    assert "alembic" not in loaded, "run `python -m scripts.new_catalogue`"
    assert not loaded & {"authlib", "boto3", "h5py", "httpx", "huggingface_hub", "numpy", "onnx"}
    assert not loaded & {"opscope.analysis", "opscope.structure", "opscope.web.routes", "pydantic.v1"}


@pytest.mark.parametrize("path", ["/api/page/models/any/overview", "/api/v1/models", "/api/page/users"])
def test_a_route_is_guarded_from_the_request_that_loads_it(path):
    assert client_of(Api(lazy=True), auth=True).get(path).status_code == 401


def test_routes_that_are_not_loaded_yet_are_known_all_the_same():
    assert client_of(Api(lazy=True)).put("/healthz").status_code == 405
    assert client_of(Api(lazy=True)).get("/openapi.json").json() == Api().openapi()
