"""`opscope push --graph-only`. The outline is made here, so what leaves does not depend on the server."""

import json
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import click
from msgspec.structs import replace

from opscope.cli.options import settings_from
from opscope.cli.push_body import Part
from opscope.cli.push_parts import declaration
from opscope.cli.remote import Remote, fields_of, sent_name
from opscope.library import names
from opscope.pipeline import sketching
from opscope.settings import ReadSettings


def send(remote: Remote, parts: Sequence[Part], labels: dict[str, object]) -> str:
    """The new model's id."""
    limits = replace(settings_from(ReadSettings, {}).limits, max_file_bytes=sys.maxsize)
    inner, entry, name = names.in_outline(names.checked([sent_name(part.name) for part in parts]))
    paths = dict(zip(inner, (part.path for part in parts), strict=True))
    with tempfile.TemporaryDirectory(prefix="opscope-") as work:
        files = sketching.outline_of(paths, entry, name, "withheld", limits, Path(work, "outline")).values()
    pieces = [(number, *held) for number, file in enumerate(files) for held in file.held]
    data, total = b"".join(file.joined() for file in files), sum(part.size for part in parts)
    click.echo(f"The graph takes {len(data):,} of the model's {total:,} bytes; the rest stays here", err=True)
    line = json.dumps(declaration(parts, labels) | {"graph_only": True, "pieces": pieces})
    response = remote.post("/api/v1/outlines", line.encode() + b"\n" + data)
    answer = fields_of(response)
    if response.status_code in (404, 405) and answer.get("code") != "no-project":
        raise remote.failure("this server cannot store a graph alone; ask its operator to upgrade it")
    if answer.get("wanted"):
        raise remote.failure("this server needs other parts of the file; use the same release of Opscope")
    if not (response.is_success and answer.get("model")):
        raise remote.refusal(response)
    return str(answer["model"]["id"])
