"""Real things for made-up requests to refer to. Without them, nearly every request would end at a 404."""

import contextlib
import itertools
import json
from urllib.parse import quote, urlencode

from opscope.web.app import Api
from opscope.web.routes import tus
from tests.access.team import FROM_PAGE, PASSWORD, sign_in
from tests.support.resumable import OUTLINES, UPLOADS, declared
from tests.support.server import client_of
from tests.support.uploads import MULTIPART, chain_bytes, multipart, upload

OPENAPI = Api().openapi()
HUB_ID = "team/net"
_numbers = itertools.count(1)


class Site:
    """`client` acts as an administrator. `real` holds a value that works, by parameter or field."""

    def __init__(self, url, token=""):
        self.url, self.accounts = url, bool(token)
        self.headers = {"Authorization": f"Bearer {token}"} if token else {}
        self.client = client_of(url)
        self.client.headers.update(self.headers)
        self.other_id = upload(self.client, ("other.onnx", chain_bytes(3))).raise_for_status().json()["id"]
        self.session = {}
        if token:
            # Requests that change ada's password end her sessions, so another administrator's is kept.
            self._made("/api/page/users", _session(url, "ada"), name="root", password=PASSWORD, admin=True)
            self.session = _session(url, "root")
            self._made("/api/page/users", self.session, name="grace", password=PASSWORD)
        self.renew()

    def renew(self):
        """Replaces what a request may have deleted."""
        project = self._made("/api/v1/projects", name=f"project {next(_numbers)}")
        answer = self.client.post(
            f"/api/v1/models?project={project}", files={"file": ("net.onnx", chain_bytes())}
        )
        model = answer.raise_for_status().json()["id"]
        page = f"/api/page/models/{model}"
        nodes = self.client.get(f"/api/v1/models/{model}/graph").json()["graphs"][0]["children"]
        weight = next(node["id"] for node in _walk(nodes) if node["kind"] == "weight")
        op = next(node["id"] for node in _walk(nodes) if node["kind"] == "op")
        scope = self.client.get(f"{page}/overview").json()["scopes"][0]
        details = self.client.get(f"{page}/details", params={"id": op}).json()
        self.real = {
            "model_id": model,
            "other_id": self.other_id,
            "project_id": project,
            "project": project,
            "comment_id": self._made(f"{page}/comments", box=op, text="Why?"),
            "view_id": self._made(f"{page}/views", name="Start", query=""),
            "node": weight,
            "id": op,
            "box": op,
            "key": details["outputs"][0]["tensor"]["key"],
            "ids": [scope["id"]],
            "scopes": [scope["id"]],
            "scope": "block",
            "name": "grace",
            "password": PASSWORD,
            "current": PASSWORD,
            "new": PASSWORD,
        }
        if self.accounts:
            member = {"name": "grace", "role": "viewer"}
            self.client.put(f"/api/page/projects/{project}/members", json=member).raise_for_status()
            share = self.client.post(f"{page}/shares", json={"days": 1}).raise_for_status().json()
            self.real |= {"share_id": share["id"], "secret": share["path"].partition("#")[2]}
            self.real["token_id"] = self._made("/api/page/tokens", self.session, label="CI")

    def working_request(self, method, path):
        """The parts of a request that succeeds, with nothing optional in its query."""
        operation = OPENAPI["paths"][path][method.lower()]
        parts = {"path": {}, "query": {}, "body": {}}
        for parameter in operation.get("parameters", ()):
            if parameter["required"] or parameter["name"] == "id":
                parts[parameter["in"]][parameter["name"]] = self._value(
                    parameter["name"], parameter["schema"]
                )
        if schema := _json_body(operation):
            parts["body"] = self._value("", schema)
            parts["body"].pop("expected", None)  # made up, it would be refused as out of date
        if "upload_id" in parts["path"]:
            parts["path"]["upload_id"] = self._made(UPLOADS, **declared({"net.onnx": bytes(99)}))
        elif path == UPLOADS and method == "POST":
            parts["body"]["resumes"] = ""
        elif path == OUTLINES:
            files, labels = (
                {"net.onnx": chain_bytes()},
                {"name": "net", "tags": ["a"], "key": "k", "after": ""},
            )
            parts["body"] = declared(files, pieces=[[0, 0, 0]], **labels)
        elif path.endswith("/marks"):
            del parts["body"]["search"]
        elif path == "/api/v1/imports":
            parts["body"]["id"] = HUB_ID
        elif path.endswith("/comparison"):
            parts["path"]["model_id"] += f"~{self.other_id}"
        elif path.startswith("/api/v1/projects") and parts["body"]:
            parts["body"]["name"] = f"project {next(_numbers)}"
        elif path == "/api/page/users" and parts["body"]:
            parts["body"]["name"] = f"person{next(_numbers)}"
        elif path == "/api/v1/projects/{project_id}" and method == "DELETE":
            parts["path"]["project_id"] = self._made("/api/v1/projects", name=f"empty {next(_numbers)}")
        return parts

    def send(self, method, path, parts):
        """Unlike an HTTP library, this also sends text that is not Unicode."""
        words = {name: quote(str(text), "", errors="surrogatepass") for name, text in parts["path"].items()}
        url = f"{path.format(**words)}?{urlencode(parts['query'], errors='surrogatepass')}"
        content, headers = b"", {}
        if parts["body"]:
            content, headers = json.dumps(parts["body"]), {"Content-Type": "application/json"}
        elif method == "POST" and path == "/api/v1/models":
            content, headers = multipart(("net.onnx", chain_bytes())), MULTIPART
        elif method == "PATCH" and path.startswith(UPLOADS):
            content, headers = b"x", {"Content-Type": tus.BYTES, "Upload-Offset": "0"}
        elif method == "POST":
            content = b"name,ms\nblock/relu,1.5\n"
        response = self.client.request(method, url, content=content, headers=headers | self.proof_for(path))
        self.client.cookies.clear()
        return response

    def proof_for(self, path):
        """A token may make neither another nor a password."""
        if self.accounts and path == "/api/page/me/password":  # it would revoke ada's token
            name = f"person{next(_numbers)}"
            self._made("/api/page/users", self.session, name=name, password=PASSWORD)
            return _session(self.url, name)
        return self.session if path.startswith(("/api/page/tokens", "/api/page/users")) else self.headers

    def _made(self, path, headers=None, **body):
        return self.client.post(path, json=body, headers=headers).raise_for_status().json().get("id")

    def _value(self, name, schema):
        schema = _resolved(schema)
        if name in self.real:
            return self.real[name]
        if "enum" in schema:
            return schema["enum"][0]
        if schema["type"] == "object":
            return {key: self._value(key, inner) for key, inner in schema.get("properties", {}).items()}
        if schema["type"] == "array":
            return [self._value("", schema["items"])]
        return {"string": "relu", "integer": 1, "number": 1, "boolean": False}[schema["type"]]


def _session(url, name):
    with contextlib.closing(client_of(url)) as browser:
        cookie = sign_in(browser, name, headers=FROM_PAGE).headers["set-cookie"]
    return FROM_PAGE | {"Cookie": cookie.partition(";")[0], "Authorization": ""}


def _resolved(schema):
    """Without references, and without the choice of null."""
    schema = schema.get("anyOf", [schema])[0]
    if "$ref" in schema:
        return _resolved(OPENAPI["components"]["schemas"][schema["$ref"].rpartition("/")[2]])
    return schema


def _json_body(operation):
    return operation.get("requestBody", {}).get("content", {}).get("application/json", {}).get("schema")


def _walk(children):
    for child in children:
        yield child
        yield from _walk(child.get("children", ()))
