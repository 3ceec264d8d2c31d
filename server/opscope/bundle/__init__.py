"""One model's derived SQLite file, and everything that the page asks of it."""

from importlib import import_module
from typing import TYPE_CHECKING

from opscope.bundle.errors import BadQuery, UnknownId
from opscope.bundle.version import BUILDER_VERSION

if TYPE_CHECKING:
    from opscope.bundle.file import Bundle, in_memory, write
    from opscope.bundle.overlay.reader import Overlay
    from opscope.bundle.query.projection import Projection
else:

    def __getattr__(name: str) -> object:
        """They bring NumPy and every stage, which a server does not need to show a first view."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.file"), name)


__all__ = [
    "BUILDER_VERSION",
    "BadQuery",
    "Bundle",
    "Overlay",
    "Projection",
    "UnknownId",
    "in_memory",
    "write",
]
