"""`python -m tests.web.api_types` writes the frontend's types from the OpenAPI schema."""

import json
import subprocess
from pathlib import Path

from opscope.bundle.graph_schema import json_schema
from opscope.web.app import Api

FRONTEND = Path(__file__).parents[2] / "frontend"
TARGET = FRONTEND / "src" / "source" / "api-types.ts"


def generate():
    schemas = Api().openapi()["components"]["schemas"]
    # The page never reads the graph JSON, or a public document made of its parts.
    unused = {name for name in schemas if name.endswith("Document")} | json_schema()["$defs"].keys()
    document = {"components": {"schemas": {name: schemas[name] for name in sorted(schemas.keys() - unused)}}}
    command = ["node", "scripts/api-types.js"]
    return subprocess.check_output(command, input=json.dumps(document), cwd=FRONTEND, encoding="utf-8")


if __name__ == "__main__":
    TARGET.write_text(generate(), encoding="utf-8")
