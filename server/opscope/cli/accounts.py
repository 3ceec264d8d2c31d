"""`opscope user` and `opscope token`."""

import click


@click.command()
def user() -> None:
    raise click.UsageError("not available")


@click.command()
def token() -> None:
    raise click.UsageError("not available")
