"""The static folder: where it is, how it is served, and what the built frontend needs in a page."""

import contextlib
import functools
import os
from pathlib import Path
from typing import NamedTuple

import msgspec
from starlette.responses import Response
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from opscope import examples
from opscope.web.schemas.models import Example

_PACKAGE = Path(__file__).parents[1]
STATIC = _PACKAGE / "static" if (_PACKAGE / "static").is_dir() else _PACKAGE.parents[1] / "static"
# The system's table is not to be trusted: on Windows, it often calls scripts plain text.
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml", ".woff2": "font/woff2"}
_HASHED = Path("build", "assets")  # a file's name changes with its content
_FOR_GOOD = {"Cache-Control": "public, max-age=31536000, immutable"}


class NotBuilt(Exception):
    def __init__(self) -> None:
        super().__init__("The frontend has not been built. Run `npm run build` in frontend/, then reload.")


class Assets(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        folder, name = os.path.split(path)
        if Path(folder) == _HASHED and scope["method"] in ("GET", "HEAD"):
            # Read here and not in a thread: they are small, and a first view waits for each.
            with contextlib.suppress(OSError, ValueError, KeyError):
                media_type = _MEDIA_TYPES[Path(name).suffix]
                return Response((STATIC / path).read_bytes(), headers=_FOR_GOOD, media_type=media_type)
        response = await super().get_response(path, scope)
        # Browsers ask for the icon whenever the address changes.
        response.headers["Cache-Control"] = "max-age=86400" if name == "favicon.svg" else "no-cache"
        if media_type := _MEDIA_TYPES.get(Path(name).suffix, ""):
            response.headers["Content-Type"] = media_type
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


def example_cards() -> list[Example]:
    cards = []
    for row in msgspec.json.decode(examples.CARDS.read_bytes()):
        before = row.pop("before", None)
        cards.append(Example(id=examples.id_of(row["file"]), before=before and examples.id_of(before), **row))
    return cards
