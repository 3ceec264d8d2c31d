"""Where a library is kept, and ways to fill it and look into it."""

import contextlib
import hashlib
import secrets
import subprocess
from dataclasses import dataclass
from pathlib import Path

from opscope.library.backends import open_store
from opscope.library.database import Database
from opscope.library.entries import Description, ModelFile
from opscope.library.uploads import Uploads
from opscope.pipeline.messages import Summary
from tests.access.team import ok
from tests.support.backends import S3
from tests.support.server import COMMAND, client_of, environment, server_process
from tests.support.uploads import MULTIPART, chain_bytes, multipart

MODELS = "/api/v1/models"


@dataclass
class Place:
    folder: Path
    variables: dict[str, str]
    s3: S3 | None

    def enter(self, monkeypatch):
        for name, value in self.variables.items():
            if not name.startswith("OPSCOPE_"):
                monkeypatch.setenv(name, value)

    def database(self, **options):
        return Database(self.folder, self.variables.get("OPSCOPE_DATABASE_URL", ""), **options)

    def store(self):
        return open_store(self.folder, self.variables.get("OPSCOPE_STORAGE_URL", ""))

    @contextlib.contextmanager
    def opened(self, most_bytes=None):
        with contextlib.closing(self.database()) as database:
            yield database, Uploads(database, self.store(), most_bytes)

    @contextlib.contextmanager
    def serving(self, *args, folder=None, variables=None):
        """Yields a client, with the `server` on it."""
        env = self.variables | (variables or {})
        with (
            server_process(folder or self.folder, "--workers", "1", *args, env=env) as server,
            client_of(server.url) as client,
        ):
            client.server = server
            yield client

    def run(self, *words, stdin=b""):
        command = [*COMMAND, *map(str, words), "--data-dir", self.folder]
        return subprocess.run(command, input=stdin, capture_output=True, env=environment(**self.variables))

    def objects(self, under="originals"):
        """The names of the stored files."""
        if not self.s3:
            return sorted(path.name for path in (self.folder / under).glob("*"))
        listed = self.s3.client().list_objects_v2(Bucket="opscope", Prefix=self.key(under))
        return sorted(found["Key"].removeprefix(self.key(under)) for found in listed.get("Contents", ()))

    def copies_of(self, content):
        return [name for name in self.objects() if name.startswith(hashlib.sha256(content).hexdigest())]

    def key(self, under):
        return f"{self.variables['OPSCOPE_STORAGE_URL'].removeprefix('s3://opscope/')}/{under}/"

    def add(self, uploads, content=b"model", name="net"):
        """Stores bytes without reading them as a model."""
        staged = self.folder / secrets.token_hex(4)
        staged.write_bytes(content)
        try:
            file = ModelFile(name, hashlib.sha256(content).hexdigest(), len(content), staged)
            return uploads.add(Description(name, "default"), [file], Summary("onnx", 1), {}).entry
        finally:
            staged.unlink(missing_ok=True)


def send(client, content=None, file="net.onnx", **query):
    body = multipart((file, content or chain_bytes()))
    return client.post(MODELS, content=body, headers=MULTIPART, params=query)


def add(client, content=None, file="net.onnx", **query):
    return ok(send(client, content, file, **query), 201)


def listed(client, field="name", **query):
    return [item[field] for item in ok(client.get(MODELS, params=query))["items"]]


def api(item, rest=""):
    return f"{MODELS}/{item['id']}{rest}"


def page(item, rest):
    return f"/api/page/models/{item['id']}{rest}"
