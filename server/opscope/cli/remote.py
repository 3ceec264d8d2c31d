"""Talks to an Opscope server, and turns every failure into one line that says what to do."""

import json
from collections.abc import Sequence
from importlib.metadata import version
from typing import IO, Any, cast
from urllib.parse import urlencode, urlsplit

import click
import httpx

from opscope import urls
from opscope.cli.push_body import Stream
from opscope.cli.terminal import printable

_MODELS = "/api/v1/models"
_PROJECTS = "/api/v1/projects"
_PATIENCE = httpx.Timeout(60, connect=15)
UPLOAD_PATIENCE = httpx.Timeout(300, connect=15, read=3600)  # the answer comes once the model is parsed
_FLAGS = {"name": "--name", "description": "--description", "project": "--project", "tags": "--tag"}
_TOO_LONG = "the project, name, description and tags are too long"
_MAYBE_STORED = "The model may have been stored: look before sending it again."


class Remote:
    def __init__(self, url: str, token: str) -> None:
        self._url = url
        self._has_token = bool(token)
        headers = {"User-Agent": f"opscope/{version('opscope')}"}
        if token:
            headers["Authorization"] = f"Bearer {token}"
        local = urls.is_loopback(urlsplit(url).hostname or "")
        try:
            # With a transport of its own, httpx leaves out the proxies that the environment names.
            self._client = httpx.Client(headers=headers, transport=httpx.HTTPTransport() if local else None)
        except (OSError, ValueError, ImportError, httpx.InvalidURL) as error:
            kind = type(error).__name__  # its text may hold a proxy's password
            raise self.failure(f"SSL_CERT_FILE or a *_PROXY variable cannot be used ({kind})") from None

    def close(self) -> None:
        self._client.close()

    def check(self, project: str | None) -> None:
        """Finds a wrong address, token, project or role early: a proxy may take the whole model first."""
        response = self._get()
        if response.status_code == 404 or (response.is_success and "items" not in fields_of(response)):
            raise self.failure("no Opscope server answers there; check the URL and its path prefix")
        if not response.is_success:
            raise self.refusal(response)
        if project:
            self._check_project(project)

    def upload(self, streams: Sequence[Stream], query: Sequence[tuple[str, str]]) -> str:
        """The new model's id."""
        url = f"{self._url}{_MODELS}?{urlencode(query, errors='replace')}"
        # A server that refuses early then hangs up, rather than take in the rest and throw it away.
        headers = {"Connection": "close"}
        files = [("file", (sent_name(stream.part.name), cast("IO[bytes]", stream))) for stream in streams]
        try:
            response = self._client.post(url, files=files, headers=headers, timeout=UPLOAD_PATIENCE)
        except httpx.InvalidURL:
            raise click.UsageError(_TOO_LONG) from None
        except httpx.RequestError as error:
            outcome = _MAYBE_STORED if _is_sent(streams) else "Nothing was stored."
            raise self.failure(f"the upload broke off: {cause_of(error)}. {outcome}") from None
        if response.status_code != 201 or "id" not in fields_of(response):
            raise self.refusal(
                response, f" {_MAYBE_STORED}" * (_is_sent(streams) and response.status_code in (502, 504))
            )
        return str(fields_of(response)["id"])

    def request(self, method: str, route: str, **options: Any) -> httpx.Response:
        """Raises httpx.RequestError."""
        return self._client.request(method, self._url + route, **{"timeout": _PATIENCE, **options})

    def post(self, route: str, body: bytes | dict[str, object]) -> httpx.Response:
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        kind = "application/octet-stream" if isinstance(body, bytes) else "application/json"
        try:
            return self.request(
                "POST", route, content=content, headers={"Content-Type": kind}, timeout=UPLOAD_PATIENCE
            )
        except httpx.RequestError as error:
            raise self.failure(f"the request broke off: {cause_of(error)}") from None

    def _check_project(self, project: str) -> None:
        if self._get(project=project).status_code == 404:
            raise self.failure(f"there is no project {project!r}, or the account is not one of its members")
        for known in fields_of(self._get(_PROJECTS)).get("items", []):
            named = project == known["id"] or project.casefold() == known["name"].casefold()
            if named and known["role"] == "viewer":
                raise self.failure(f"the account is a viewer of {project!r}, and uploading needs an editor")

    def _get(self, route: str = _MODELS, **filters: str) -> httpx.Response:
        query = urlencode({"limit": 1, **filters}, errors="replace")
        try:
            return self._client.get(f"{self._url}{route}?{query}", timeout=_PATIENCE)
        except httpx.InvalidURL:
            raise click.UsageError(_TOO_LONG) from None
        except httpx.RequestError as error:
            untrusted = "CERTIFICATE_VERIFY" in str(error)
            advice = "; name your authority's certificate in SSL_CERT_FILE" if untrusted else ""
            raise self.failure(f"cannot be reached: {cause_of(error)}{advice}") from None

    def refusal(self, response: httpx.Response, outcome: str = "") -> click.ClickException:
        status = response.status_code
        if status == 401 and self._has_token:
            return self.failure(
                "the token was refused: it is wrong or revoked, or its account is disabled "
                "or has not used its single sign-on lately"
            )
        if status == 401:
            return self.failure("sign-in is required: put an API token in OPSCOPE_TOKEN")
        if detail := fields_of(response).get("detail"):
            values = fields_of(response).get("values")
            flag = isinstance(values, dict) and _FLAGS.get(str(values.get("field")))
            return click.ClickException(printable(f"{flag}: {detail}" if flag else str(detail)))
        if response.has_redirect_location:  # never followed: it would take the token and the model elsewhere
            target = response.headers["location"].partition("?")[0].removesuffix(_MODELS)
            return self.failure(f"it redirects to {target}; give the server's own URL")
        advice = "; raise its limit (client_max_body_size in nginx)" * (status == 413)
        return self.failure(
            f"a proxy or another server answered {status} {response.reason_phrase}{advice}.{outcome}"
        )

    def failure(self, cause: str) -> click.ClickException:
        return click.ClickException(printable(f"{self._url}: {cause}"))


def fields_of(response: httpx.Response) -> dict[str, Any]:
    try:
        document = response.json()
    except ValueError:
        return {}
    return document if isinstance(document, dict) else {}


def cause_of(error: httpx.RequestError) -> str:
    return str(error).rpartition("] ")[2].rstrip(".") or "no answer"


def _is_sent(streams: Sequence[Stream]) -> bool:
    return all(stream.position == stream.part.size for stream in streams)


def sent_name(name: str) -> str:
    """A server would take a backslash for the separator of a Windows path."""
    return name.encode(errors="replace").decode().replace("\\", "%5C")
