"""One HTML file: the viewer, and a model's answers."""

import base64
import gzip
import hashlib
import re
from html import escape
from typing import Any
from urllib.parse import urlencode

import msgspec

from opscope.bundle.page_types import ScopeView
from opscope.export import built
from opscope.export.request import ExportError, Request
from opscope.ir import input_shapes

MAX_BYTES = 500_000_000  # the browser reads them as one string, and Chromium's end at 2**29 characters

_PAGE = """\
<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>{name} · Opscope</title>
<link rel="icon" href="data:,">
<style>{style}</style>
</head>
<body data-state="loading" data-embedded data-name="{name}" data-address="{address}"{theme}>
<div id="app"></div>
<noscript>Opscope draws graphs with JavaScript, which is switched off.</noscript>
<script id="model" type="application/octet-stream">{model}</script>
<script>{script}</script>
</body>
</html>
"""
# Either would change where the browser ends the script. In built code, they occur only in literals.
_ENDS_SCRIPT = re.compile(r"<(?=/script|!--)", re.I)


def address_of(scopes: list[ScopeView], is_whole: bool, request: Request) -> str:
    """The viewer's query for these open scopes."""
    root, *opened = (scope["id"] for scope in scopes)
    is_first_view = is_whole and request.depth is None and not request.unroll
    query = {
        "tree": None if request.tree == "full" else request.tree,
        "focus": None if is_whole else root,
        "open": None if is_first_view else ",".join(opened),
        "unroll": "*" if request.unroll else None,
        "dir": None if request.direction == "down" else request.direction,
        "color": None if request.colour == "op" else request.colour,
    }
    pairs = [(key, value) for key, value in query.items() if value is not None]
    sizes, shapes = input_shapes.split(request.dims)
    pairs += [("dim", f"{name}={size}") for name, size in sizes.items()]
    pairs += [("shape", f"{name}={input_shapes.text_of(shape)}") for name, shape in shapes.items()]
    return urlencode(pairs, safe=",*/")


def write(name: str, answers: dict[str, Any], address: str, theme: str | None) -> bytes:
    script = _ENDS_SCRIPT.sub(r"\\x3C", built.text("standalone.js"))
    style = built.text("standalone.css")
    policy = (
        f"default-src 'none'; script-src {_source(script)}; style-src {_source(style)}; worker-src blob:; "
        "font-src data:; img-src data: blob:; base-uri 'none'; form-action 'none'"
    )
    encoded = msgspec.json.encode(answers)
    if len(encoded) > MAX_BYTES:
        raise ExportError(
            f"a page holds at most {MAX_BYTES:,} bytes of graph, and this has more; choose a scope"
        )
    packed = gzip.compress(encoded, compresslevel=4, mtime=0)  # 6 takes thrice as long to save 6%
    return _PAGE.format(
        policy=policy,
        name=escape(name),
        address=escape(address),
        theme=f' data-theme="{theme}"' if theme else "",
        style=style,
        model=base64.b64encode(packed).decode(),
        script=script,
    ).encode(errors="replace")


def _source(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
