"""Asks the configured endpoint about one repository, through `huggingface_hub`'s session and settings."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple
from urllib.parse import quote, urljoin, urlsplit

import msgspec
from huggingface_hub import constants, errors, get_session
from huggingface_hub.utils import build_hf_headers, hf_raise_for_status  # type: ignore[attr-defined]

from opscope.hub import ids
from opscope.hub.errors import Gated, Missing, Offline
from opscope.hub.ids import ModelId
from opscope.ir import Limits, ReadError
from opscope.parsing.assembly import quoted

_BLOCK = 2**20
_MOST_LISTED_BYTES = 2**24  # in one page


class File(NamedTuple):
    size: int
    is_large: bool  # it is kept apart from the Git history, as weights are


class _Listed(msgspec.Struct):
    type: str
    path: str
    size: int = 0
    lfs: dict[str, Any] | None = None


class _Revision(msgspec.Struct):
    sha: str = ""


class Client:
    """Thread-safe. Without `with_token`, no request carries one, wherever it is configured."""

    def __init__(self, id: ModelId, with_token: bool) -> None:
        self.id = id
        self.with_token = with_token

    def commit(self) -> str | None:
        """That of the revision now. None if the endpoint does not say, as some mirrors do not."""
        try:
            with self._get(self._api("revision", "expand=sha")) as response:
                found = msgspec.json.decode(_body(response), type=_Revision).sha
        except Offline:
            raise
        except (ReadError, msgspec.DecodeError):  # listing the files will say why
            return None
        return found if ids.is_commit(found) else None

    def commit_of(self, name: str) -> str | None:
        """As `commit`, by the answer for one file."""
        with self._get(self._url(name), "bytes=0-0") as response:
            stated = (each.headers.get("X-Repo-Commit") for each in (*response.history, response))
            return next(filter(ids.is_commit, stated), None)

    def files(self, limits: Limits) -> dict[str, File]:
        found: dict[str, File] = {}
        url, listed = self._api("tree", "recursive=true"), 0
        while url:
            with self._get(url) as response:
                body, following = _body(response), response.links.get("next", {}).get("url")
            try:
                page = msgspec.json.decode(body, type=list[_Listed])
            except msgspec.DecodeError:
                raise self._error(Offline, f"{_host()} does not answer as a hub; check HF_ENDPOINT") from None
            if (listed := listed + (len(page) or 1)) > limits.max_archive_members:
                cause = (
                    f"it has more than {limits.max_archive_members:,} files, the limit max_archive_members"
                )
                raise self._error(ReadError, f"{cause} (OPSCOPE_MAX_ARCHIVE_MEMBERS)")
            files = (each for each in page if each.type == "file" and ids.is_plain_name(each.path))
            found |= {each.path: File(max(each.size, 0), bool(each.lfs)) for each in files}
            # A mirror may pass on the link of the hub behind it, so only its query is taken.
            url = following and self._api("tree", urlsplit(urljoin(url, following)).query)
        return found

    def fetch(self, name: str, offset: int, length: int) -> Iterator[bytes]:
        if length <= 0:
            return
        with self._get(self._url(name), f"bytes={offset}-{offset + length - 1}") as response:
            # An endpoint that ignores the range sends the whole file.
            start = re.match(r"bytes (\d+)-", response.headers.get("Content-Range", ""))
            surplus = offset - (int(start[1]) if start and response.status_code == 206 else 0)
            for block in response.iter_bytes(_BLOCK if length > _BLOCK else None) if surplus >= 0 else ():
                if wanted := block[surplus : surplus + length]:
                    yield wanted
                surplus, length = max(surplus - len(block), 0), length - len(wanted)
                if not length and (response.status_code != 206 or surplus + len(wanted) < len(block)):
                    return  # otherwise the answer is at its end, and reading that keeps the connection
        if length:
            raise self._error(Offline, f"{_host()} sent only part of {quoted(name)}; try again")

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Turns the library's failures into ours."""
        try:
            yield
        except (ReadError, MemoryError):
            raise
        except errors.HfHubHTTPError as error:
            raise self._refusal(error) from None
        except Exception as error:  # each version of the library has the errors of another HTTP client
            if isinstance(error, OSError) and error.errno and not isinstance(error, ConnectionError):
                raise
            if constants.HF_HUB_OFFLINE:
                raise self._error(Offline, "HF_HUB_OFFLINE is set, and this is not in the cache") from None
            cause = f"{_host()} cannot be reached ({type(error).__name__}), so this machine may be offline"
            raise self._error(Offline, f"{cause}; check the network and HF_ENDPOINT") from None

    @contextmanager
    def _get(self, url: str, range: str = "") -> Iterator[Any]:
        """A redirect to another host is followed with the range, and without the token."""
        with self.explaining():
            headers = build_hf_headers(token=None if self.with_token else False, library_name="opscope")
            headers |= {"Range": range, "Accept-Encoding": "identity"} if range else {}
            timeout = constants.HF_HUB_DOWNLOAD_TIMEOUT
            with get_session().stream(
                "GET", url, headers=headers, timeout=timeout, follow_redirects=True
            ) as response:
                hf_raise_for_status(response)
                yield response

    def _api(self, what: str, query: str) -> str:
        revision = quote(self.id.revision, safe="")
        return f"{constants.ENDPOINT}/api/models/{self.id.repository}/{what}/{revision}?{query}"

    def _url(self, name: str) -> str:
        if not ids.is_plain_name(name):
            raise self._error(Missing, f"it has no file {quoted(name)}")
        revision = quote(self.id.revision, safe="")
        return f"{constants.ENDPOINT}/{self.id.repository}/resolve/{revision}/{quote(name)}"

    def _refusal(self, error: errors.HfHubHTTPError) -> ReadError:
        status = error.response.status_code
        sign_in = "give a token of an account that has access, in HF_TOKEN or with `hf auth login`"
        if not self.with_token:
            sign_in = "this server opens only public models by id, so use `opscope push` with your own token"
        if isinstance(error, errors.GatedRepoError):
            return self._error(Gated, f"this model is gated: ask for access on its page; {sign_in}")
        if isinstance(error, errors.RevisionNotFoundError):
            return self._error(Missing, f"the model has no revision {quoted(self.id.revision)}")
        if isinstance(error, errors.EntryNotFoundError):
            return self._error(Missing, "a file that the model lists was not found")
        if isinstance(error, errors.RepositoryNotFoundError) or status == 404:
            return self._error(Missing, f"{_host()} has no such model; if it is private, {sign_in}")
        if status in (401, 403):
            return self._error(Gated, f"{_host()} refuses access (status {status}); {sign_in}")
        return self._error(Offline, f"{_host()} answers with the status {status}; try again later")

    def _error(self, kind: type[ReadError], cause: str) -> ReadError:
        return kind(cause, file=f"hf://{self.id.title}")


def _host() -> str:
    """Without any password that the endpoint's address has."""
    return urlsplit(constants.ENDPOINT).hostname or "the hub"


def _body(response: Any) -> bytes:
    body = bytearray()
    for block in response.iter_bytes():
        body += block
        if len(body) > _MOST_LISTED_BYTES:
            return b""
    return bytes(body)
