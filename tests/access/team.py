"""A server with accounts, and people to use it."""

import contextlib
import itertools
import re
import subprocess
from datetime import UTC, datetime

from opscope.library.database import Database
from tests.support.server import COMMAND, client_of, environment, server_process
from tests.support.uploads import chain_bytes

PASSWORD = "correct horse battery"
FROM_PAGE = {"X-Requested-With": "opscope"}
_numbers = itertools.count(1)


def ok(response, status=200):
    assert response.status_code == status, response.text
    return response.json() if response.content and "json" in response.headers["content-type"] else None


def setup_link(server):
    return re.search(r"http\S+/setup#\S+", server.process.stdout.readline())[0]


def command(data_dir, *words, stdin=""):
    return subprocess.run(
        [*COMMAND, *words, "--data-dir", str(data_dir)],
        input=stdin,
        capture_output=True,
        text=True,
        env=environment(),
    )


def sign_in(client, name, password=PASSWORD, **options):
    return client.post("/api/page/session", json={"name": name, "password": password}, **options)


def expire(data_dir, table, *conditions):
    """As if time had passed."""
    with contextlib.closing(Database(data_dir)) as database, database.writing() as connection:
        connection.execute(table.update().where(*conditions).values(expires=datetime.now(UTC)))


def who(client):
    user = ok(client.get("/api/page/me"))["user"]
    return user and user["name"]


def open_link(client, share):
    """As the link's page does."""
    return client.post(
        "/api/page/shared", json={"secret": share["path"].partition("#")[2]}, headers=FROM_PAGE
    )


def new_token(client):
    return ok(client.post("/api/page/tokens", json={"label": "ci"}), 201)


class Team:
    """Each client is a browser of its own. `root` is the first administrator's."""

    def __init__(self, server, data_dir, stack):
        self.server, self.url, self.data_dir, self._stack = server, server.url, data_dir, stack
        self.root = self.browser()

    def browser(self):
        client = self._stack.enter_context(contextlib.closing(client_of(self.url)))
        client.headers.update(FROM_PAGE)
        return client

    def script(self, token):
        client = self._stack.enter_context(contextlib.closing(client_of(self.url)))
        client.headers["Authorization"] = f"Bearer {token}"
        return client

    def person(self, project=None, role="viewer", admin=False):
        """A new account's browser, signed in, with the account's `name` on it."""
        client = self.browser()
        client.name = f"person{next(_numbers)}"
        self.add_account(client.name, admin)
        ok(sign_in(client, client.name))
        if project:
            self.give(client, project, role)
        return client

    def add_account(self, name, admin):
        ok(self.root.post("/api/page/users", json={"name": name, "password": PASSWORD, "admin": admin}), 201)

    def project(self):
        return ok(self.root.post("/api/v1/projects", json={"name": f"project{next(_numbers)}"}), 201)["id"]

    def model(self, project, name="net.onnx"):
        files = {"file": (name, chain_bytes())}
        return ok(self.root.post("/api/v1/models", params={"project": project}, files=files), 201)["id"]

    def holder(self, model, by=None):
        """A browser that has opened a new share link, with the `share` on it."""
        client = self.browser()
        client.share = ok((by or self.root).post(f"/api/page/models/{model}/shares", json={"days": 1}), 201)
        ok(open_link(client, client.share))
        return client

    def give(self, person, project, role):
        ok(self.root.put(f"/api/page/projects/{project}/members", json={"name": person.name, "role": role}))


@contextlib.contextmanager
def team_server(data_dir, *args, env=None, kind=Team):
    """Yields a `Team`, set up by the printed link."""
    with (
        server_process(data_dir, "--auth", "--workers", "1", *args, env=env) as server,
        contextlib.ExitStack() as stack,
    ):
        team = kind(server, data_dir, stack)
        token = setup_link(server).partition("#")[2]
        ok(
            team.root.post("/api/page/setup", json={"name": "root", "password": PASSWORD, "token": token}),
            201,
        )
        yield team
