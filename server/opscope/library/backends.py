"""Chooses the store."""

from pathlib import Path

from opscope.library.store import Folder, Store


def open_store(data_dir: Path, url: str = "") -> Store:
    if not url:
        return Folder(data_dir / "originals")
    from opscope.library.bucket import Bucket

    return Bucket(url)
