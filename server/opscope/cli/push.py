"""`opscope push`."""

import click


@click.command()
def push() -> None:
    raise click.UsageError("not available")
