"""An OpenID Connect provider on loopback."""

import contextlib
import json
import threading

import oidc_provider_mock
from flask import request
from werkzeug.serving import make_server

from tests.support.server import client_of


class Provider:
    """`tamper` changes the next token answer, and `verifier` is the last one that it was sent."""

    def __init__(self):
        self.tamper = self.verifier = None
        app = oidc_provider_mock.app(require_client_registration=True, require_nonce=True)
        app.after_request(self._answering)
        self.server = make_server("127.0.0.1", 0, app, threaded=True)
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        self.client = client_of(self.url)

    def _answering(self, response):
        if request.path.endswith("/token"):
            self.verifier, tamper, self.tamper = request.form.get("code_verifier"), self.tamper, None
            if tamper:
                response.data = json.dumps(tamper(response.json))
        return response

    def approve(self, address, subject, **claims):
        """Signs in at the provider, and returns where it sends the browser."""
        self.client.put(f"/users/{subject}", json=claims).raise_for_status()
        return self.client.post(address, data={"sub": subject}).headers["location"]

    def variables(self, root):
        """For a server at this address, which it registers as a client."""
        asked = {"redirect_uris": [f"{root}/sign-in/sso/callback"]}
        client = self.client.post("/oauth2/clients", json=asked).json()
        return {
            "OPSCOPE_OIDC_ISSUER": f"{self.url}/",
            "OPSCOPE_OIDC_CLIENT_ID": client["client_id"],
            "OPSCOPE_OIDC_CLIENT_SECRET": client["client_secret"],
            "OPSCOPE_OIDC_DOMAINS": "*",
            "no_proxy": "127.0.0.1",
        }


@contextlib.contextmanager
def running_provider():
    provider = Provider()
    threading.Thread(target=provider.server.serve_forever, daemon=True).start()
    with contextlib.closing(provider.client):
        try:
            yield provider
        finally:
            provider.server.shutdown()
