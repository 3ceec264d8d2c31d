"""What frontend/scripts/export-build.ts builds."""

from pathlib import Path

from opscope.export.request import ExportError
from opscope.static_folder import STATIC

FOLDER = STATIC / "build" / "export"


def text(name: str) -> str:
    try:
        return (FOLDER / name).read_text(encoding="utf-8")
    except FileNotFoundError:
        raise ExportError("the frontend has not been built; run `npm run build` in frontend/") from None


def fonts() -> list[Path]:
    """Latin first: the subsets share one name, and resvg takes the first file of a name."""
    return sorted(FOLDER.glob("*.ttf"), key=lambda path: (not path.match("*-latin-?00-*"), path))
