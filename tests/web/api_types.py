"""`python -m tests.web.api_types` writes the frontend's types from the OpenAPI schema."""

import json
import re
import subprocess
from pathlib import Path

from opscope.bundle.documents.graph_schema import GraphDocument, json_schema
from opscope.web.app import Api

FRONTEND = Path(__file__).parents[2] / "frontend"
TARGET = FRONTEND / "src" / "source" / "api-types.ts"


def generate():
    schemas = Api().openapi()["components"]["schemas"]
    unused = {GraphDocument.__name__, *json_schema()["$defs"]}  # the page never reads the graph JSON
    wanted = schemas.keys() - unused
    while (
        referred := set(re.findall(r'/schemas/([^"]+)"', json.dumps([schemas[n] for n in wanted]))) - wanted
    ):
        wanted |= referred
    document = {"components": {"schemas": {name: schemas[name] for name in sorted(wanted)}}}
    command = ["node", "scripts/api-types.js"]
    return subprocess.check_output(command, input=json.dumps(document), cwd=FRONTEND, encoding="utf-8")


if __name__ == "__main__":
    TARGET.write_text(generate(), encoding="utf-8")
