"""Where the static folder is, in a checkout or installed."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
STATIC = _PACKAGE / "static" if (_PACKAGE / "static").is_dir() else _PACKAGE.parents[1] / "static"
