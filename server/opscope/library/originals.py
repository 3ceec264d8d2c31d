"""Reads stored originals so that damage is an error, and never an answer."""

import hashlib
import logging
from collections.abc import Iterator

from opscope.library.entries import StoredFile
from opscope.library.errors import MissingOriginal
from opscope.library.store import Store, sha256_of

_log = logging.getLogger(__name__)


class DamagedOriginal(MissingOriginal):
    CAUSE = "its original is damaged in the server's storage; upload the same file again, which mends it"


def check(store: Store, file: StoredFile, model: str) -> None:
    """Quick, unless the store has reason to doubt the file."""
    size = store.size(file.key)
    if size is None:
        raise MissingOriginal(model)
    if size != file.size:
        raise _damaged(file, model)
    if store.is_suspect(file.key):
        for _ in read(store, file, model):
            pass
        store.note_check(file.key, is_sound=True)


def read(store: Store, file: StoredFile, model: str) -> Iterator[bytes]:
    """The last chunk comes only once the hash is right, so a damaged file never arrives whole."""
    digest, held = hashlib.sha256(), b""
    for chunk in store.read(file.key):
        if held:
            yield held
        digest.update(held := chunk)
    if digest.hexdigest() != sha256_of(file.key):
        store.note_check(file.key, is_sound=False)
        raise _damaged(file, model)
    yield held


def _damaged(file: StoredFile, model: str) -> DamagedOriginal:
    _log.error("The original %s is damaged. Uploading the same file again mends it", file.key)
    return DamagedOriginal(model)
