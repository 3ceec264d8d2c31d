"""The example models, which come with the package."""

from pathlib import Path

from opscope.static_folder import STATIC

_FOLDER = STATIC / "examples"
CARDS = _FOLDER / "index.json"  # those that the start page offers


def files() -> list[Path]:
    return sorted(path for path in _FOLDER.iterdir() if path != CARDS)


def id_of(name: str) -> str:
    return f"example-{name}"
