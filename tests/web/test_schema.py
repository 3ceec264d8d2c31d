import re
from pathlib import Path

from opscope.web.app import Api
from tests.web import api_types

DOCS = Path(__file__).parents[2] / "docs"


def listed_in(page):
    text = (DOCS / page).read_text(encoding="utf-8")
    return set(re.findall(r"^\| `([A-Z]+ /(?:api|healthz|readyz|metrics)[^`?]*)", text, re.MULTILINE))


def test_the_frontends_types_are_current():
    committed = api_types.TARGET.read_text(encoding="utf-8")
    assert committed == api_types.generate(), "run `python -m tests.web.api_types`"


def test_the_docs_list_exactly_the_routes_there_are():
    paths = Api().openapi()["paths"]
    routes = {
        f"{method.upper()} {path}".replace("model_id", "id") for path in paths for method in paths[path]
    }
    internal = {route for route in routes if " /api/page/" in route}
    assert listed_in("routes.md") == internal
    assert listed_in("reference/api.md") == routes - internal
