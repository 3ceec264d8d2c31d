"""Stands between replicas and the S3 server, to note their requests and to hold or refuse some."""

import contextlib
import http.client
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit


class Relay(ThreadingHTTPServer):
    def __init__(self, endpoint):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.target = urlsplit(endpoint).netloc
        self.fetched = []  # of each GET, the path and the length of the answer
        self.intercept = lambda method, path: None  # may wait, or return an S3 error's status and code

    def variables(self):
        return dict.fromkeys(
            ["AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3"], f"http://127.0.0.1:{self.server_port}"
        )

    def bytes_from(self, folder):
        return sum(length for path, length in self.fetched if f"/{folder}/" in path)

    def handle_error(self, *_):
        """A killed replica hangs up."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def forward(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if refusal := self.server.intercept(self.command, self.path):
            status, answer = refusal[0], f"<Error><Code>{refusal[1]}</Code></Error>".encode()
            headers = [("Content-Length", str(len(answer)))]
        else:
            with contextlib.closing(http.client.HTTPConnection(self.server.target)) as upstream:
                upstream.request(self.command, self.path, body, dict(self.headers))
                response = upstream.getresponse()
                status, answer = response.status, response.read()
            headers = [pair for pair in response.getheaders() if pair[0].lower() != "transfer-encoding"]
        if self.command == "GET":
            self.server.fetched.append((self.path, len(answer)))
        self.send_response_only(status)
        for name, value in [*headers, ("Connection", "close")]:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else answer)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = forward


@contextlib.contextmanager
def relay_to(endpoint):
    with Relay(endpoint) as relay:
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        try:
            yield relay
        finally:
            relay.shutdown()
