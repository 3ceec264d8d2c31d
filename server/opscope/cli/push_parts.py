"""How `opscope push` sends a large model: in parts, going on from where a broken transfer stopped."""

import hashlib
import time
from collections.abc import Iterator, Sequence

import click
import httpx

from opscope.cli.progress import ByteBar
from opscope.cli.push_body import Part, Stream
from opscope.cli.remote import UPLOAD_PATIENCE, Remote, cause_of, fields_of, sent_name
from opscope.ir import model_files

LEAST_BYTES = 2**21  # below this, sending again costs no more than finding where to go on
_UPLOADS = "/api/v1/uploads"
_REQUEST_BYTES = 2**26  # proxies often refuse much more
_BLOCK_BYTES = 2**20
_PAUSES = (0, 1, 2, 4, 8, 15, 30, 30, 30)  # seconds, before each further try that follows no progress
_PASSING = (408, 409, 423, 429, 502, 503, 504)
_TUS = {"Tus-Resumable": "1.0.0"}


def declaration(parts: Sequence[Part], labels: dict[str, object]) -> dict[str, object]:
    return {"files": [{"name": sent_name(part.name), "size": part.size} for part in parts], **labels}


def send(remote: Remote, parts: Sequence[Part], labels: dict[str, object], bar: ByteBar) -> str | None:
    """The new model's id. None if the server is too old to take parts."""
    stamps = [(str(part.path), model_files.stamp(part.path)) for part in parts]
    key = hashlib.sha256(ascii(stamps).encode()).hexdigest()
    created = remote.post(_UPLOADS, declaration(parts, labels) | {"key": key})
    if created.status_code in (404, 405) and fields_of(created).get("code") != "no-project":
        return None
    if created.status_code != 201 or "offset" not in (upload := fields_of(created)):
        raise remote.refusal(created)
    if upload["offset"]:
        click.echo(f"Going on from byte {upload['offset']:,}, which an earlier try reached", err=True)
    return _continue(remote, f"{_UPLOADS}/{upload['id']}", upload["offset"], parts, bar)


def _continue(remote: Remote, route: str, offset: int, parts: Sequence[Part], bar: ByteBar) -> str:
    size, failures, furthest = sum(part.size for part in parts), 0, offset
    while True:
        try:
            if failures:  # some of the bytes may have arrived
                response = remote.request("GET", route)
                offset = fields_of(response).get("offset", offset)
            if not failures or response.is_success:
                bar.go_to(offset)
                length = min(_REQUEST_BYTES, size - offset)
                response = _patch(remote, route, offset, length, _bytes(parts, offset, length, bar))
            if response.status_code == 204 and response.headers.get("upload-offset", "").isdecimal():
                offset, failures = int(response.headers["upload-offset"]), 0
                if offset == size:
                    return str(response.headers["opscope-model"])
                continue
            if response.status_code not in _PASSING:
                raise remote.refusal(response)
            cause = fields_of(response).get("detail") or f"{response.status_code} {response.reason_phrase}"
        except httpx.RequestError as error:
            cause = cause_of(error)
        failures, furthest = 1 if offset > furthest else failures + 1, max(offset, furthest)
        if failures > len(_PAUSES):
            advice = "Run the same command again within a day, and it goes on from there"
            raise remote.failure(f"the upload broke off near byte {offset:,}: {cause.rstrip('.')}. {advice}")
        time.sleep(_PAUSES[failures - 1])


def _patch(remote: Remote, route: str, offset: int, length: int, body: Iterator[bytes]) -> httpx.Response:
    headers = {
        **_TUS,
        "Upload-Offset": str(offset),
        "Content-Length": str(length),
        "Content-Type": "application/offset+octet-stream",
    }
    return remote.request("PATCH", route, headers=headers, content=body, timeout=UPLOAD_PATIENCE)


def _bytes(parts: Sequence[Part], offset: int, length: int, bar: ByteBar) -> Iterator[bytes]:
    for part in parts:
        stream = Stream(part, bar.advance)
        stream.seek(offset)
        while length and (block := stream.read(min(length, _BLOCK_BYTES))):
            length -= len(block)
            yield block
        offset = max(offset - part.size, 0)
