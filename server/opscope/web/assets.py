"""The static folder: where it is, how it is served, and what the built frontend needs in a page."""

import functools
import os
from pathlib import Path
from typing import NamedTuple

import msgspec
from starlette.responses import Response
from starlette.staticfiles import PathLike, StaticFiles
from starlette.types import Scope

from opscope.web.schemas import Example

_PACKAGE = Path(__file__).parents[1]
STATIC = _PACKAGE / "static" if (_PACKAGE / "static").is_dir() else _PACKAGE.parents[1] / "static"
# The system's table is not to be trusted: on Windows, it often calls scripts plain text.
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml", ".woff2": "font/woff2"}


class NotBuilt(Exception):
    def __init__(self) -> None:
        super().__init__("The frontend has not been built. Run `npm run build` in frontend/, then reload.")


class Assets(StaticFiles):
    def file_response(
        self, full_path: PathLike, stat_result: os.stat_result, scope: Scope, status_code: int = 200
    ) -> Response:
        response = super().file_response(full_path, stat_result, scope, status_code)
        path = Path(full_path)
        hashed = path.parts[-3:-1] == ("build", "assets")
        response.headers["Cache-Control"] = "public, max-age=31536000, immutable" if hashed else "no-cache"
        if path.suffix in _MEDIA_TYPES:
            response.headers["Content-Type"] = _MEDIA_TYPES[path.suffix]
        return response


class EntryFiles(NamedTuple):
    """Relative to static/build/."""

    script: str
    imports: list[str]
    styles: list[str]
    fonts: list[str]


class _Chunk(msgspec.Struct):
    file: str
    imports: list[str] = []
    css: list[str] = []
    assets: list[str] = []


def entry_files(entry: str, build: Path = STATIC / "build") -> EntryFiles:
    manifest = build / ".vite" / "manifest.json"
    try:
        return _entry_files(entry, manifest, manifest.stat().st_mtime_ns)
    except (FileNotFoundError, KeyError, msgspec.DecodeError) as error:
        raise NotBuilt from error


@functools.lru_cache(8)
def _entry_files(entry: str, manifest: Path, _modified: int) -> EntryFiles:
    chunks = msgspec.json.decode(manifest.read_bytes(), type=dict[str, _Chunk])
    needed = [entry]
    for name in needed:
        needed.extend(other for other in chunks[name].imports if other not in needed)
    innermost_first = [chunks[name] for name in reversed(needed)]
    return EntryFiles(
        script=chunks[entry].file,
        imports=[chunks[name].file for name in needed[1:]],
        styles=list(dict.fromkeys(style for chunk in innermost_first for style in chunk.css)),
        fonts=sorted({file for chunk in innermost_first for file in chunk.assets if file.endswith(".woff2")}),
    )


def examples() -> list[tuple[Example, Path]]:
    folder = STATIC / "examples"
    return [
        (Example(id=f"example-{row['file']}", **row), folder / row["file"])
        for row in msgspec.json.decode((folder / "index.json").read_bytes())
    ]
