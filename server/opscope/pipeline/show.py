"""`opscope.show`. The stages are imported on first use, so that `import opscope` stays cheap."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from opscope.ir import input_shapes
from opscope.pipeline.load import LoadedModel, check_shapes, load_any, sizes_of

if TYPE_CHECKING:
    from collections.abc import Mapping

    from opscope.pipeline.load import Shapes

_UNNAMED = "model"
_KEPT_MINUTES = 5
_FRAME = (
    '<div><iframe title="{title}" sandbox="allow-scripts allow-downloads" allow="fullscreen" '
    'style="width: 100%; height: {height}px; border: 1px solid #8886" srcdoc="{page}"></iframe></div>'
)


def show(
    model: object,
    dims: Mapping[str, int] | None = None,
    *,
    shapes: Shapes | None = None,
    example: object = None,
    scope: str | None = None,
    theme: Literal["light", "dark"] | None = None,
    inline: bool | None = None,
    height: int = 600,
) -> None:
    """Show a model in the browser or, in a Jupyter kernel, in the cell's output, `height` pixels tall.

    It starts no server and returns at once: the page holds the graph, and outlives the process. Its
    temporary file is removed after five minutes.
    `dims`, `shapes` and `example` are as for `load`.
    Raises `ReadError` for a model that cannot be read, and `ValueError` for an unknown `scope` or a
    model that is too large for one page.
    """
    if theme not in (None, "light", "dark"):
        raise ValueError(f"theme must be 'light' or 'dark', not {theme!r}")
    if isinstance(height, bool) or not isinstance(height, int) or height <= 0:
        raise ValueError(f"height must be a positive number of pixels, not {height!r}")
    if inline and not _is_in_kernel():
        raise ValueError("inline=True needs a Jupyter kernel, and this process is not one")
    sizes = sizes_of(dims, shapes)

    from opscope.export import files
    from opscope.export.request import Request

    name = Path(model).absolute().name if isinstance(model, str | os.PathLike) else _UNNAMED
    loaded = model if isinstance(model, LoadedModel) else load_any(model, sizes, example, needs_values=False)
    read, tree, sizes = loaded._model, loaded._structure, input_shapes.merged(loaded._dims, sizes)
    check_shapes(read, sizes)
    page = files.render(name, read, tree, Request(to="html", dims=sizes, scope=scope, theme=theme))
    if inline is not False and _is_in_kernel():
        _display(name, page, height)
    else:
        _open(page)


def _is_in_kernel() -> bool:
    ipython = sys.modules.get("IPython")  # a kernel has imported it
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


def _display(name: str, page: bytes, height: int) -> None:
    from html import escape
    from importlib import import_module

    frame = _FRAME.format(title=escape(name), height=height, page=escape(page.decode()))
    bundle = {"text/html": frame, "text/plain": f"<Opscope's view of {name}>"}
    import_module("IPython.display").display(bundle, raw=True)


def _open(page: bytes) -> None:
    import webbrowser

    from opscope.pipeline import fleeting, platform

    # The browser may read it after this process has ended.
    path = fleeting.write(page, ".html", _KEPT_MINUTES * 60)
    if not (platform.has_desktop() and webbrowser.open(path.as_uri())):
        note = f"no browser could be opened; for {_KEPT_MINUTES} minutes, the page is {path}"
        print(f"opscope: {note}", file=sys.stderr)
