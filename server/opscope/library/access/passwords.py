"""Argon2id hashes. Each call takes 64 MiB and a noticeable time, so none belongs on an event loop."""

import functools
import unicodedata

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from opscope.library.access.errors import Invalid
from opscope.library.access.keys import new_secret

SHORTEST, LONGEST = 8, 1024
_hasher = PasswordHasher()


def hashed(password: str) -> str:
    if not SHORTEST <= len(password) <= LONGEST:
        raise Invalid(
            f"A password has {SHORTEST} to {LONGEST:,} characters.",
            "password-length",
            least=SHORTEST,
            most=LONGEST,
        )
    return _hasher.hash(_bytes(password))


def matches(stored: str | None, password: str) -> bool:
    """It takes as long with nothing stored, so the time does not tell which accounts exist."""
    try:
        return _hasher.verify(stored or _decoy(), _bytes(password)) and stored is not None
    except VerificationError:
        return False


@functools.cache
def _decoy() -> str:
    return _hasher.hash(new_secret())


def _bytes(password: str) -> bytes:
    """Keyboards differ in whether an accent is a character of its own."""
    return unicodedata.normalize("NFKC", password).encode(errors="surrogatepass")
