"""Opens an id for whoever runs this process: with their token, and with `huggingface_hub`'s cache."""

import hashlib
import os
import tempfile
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from huggingface_hub import constants, hf_hub_download

from opscope.hub import ids
from opscope.hub.choice import choose
from opscope.hub.client import Client, File
from opscope.hub.errors import Offline
from opscope.hub.ids import ModelId
from opscope.hub.remote import Remote, pinned
from opscope.ir import Limits, ReadError, model_files
from opscope.loading import outlines
from opscope.loading.intake import errors_named
from opscope.parsing.limits import enforce

_BLOCK = 2**20


class Found(NamedTuple):
    id: ModelId  # pinned, if the endpoint tells commits
    path: Path  # an outline, or a file or folder of a snapshot


def find(id: ModelId, limits: Limits) -> Found:
    with errors_named(str(id)):
        try:
            return _online(id, limits)
        except Offline:
            if found := _last_seen(id):
                return found
            raise


def download(id: ModelId, limits: Limits) -> dict[str, Path]:
    """The model's files by name, with all the weights."""
    with errors_named(str(id)):
        remote = Remote(pinned(id, True), True, limits)
        snapshot = _downloaded(remote, limits)
        return {name: snapshot / name for name in remote.sizes}


def fetch(id: ModelId, name: str, offset: int, length: int) -> Iterator[bytes]:
    """From a file that the cache holds, or else from the hub."""
    path = _repository(id) / "snapshots" / id.revision / name
    if not (id.is_pinned and ids.is_plain_name(name) and path.is_file()):
        yield from Client(id, True).fetch(name, offset, length)
        return
    with path.open("rb") as file:
        file.seek(offset)
        while length:
            if not (block := file.read(min(length, _BLOCK))):
                raise ReadError("its file in the Hugging Face cache is cut short", file=str(id))
            length -= len(block)
            yield block


def _online(asked: ModelId, limits: Limits) -> Found:
    id = pinned(asked, True)
    found = Found(id, _asset(id, "zip"))
    if not (id.is_pinned and found.path.is_file()):
        remote = Remote(id, True, limits)
        if remote.has_outline:
            found = Found(remote.id, _asset(remote.id, "zip"))
            contents = str(remote.id), remote.entry, remote.sizes, remote.fetch, limits
            _replace(found.path, lambda target: outlines.write(target, *contents))
        else:
            found = Found(remote.id, _downloaded(remote, limits) / remote.entry)
    _replace(_asset(asked, "revision"), partial(Path.write_text, data=found.id.revision))
    return found


def _downloaded(remote: Remote, limits: Limits) -> Path:
    """Gives the snapshot."""
    enforce(limits, "max_file_bytes", sum(remote.sizes.values()))
    id = remote.id
    with remote.client.explaining():
        for name in remote.sizes:
            path = Path(
                hf_hub_download(id.repository, name, revision=id.revision, endpoint=constants.ENDPOINT)
            )
    return path.parents[name.count("/")]


def _last_seen(id: ModelId) -> Found | None:
    """By Opscope, or else by any program that shares the cache."""
    for note in (_asset(id, "revision"), _repository(id) / "refs" / id.revision, None):
        if note and not note.is_file():
            continue
        seen = id._replace(revision=note.read_text().strip()) if note else id
        if _asset(seen, "zip").is_file():
            return Found(seen, _asset(seen, "zip"))
        snapshot = _repository(id) / "snapshots" / seen.revision
        if seen.is_pinned and (files := _listed(snapshot)) and (snapshot / id.file).exists():
            return Found(seen, snapshot / choose(id, files).entry)
    return None


def _listed(snapshot: Path) -> Mapping[str, File]:
    paths = model_files.under(snapshot)
    return {path.relative_to(snapshot).as_posix(): File(path.stat().st_size, False) for path in paths}


def _repository(id: ModelId) -> Path:
    return Path(constants.HF_HUB_CACHE, "--".join(["models", *id.repository.split("/")]))


def _asset(id: ModelId, suffix: str) -> Path:
    """Another release may read other parts of a file, so each has its own."""
    key = hashlib.sha256(repr((constants.ENDPOINT, str(id), version("opscope"))).encode()).hexdigest()
    return Path(
        constants.HF_ASSETS_CACHE, "opscope", id.repository.replace("/", "--"), f"{key[:32]}.{suffix}"
    )


def _replace(path: Path, write: Callable[[Path], object]) -> None:
    """Whole or not at all, since other processes may be reading it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    handle, name = tempfile.mkstemp(dir=path.parent)
    os.close(handle)
    try:
        write(Path(name))
        Path(name).replace(path)
    finally:
        Path(name).unlink(missing_ok=True)
