"""From what a person names, a path or an id, to the files that are read."""

import os
from functools import partial
from pathlib import Path

from opscope import formats
from opscope.hub import ids
from opscope.ir import Limits
from opscope.ir.original import Original


def locate(given: str | os.PathLike[str] | ids.ModelId, limits: Limits, name: str | None = None) -> Original:
    """Only here, and for the page's field, does text become a request. No name inside a file comes by."""
    if not isinstance(given, ids.ModelId):
        if not ids.is_id(text := os.fspath(given)):
            return Original(formats.meant_by(Path(given)), limits, name)
        given = ids.parse(text)
    from opscope.hub import cache  # slow to import

    id, path = cache.find(given, limits)
    return Original(path, limits, name or id.title, fetch=partial(cache.fetch, id))
