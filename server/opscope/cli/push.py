"""`opscope push`."""

import contextlib
import re
from collections.abc import Sequence
from pathlib import Path

import click

from opscope import urls
from opscope.cli.analysed import MODEL, Named
from opscope.cli.progress import ByteBar
from opscope.cli.push_body import Stream, parts_by_id, parts_of
from opscope.cli.terminal import printable, write_lines


@click.command()
@click.argument("paths", nargs=-1, required=True, type=MODEL, metavar="PATH...")
@click.option(
    "--server",
    required=True,
    envvar="OPSCOPE_SERVER",
    show_envvar=True,
    metavar="URL",
    help="With any path prefix.",
)
@click.option(
    "--token",
    envvar="OPSCOPE_TOKEN",
    show_envvar=True,
    metavar="TOKEN",
    help="An API token. Prefer the variable: a flag stays in the shell's history.",
)
@click.option(
    "--project",
    envvar="OPSCOPE_PROJECT",
    show_envvar=True,
    metavar="NAME",
    help="A name or an id. If unset, the account's own.",
)
@click.option("--name", metavar="NAME", help="If unset, the file's or folder's.")
@click.option("--tag", "tags", multiple=True, metavar="TAG", help="Repeat it for each.")
@click.option("--description", metavar="TEXT")
@click.option(
    "--graph-only", is_flag=True, help="Store the graph alone. The large weights stay on this machine."
)
def push(
    paths: Sequence[Named],
    server: str,
    token: str | None,
    tags: Sequence[str],
    graph_only: bool,
    **labels: str | None,
) -> None:
    """Upload a model to a server, and print its link.

    PATH is a file, a folder or an `hf://` id, and the weight files that the model names go with it. Several
    are sent together as one model. A name that the project has already makes the next version of that model.
    A transfer that breaks off goes on from there, also if the command is run again.
    """
    from opscope.cli import push_parts
    from opscope.cli.remote import Remote
    from opscope.library.names import as_typed

    try:
        server = urls.site(server)
    except ValueError as error:
        raise click.UsageError(f"--server is not valid: {error}") from None
    token = (token or "").strip()
    if not re.fullmatch(r"[!-~]*", token):
        raise click.UsageError("the token holds a space or a character that no token has")

    local = [path for path in paths if isinstance(path, Path)]
    if isinstance(paths[0], Path) and len(local) == len(paths):
        parts = parts_of(local)
        if len(paths) == 1 < len(parts) and paths[0].is_file():  # the server cannot tell which one was named
            labels["name"] = labels["name"] or as_typed(paths[0].name)
    elif len(paths) == 1 and not isinstance(paths[0], Path):
        with contextlib.closing(Remote(server, token)) as remote:
            remote.check(labels["project"])  # before the download
        parts, labels["name"] = parts_by_id(paths[0]), labels["name"] or as_typed(paths[0].title)
    else:
        raise click.UsageError("an id is a whole model, and is sent by itself")
    query = [(key, text) for key, text in labels.items() if text] + [("tag", tag) for tag in tags]
    total = sum(part.size for part in parts)
    fields: dict[str, object] = {key: _as_sent(text) for key, text in labels.items() if text}
    fields["tags"] = list(map(_as_sent, tags))
    with contextlib.closing(Remote(server, token)) as remote, contextlib.closing(ByteBar(total)) as bar:
        remote.check(labels["project"])
        what = parts[0].name if len(parts) == 1 else f"{len(parts):,} files"
        click.echo(f"Sending {printable(what)} to {server}", err=True)
        if graph_only:
            from opscope.cli import push_graph  # slow to import

            model_id = push_graph.send(remote, parts, fields)
        else:
            resumable = (
                push_parts.send(remote, parts, fields, bar) if total >= push_parts.LEAST_BYTES else None
            )
            model_id = resumable or remote.upload([Stream(part, bar.advance) for part in parts], query)
    write_lines([f"{server}/models/{model_id}"])


def _as_sent(text: str) -> str:
    """An argument need not be Unicode."""
    return text.encode(errors="replace").decode()
