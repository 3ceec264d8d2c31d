"""Random secrets, and what is stored in their place."""

import hashlib
import secrets


def new_secret() -> str:
    return secrets.token_urlsafe(32)


def new_id() -> str:
    return secrets.token_hex(8)


def digest(*parts: str) -> str:
    """A fast hash is enough for 256 random bits, which nobody can guess."""
    return hashlib.sha256(ascii(parts).encode()).hexdigest()
