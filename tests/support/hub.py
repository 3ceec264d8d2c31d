"""A Hugging Face hub on loopback, with a second host to which it redirects large files."""

import contextlib
import hashlib
import json
import os
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple
from urllib.parse import parse_qs, unquote, urlsplit

TOKEN = "hf_secret"
_PAGE = 3
_LARGE = 2**12


class Asked(NamedTuple):
    host: str  # "hub" or "files"
    path: str
    token: str | None


@dataclass
class Hub:
    url: str = ""
    files_url: str = ""
    commits: dict = field(default_factory=dict)  # by repository and commit: bytes or a path, by name
    branches: dict = field(default_factory=dict)
    gated: set = field(default_factory=set)
    asked: list = field(default_factory=list)
    sent_bytes: int = 0
    is_down: bool = False
    is_plain_mirror: bool = False  # it honours no range, and has no route for revisions

    def publish(self, repository, files, branch="main"):
        commit = hashlib.sha1(str(len(self.commits)).encode()).hexdigest()
        self.commits[repository, commit], self.branches[repository, branch] = files, commit
        return commit

    def environment(self, home):
        """Nothing of the person who runs the tests is used, and no other hub is asked."""
        return {
            "HF_ENDPOINT": self.url,
            "HF_HOME": str(home),
            "HF_HUB_CACHE": str(home / "hub"),
            "HF_ASSETS_CACHE": str(home / "assets"),
            "HF_TOKEN": TOKEN,
            "HF_HUB_OFFLINE": "0",
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "HF_HUB_DISABLE_PROGRESS_BARS": "1",
            "NO_PROXY": "127.0.0.1",
        }


def _size(content):
    return content.stat().st_size if isinstance(content, Path) else len(content)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_GET(self):
        hub, address = self.server.hub, urlsplit(self.path)
        token = self.headers.get("Authorization", "").removeprefix("Bearer ") or None
        hub.asked.append(Asked(self.server.role, unquote(address.path), token))
        if hub.is_down:
            self.close_connection = True
            return None
        route = re.fullmatch(r"(?:/api/models)?/([^/]+/[^/]+)/(\w+)/([^/]+)/?(.*)", address.path)
        repository, action, revision, name = map(unquote, route.groups()) if route else ("",) * 4
        commit = hub.branches.get((repository, revision), revision)
        if (repository, "main") not in hub.branches or (action == "revision" and hub.is_plain_mirror):
            return self._answer(401, {"X-Error-Code": "RepoNotFound"})
        if (files := hub.commits.get((repository, commit))) is None:
            return self._answer(404, {"X-Error-Code": "RevisionNotFound"})
        if action == "revision":
            return self._answer(200, {}, json.dumps({"sha": commit}).encode())
        if action == "tree":
            return self._list(files, int(parse_qs(address.query).get("cursor", [0])[0]))
        if self.server.role == "hub" and repository in hub.gated and token != TOKEN:
            return self._answer(401, {"X-Error-Code": "GatedRepo"})
        if name not in files:
            return self._answer(404, {"X-Error-Code": "EntryNotFound"})
        return self._send(files[name], commit, name)

    do_HEAD = do_GET

    def _list(self, files, start):
        listed = [
            {"type": "file", "path": name, "size": _size(content)}
            | ({"lfs": {"size": 1}} if _size(content) > _LARGE else {})
            for name, content in list(files.items())[start : start + _PAGE]
        ]
        # As from a mirror that passes on another host's link.
        link = f'<{self.server.hub.files_url}/elsewhere?cursor={start + _PAGE}>; rel="next"'
        self._answer(200, {"Link": link} if start + _PAGE < len(files) else {}, json.dumps(listed).encode())

    def _send(self, content, commit, name):
        hub, size = self.server.hub, _size(content)
        etag = f'"{hashlib.sha1((commit + name).encode()).hexdigest()}"'
        headers = {"X-Repo-Commit": commit, "ETag": etag, "X-Linked-Size": size}
        if self.server.role == "hub" and size > _LARGE:
            return self._answer(302, headers | {"Location": hub.files_url + self.path})
        wanted = not hub.is_plain_mirror and re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))
        start, end = (int(wanted[1]), min(int(wanted[2]) + 1, size)) if wanted else (0, size)
        headers |= {"Content-Range": f"bytes {start}-{end - 1}/{size}"} if wanted else {}
        if isinstance(content, Path):
            with content.open("rb") as file:
                return self._answer(
                    206 if wanted else 200, headers, os.pread(file.fileno(), end - start, start)
                )
        return self._answer(206 if wanted else 200, headers, content[start:end])

    def _answer(self, status, headers, body=b""):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command == "GET":
            self.server.hub.sent_bytes += len(body)
            self.wfile.write(body)

    def handle(self):
        with contextlib.suppress(ConnectionError):  # a client that has read enough hangs up
            super().handle()


@contextlib.contextmanager
def running_hub():
    hub = Hub()
    with contextlib.ExitStack() as stack:
        for role, attribute in (("hub", "url"), ("files", "files_url")):
            server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), _Handler))
            server.hub, server.role = hub, role
            setattr(hub, attribute, f"http://127.0.0.1:{server.server_port}")
            threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
            stack.callback(server.shutdown)
        yield hub
