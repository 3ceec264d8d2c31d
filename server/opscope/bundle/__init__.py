"""One model's derived SQLite file, and everything that the page asks of it."""

from opscope.bundle.errors import BadQuery, UnknownId
from opscope.bundle.file import BUILDER_VERSION, Bundle, in_memory, write
from opscope.bundle.overlay.reader import Overlay
from opscope.bundle.query.projection import Projection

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
